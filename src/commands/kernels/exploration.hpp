// What the HTML page shows of kernels. A command's walk makes a row for every kernel. Those that get details are then
// opened again, since which ones do is known only at the end, and memory must stay small.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "study/details/instruction_groups.hpp"
#include "study/metrics.hpp"

namespace sassscope {

struct KernelDetails;

// What the kernels with details may add up to: about 6 MB, since a browser takes 20 ms to read each. Each also counts
// for its analysis and graphs.
inline constexpr std::size_t kPageInstructions = 400000;
inline constexpr std::size_t kPageInstructionsPerKernel = 400;

// `page_options` makes them.
struct ExplorerOptions {
  // The sink for a kernel's details, on any thread. Only what it returns is kept, which is a tenth of their size.
  std::function<std::string(KernelDetails)> pack;
  bool source = true;  // Whether source text may be shown.
  std::vector<std::string> source_roots;

  std::vector<std::string> columns;  // Figures and opcodes to show beside the usual ones.
  bool ordered = false;              // The kernels come in order of interest, so the first get the details.
  bool all = false;                  // Details for every kernel, however large the page gets.
  bool open_only_kernel = false;     // A page of one kernel starts at its code.
  std::string_view first_view;       // If set, the page starts at this tab (web/src/kernel.js) of its first kernel.
  bool ptx_pane = true;
  bool needs_code = false;  // To `explore_inputs`, a kernel that cannot be decoded is a problem.
  bool explain = false;     // As in `analyze`.
  bool scheduling = false;  // As in `disasm`.
  bool raw = false;
};

struct PlacedFinding {
  Finding finding;  // Without its sites.
  std::string place;
  std::optional<std::uint32_t> address;
};

// A row of the page.
struct ExploredKernel {
  results::Kernel kernel;          // With its mix.
  KernelHandle handle;             // `explore` lets go of it.
  std::string flags;               // Where flag sets are being compared.
  std::uint32_t instructions = 0;  // 0 if it was not decoded.
  std::optional<std::array<std::uint32_t, kInstructionGroupNames.size()>> groups;  // Empty if it was not decoded.
  std::optional<double> score;                                                     // Empty if findings do not apply.
  std::vector<PlacedFinding> findings;                                             // The most expensive first.
  std::string details;  // What `ExplorerOptions::pack` made of them. Empty if it has none.
  // Those of the study that made the row, for the one that makes its details.
  Launch launch;
  std::function<bool(const Finding&)> keeps_minor;
};

// The most expensive finding of one kind.
struct TopFinding {
  PlacedFinding placed;
  std::size_t kernel = 0;
  std::size_t kernels = 0;  // How many have a finding of its kind.
};

// It holds nothing of the inputs.
struct Exploration {
  ExplorerOptions options;
  MetricOptions metrics;
  std::vector<ExploredKernel> kernels;
  std::vector<TopFinding> top_findings;   // The most expensive first.
  std::vector<std::string> source_notes;  // Which source text went in, and which did not.
  bool cut_short = false;                 // Some kernels have no details, for lack of room.
  std::size_t problems = 0;               // That the command has reported.
  unsigned jobs = 0;
};

// On a walk's worker, whose input has `line_info`. It adds the mix to `metrics`. Without them, it decodes PTX too.
ExploredKernel explore_kernel(StudyBatch& batch, const KernelStudy& study, MetricOptions metrics);
ExploredKernel explore_kernel(StudyBatch& batch, const KernelStudy& study);

// The same after a walk, in parallel. The rows are in the order of `handles`. A damaged kernel has none, and is a
// problem for `diagnostics`, or without them an `Error`.
std::vector<ExploredKernel> explore_handles(std::span<const KernelHandle* const> handles, const MetricOptions& metrics,
                                            unsigned jobs, UndecodedCode& gaps, Diagnostics* diagnostics);

// After the walk: adds the details to the kernels that the page is to show, in that order.
std::shared_ptr<const Exploration> explore(std::vector<ExploredKernel> kernels, const ExplorerOptions& options,
                                           const InputOptions& input, const MetricOptions& metrics,
                                           Diagnostics& diagnostics);

// Both steps, for a command that needs nothing else of a walk.
std::shared_ptr<const Exploration> explore_inputs(const InputOptions& input, const ExplorerOptions& options,
                                                  const MetricOptions& metrics, Diagnostics& diagnostics);
// The same for one that has read `input` already, and reported its errors. Null if it holds no kernels.
std::shared_ptr<const Exploration> explore_known_inputs(const InputOptions& input, const ExplorerOptions& options,
                                                        Diagnostics& diagnostics);

}  // namespace sassscope
