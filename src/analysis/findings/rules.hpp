// Runs the rules that make findings, and ranks what they find.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "analysis/cost/access_patterns.hpp"
#include "analysis/cost/loop_summary.hpp"
#include "analysis/findings/finding.hpp"
#include "analysis/findings/kernel_time.hpp"
#include "analysis/resources/occupancy.hpp"
#include "analysis/resources/pressure.hpp"

namespace sassscope {

// The analyses that rules may use. `KernelStudy` keeps them.
struct RuleInputs {
  const std::vector<Call>& calls;
  const Frequency& frequency;
  const std::vector<LoopWeight>& loops;
  std::uint32_t hot_loop = kNoIndex;
  std::function<const Pressure&()> pressure;  // Few kernels need it.
  const LocalMemory& local;
  std::optional<SpillCause> spill_cause;
  bool asked_for_register_budgets = false;  // Its PTX is at hand, and has setmaxnreg.
  const std::optional<Occupancy>& occupancy;
  const KnownLaunch& launch;
  const AccessPatterns& patterns;
  PatternFinder& other_patterns;
  const std::function<bool(const Finding&)>& keeps_minor;  // Without it, minor findings are left out.
  bool only_types = false;  // All that counts is which rules find something, be it minor or not.

  [[nodiscard]] RuleInputs with(const AccessPatterns& other) const {
    return {
        calls,     frequency, loops, hot_loop,       pressure,    local,     spill_cause, asked_for_register_budgets,
        occupancy, launch,    other, other_patterns, keeps_minor, only_types};
  }
};

// The most expensive first.
std::vector<Finding> find_findings(const Program& program, const Kernel& kernel, const RuleInputs& analysis);

// Shares of a kernel's time that a fix must save for a finding not to be minor. The second is a speedup of 1.3, which
// is for fixes that take more work, or change results.
inline constexpr double kNoticeableShare = 0.15;
inline constexpr double kLargeShare = 0.23;

// What a rule sees. Kernels with the same code share their findings, so a rule must not look at the kernel's name, or
// at anything else that `hash_of_analyzed` (src/study/sharing/equal_code.cpp) leaves out.
struct RuleContext {
  const Program& program;
  const Kernel& kernel;
  const RuleInputs& analysis;
  const std::vector<Finding>& earlier;  // What the rules before it found.
  const FindingType* type = nullptr;    // Whose rule runs.
  mutable std::optional<KernelTime> kept_time;

  [[nodiscard]] const KernelTime& time() const;
  // Whether a fix that saves that share of the time is worth making. A plain kernel takes half as much, a bare one any.
  [[nodiscard]] bool is_noticed(double share, double least = kNoticeableShare) const;
  // A kernel that never asks which block it is in is launched as one block.
  [[nodiscard]] bool is_one_block() const;
  // One thread that runs no loop takes less time than its launch does.
  [[nodiscard]] bool is_one_short_thread() const;
  // Whether anyone will see what the rule found. Advice that takes a search is for those only.
  [[nodiscard]] bool is_wanted(Finding& found) const;
};

// Whether an instruction belongs to one of the compiler's own routines, such as the slow path of a division.
bool in_runtime_routine(const Program& program, std::uint32_t index);

// Gathers the places where one kind of finding shows, and prices them by how often they run.
class Sites {
 public:
  explicit Sites(const RuleContext& context) : context_(context) {}

  // `slots` is the work that a fix would save each time, in the units of `work_of`. Rare code is left out.
  void add(std::uint32_t index, double slots) { add(index, slots, {.issue = slots}); }
  // `saved` is the same as `KernelTime` has it.
  void add(std::uint32_t index, double slots, const Demand& saved);
  // What a fix also saves at a place that is no site.
  void add_saving(std::uint32_t index, const Demand& saved) { savings_.emplace_back(index, saved); }
  // The calls of one kind. One in double precision saves twice the `slots`.
  Sites& add_calls(Helper::Kind kind, double slots) { return add_calls(kind, slots, {.issue = slots}); }
  Sites& add_calls(Helper::Kind kind, double slots, const Demand& saved);

  [[nodiscard]] bool empty() const { return sites_.empty(); }
  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(sites_.size()); }

  enum class Counted : std::uint8_t {
    All,
    Iterated  // Those in the hot loop, if it iterates or accumulates and does not store a result for each element.
  };
  // The share of the kernel's time that fixing them would save.
  [[nodiscard]] double time_share(Counted which = Counted::All) const;
  // Whether that share is too small for a kernel of its length.
  [[nodiscard]] bool is_lost_in_the_rest() const;

  // Orders and prices the sites by how often the usual path runs them. A call that has a short path beside it is priced
  // as that path.
  void rank_by_usual_path(Finding& found, double short_path_slots) const;
  // The fewest of them on any path to a store to global memory. It holds for every launch, however the compiler has
  // unrolled the loops. It is 0 where the paths are not known.
  [[nodiscard]] std::int64_t fewest_before_store() const;

  // One that costs at least `floor`, unless there are no sites or they cost too little to mention. Its figures are
  // "sites", those that `Figures::where` reads, and then `more`.
  std::optional<Finding> finding(std::initializer_list<std::pair<std::string_view, std::int64_t>> more = {},
                                 double floor = 0);

 private:
  const RuleContext& context_;
  std::vector<std::pair<double, std::uint32_t>> sites_;  // Work and index.
  std::vector<std::pair<std::uint32_t, Demand>> savings_;
};

// The families, one file each.
std::span<const FindingType> local_memory_findings();
std::span<const FindingType> arithmetic_findings();
std::span<const FindingType> access_findings();
std::span<const FindingType> pattern_findings();
std::span<const FindingType> divergence_findings();
std::span<const FindingType> call_findings();
std::span<const FindingType> scheduling_findings();
std::span<const FindingType> amd_findings();

}  // namespace sassscope
