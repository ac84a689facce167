// One kernel with its launch. Each analysis is worked out on first use and then kept, so a command pays only for what
// it asks, and every command and format gets the same answer.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <vector>

#include "analysis/cost/access_patterns.hpp"
#include "analysis/cost/fma_depth.hpp"
#include "analysis/cost/loop_summary.hpp"
#include "analysis/cost/roles.hpp"
#include "analysis/findings/finding.hpp"
#include "analysis/measured/stalls.hpp"
#include "analysis/resources/mix.hpp"
#include "analysis/resources/occupancy.hpp"
#include "analysis/resources/pressure.hpp"
#include "study/kernel_code.hpp"
#include "study/module_study.hpp"
#include "study/sharing/equal_code.hpp"

namespace sassscope {

class Forecast;
struct KernelRun;
struct Prediction;

struct LoopExtent {
  std::uint32_t first = 0;  // The indices of its first and last instructions in the code.
  std::uint32_t last = 0;
  const SourceLocation* closing = nullptr;  // Of its closing branch, which is usually the `for`. Null without lines.
  std::uint32_t first_line = 0;             // In the file of that branch.
  std::uint32_t last_line = 0;
};

struct LoopNesting {
  std::uint32_t loops = 0;
  std::uint32_t depth = 0;
};

// It refers to its arguments, which must outlive it, and belongs to one thread.
class KernelStudy {
 public:
  // With `group`, which holds the kernel's image, the source lines of PTX get the stamps of the cubin beside it.
  // Without `with_text`, the text of instructions may be empty, and decoding is quicker.
  struct Options {
    Launch launch;
    const ImageGroup* group = nullptr;
    bool with_text = true;
    std::function<bool(const Finding&)> keeps_minor;  // Without it, minor findings are left out.
    const KernelRun* run = nullptr;  // Of a kernel from a recording: another group of launches than its longest.
    bool only_finding_places =
        false;  // Of a finding, only its type and source line are wanted. Minor ones must be kept.
    EqualCode* equal_code = nullptr;  // With it, kernels that have the same code share their mix and findings.
  };
  KernelStudy(const Kernel& subject, const ModuleStudy& shared, const Options& options);
  KernelStudy(const KernelStudy&) = delete;
  KernelStudy& operator=(const KernelStudy&) = delete;
  ~KernelStudy();

  const Kernel& kernel;
  const ModuleStudy& module;

  // These decode nothing.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Launch& launch() const;
  [[nodiscard]] const KernelRun* run() const;   // Null unless it is machine code from a recording.
  [[nodiscard]] std::uint64_t samples() const;  // All that the run has of its code.
  [[nodiscard]] const std::optional<Occupancy>& occupancy() const;
  [[nodiscard]] const std::optional<std::vector<Parameter>>& parameters() const;  // Empty if the image does not say.

  [[nodiscard]] const MachineModel* machine()
      const;  // The launch's GPU if it runs the code, or the usual one, or null.

  // False if there is no decoder for its target. Throws `Error` for damage, and `DecodingError` when the LLVM helper
  // fails. All that follows needs it to be true.
  [[nodiscard]] bool decodable() const;
  [[nodiscard]] const KernelCode& code() const;
  [[nodiscard]] const Program& program() const;
  [[nodiscard]] const LineTable& lines() const;
  // These three build no `program`, so a whole library can be listed with them.
  [[nodiscard]] const Mix& mix() const { return census().mix; }
  [[nodiscard]] const LoopNesting& nesting() const { return census().nesting; }
  [[nodiscard]] const SpillBytes& spill_bytes() const { return census().spill_bytes; }  // As `local().own`.

  [[nodiscard]] const std::vector<Call>& calls() const;
  // Whether it has a run, whose launch the options leave as it was. Measured times and counts hold for no other.
  [[nodiscard]] bool is_as_recorded() const;
  [[nodiscard]] const Frequency& frequency() const;
  [[nodiscard]] const Chains& chains() const;  // Of the whole function.
  // Of a loop, or for kNoIndex of the whole function, as in `mix`. Empty if an instruction is unknown.
  [[nodiscard]] std::optional<std::uint32_t> fma_chain_depth(std::uint32_t loop) const;
  [[nodiscard]] const std::vector<LoopWeight>& loop_weights() const;  // The quick part of `loops`.
  [[nodiscard]] const std::vector<LoopSummary>& loops() const;
  [[nodiscard]] std::uint32_t hot_loop() const { return choose_hot_loop(loop_weights()); }
  // What made the analyses cautious, in words.
  [[nodiscard]] std::vector<std::string> cautions() const;

  // What `make` returns, or has returned for a kernel with the same code and launch. That must hold no view into the
  // module, and follow from nothing but the analyses: not from names, source lines, `findings` or the options.
  template <typename T>
  [[nodiscard]] std::shared_ptr<const T> shared_by_equal_code(const std::function<T()>& make) const {
    return std::static_pointer_cast<const T>(
        shared(typeid(T).name(), 0, [&make] { return std::make_shared<const T>(make()); }));
  }
  [[nodiscard]] EqualCode* equal_code() const { return options_.equal_code; }
  // These two need no instructions where `findings` needs none.
  [[nodiscard]] std::size_t loop_count() const { return verdict().loops; }
  [[nodiscard]] bool has_cautions() const { return verdict().cautious; }

