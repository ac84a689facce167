// Holds a build's kernels against a baseline and against their rules.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/text/text_pool.hpp"
#include "gate/baseline.hpp"
#include "gate/rules.hpp"

namespace sassscope {

struct SourcePlace {
  std::string file;  // Empty without line information.
  std::uint32_t line = 0;

  friend bool operator==(const SourcePlace&, const SourcePlace&) = default;
};

struct KernelPlaces {
  SourcePlace start;                                       // Of its first instruction.
  std::vector<std::pair<Figure, SourcePlace>> of_figures;  // Where there is a better one than that.
  std::vector<SourcePlace> of_findings;                    // As `KernelRecord::findings`.

  friend bool operator==(const KernelPlaces&, const KernelPlaces&) = default;
};

// One thing that fails the gate, or one improvement.
struct GateRemark {
  std::string rule;  // A figure's id, "findings", "opcodes", "target" or "unchecked".
  std::string message;
  SourcePlace place;
  std::optional<double> before;
  std::optional<double> after;
};

struct GatedKernel {
  KernelRecord record;
  std::shared_ptr<Policy> policy;  // Once it is measured, it shares this with others.
  std::string_view symbol;         // As the image has it.
  std::string_view origin;
  std::size_t input = 0;       // Which of the paths that were given holds it.
  std::string_view file;       // The innermost that holds it.
  Boxed<KernelPlaces> places;  // Empty without line information.

  // What occupancy depends on, without the module, the name or the code. Once it is measured, it shares this too.
  std::shared_ptr<const Kernel> outline;
  Boxed<Launch> launch;  // `record.launch`, with what a recording or Triton adds.

  Boxed<std::set<std::string>> callees;  // The symbols of those that lie outside its code.
  bool calls_through_pointer = false;
  bool awaits_link = false;  // Its registers and stack leave out those of its callees.

  std::vector<Figure> untold;  // By the listing that it comes from.

  // What the gate says.
  std::vector<GateRemark> failures;
  std::vector<GateRemark> improvements;
  bool is_new = false;
  bool only_renamed = false;     // It is new, and has the very figures of a kernel that is gone.
  std::string_view former_name;  // Demangled, if it was held against a kernel of another name.
  std::uint32_t baseline_line = 0;
};

// Kernels and the lines of the baseline that they are held against: as many of each, and usually one.
struct Partners {
  std::vector<const KernelRecord*> before;
  std::vector<GatedKernel*> after;
  bool presumed = false;  // The kernel may as well be a new one.
};

// When a kernel takes over the launch that the baseline records for it.
enum class LaunchInheritance : std::uint8_t { Always, IfItStillFits };

// A build as the gate sees it.
struct GatedBuild {
  TextPool texts;             // Of its kernels, and of the baseline's.
  std::string baseline_path;  // Empty if there are only rules.
  std::string rules_path;
  std::vector<std::string> input_paths;
  std::vector<GatedKernel> kernels;
  // Failures for want of code to check, each with a target and perhaps a kernel's name, but no figures.
  std::vector<GatedKernel> gaps;
  std::vector<KernelRecord> gone;
  std::vector<UncheckedCode> unchecked;
  std::set<std::string> compilers;
  std::set<std::string> baseline_compilers;
  bool baseline_lacks_unchecked = false;  // There is such code, and the baseline is too old to say how much it had.
  bool incomplete = false;                // Some of the input could not be read.
};

// The rules that need no baseline, apart from those on opcodes, which need the code.
void apply_limits(GatedKernel& kernel);

// Fails each figure that a baseline gates and the kernel's listing does not tell.
void fail_untold_figures(GatedKernel& kernel);

// Adds failures and improvements.
void compare_partners(const Partners& partners, bool from_first_release);

// For a new kernel with no partner. It may be any of those of about its size, so it fails only if it wastes far more
// than each of them did.
void compare_with_vanished(GatedKernel& kernel, std::span<const KernelRecord* const> vanished);

// What a kernel that the baseline lacks must meet. Call it after `compare_partners`.
void apply_new_kernel_limits(GatedKernel& kernel);

}  // namespace sassscope