  // These are empty for PTX and AIR.
  [[nodiscard]] const Pressure& pressure() const;
  [[nodiscard]] const LocalMemory& local() const;
  [[nodiscard]] std::optional<SpillCause> spill_cause() const;
  [[nodiscard]] const AccessPatterns& patterns() const;
  [[nodiscard]] AccessTotals access_totals(MemorySpace space) const {
    return patterns().totals(space, program().cfg, frequency());
  }
  // For another guess at the block's width. It is worked out each time.
  [[nodiscard]] AccessPatterns patterns_with_rows_of(std::uint32_t threads) const;
  [[nodiscard]] const std::vector<WarpRole>& roles() const;
  [[nodiscard]] const std::vector<Finding>& findings() const;  // The most expensive first.
  // How many were left out of those because few instances of its template have them.
  [[nodiscard]] std::size_t atypical_findings() const;

  [[nodiscard]] const std::vector<Stall>& stalls() const;  // Empty without samples.
  // The address of what an instruction waits for in most of the samples that have its most common reason.
  [[nodiscard]] std::optional<std::uint32_t> awaited_at(std::uint32_t address) const;
  [[nodiscard]] const KnownLaunch& launch_words() const;
  // These two may be asked of any kernel.
  [[nodiscard]] const Forecast& forecast() const;
  [[nodiscard]] const Prediction* prediction() const;  // Null without one, and at once without a GPU.

  // The innermost line of an instruction that is not in the toolkit's headers, or null.
  [[nodiscard]] const SourceLocation* location(std::uint32_t index) const;
  // "gemm.cu:20", or without lines "0x1a30".
  [[nodiscard]] std::string place(std::uint32_t index) const;
  [[nodiscard]] std::string address(std::uint32_t index) const;

  [[nodiscard]] LoopExtent extent_of_loop(std::uint32_t loop) const;
  // "gemm.cu:6-22", or without lines "0x760-0x38c0".
  [[nodiscard]] std::string place_of_loop(std::uint32_t loop) const;

  // The values in use at the peak of pressure, by the line that made them (without lines, by the block), most first.
  struct Origin {
    std::uint32_t index = kNoIndex;  // Of one instruction there. kNoIndex: nothing in this code wrote them.
    std::vector<std::uint32_t> registers;
  };
  [[nodiscard]] std::vector<Origin> origins_at_peak() const;

  // Spills by loop and line (without lines, by loop), the most expensive first.
  struct SpillSite {
    std::uint32_t index = 0;  // Of the first.
    SpillBytes bytes;
    double weight = 0;
  };
  [[nodiscard]] std::vector<SpillSite> spill_sites() const;

  // What ranks it in a library: the chance-like sum of its findings' costs, from 0 to 1.
  [[nodiscard]] double score() const;

 private:
  // What the rules say of the code.
  struct Verdict {
    std::vector<Finding> findings;
    std::size_t loops = 0;
    bool cautious = false;
  };
  [[nodiscard]] const Verdict& verdict() const;
  struct Census {
    Mix mix;
    LoopNesting nesting;
    SpillBytes spill_bytes;
  };
  [[nodiscard]] const Census& census() const;
  [[nodiscard]] const std::optional<WideHash>& code_hash() const;  // Empty if it shares nothing.
  [[nodiscard]] std::shared_ptr<const void> shared(std::string_view question, std::uint64_t variant,
                                                   const std::function<std::shared_ptr<const void>()>& make) const;
  [[nodiscard]] bool load_code() const;
  // Those of `program` if there is one already.
  [[nodiscard]] const Cfg& cfg() const;
  [[nodiscard]] const LoopForest& forest() const;
  [[nodiscard]] PatternFinder& pattern_finder() const;

  Options options_;
  mutable std::optional<Launch> launch_;
  mutable std::optional<std::optional<Occupancy>> occupancy_;
  mutable std::optional<std::optional<WideHash>> code_hash_;
  mutable std::shared_ptr<const Verdict> verdict_;
  mutable std::optional<bool> decodable_;
  mutable KernelCode code_;
  mutable std::optional<Program> program_;
  mutable std::optional<Cfg> cfg_;
  mutable std::optional<LoopForest> forest_;
  mutable std::optional<LineTable> lines_;
  mutable std::optional<std::optional<std::vector<Parameter>>> parameters_;
  mutable std::shared_ptr<const Census> census_;
  mutable std::optional<std::vector<Call>> calls_;
  mutable std::optional<Frequency> frequency_;
  mutable std::optional<Chains> chains_;
  mutable std::optional<std::optional<FmaDepths>> fma_depths_;
  mutable std::optional<std::vector<LoopWeight>> loop_weights_;
  mutable std::optional<std::vector<LoopSummary>> loops_;
  mutable std::optional<Pressure> pressure_;
  mutable std::optional<LocalMemory> local_;
  mutable std::optional<KnownLaunch> launch_words_;
  mutable std::optional<PatternFinder> pattern_finder_;
  mutable std::optional<AccessPatterns> patterns_;
  mutable std::optional<std::vector<WarpRole>> roles_;
  mutable std::optional<std::vector<Finding>> findings_;
  mutable std::size_t atypical_findings_ = 0;
  mutable std::optional<std::uint64_t> samples_;
  mutable std::optional<std::vector<Stall>> stalls_;
  mutable std::unique_ptr<const Forecast> forecast_;
};

// "gemm.cu:20"
std::string short_location(const SourceLocation& location);
// "0x1a30", or in IR, where an address is an index, "#27".
std::string address_text(std::uint32_t address, bool in_ir);

}  // namespace sassscope
