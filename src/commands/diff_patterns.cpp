#include "commands/diff_patterns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "commands/diff_inputs.hpp"
#include "gate/code_figures.hpp"
#include "study/kernel_study.hpp"

namespace sassscope {
namespace {

KernelRecord waste_record(const KernelStudy& study) {
  KernelRecord record;
  record_waste(*code_figures_of(study), record);
  return record;
}

void describe_waste_change(const KernelStudy& before, const KernelStudy& after, MemorySpace space, Figure figure,
                           KernelDiff& row) {
  const AccessTotals was = before.access_totals(space);
  const AccessTotals now = after.access_totals(space);
  const bool shared = space == MemorySpace::Shared;
  const std::string_view caution = after.patterns().wave_size ? " (not checked on AMD hardware)" : "";
  const auto add = [&](std::string_view which, double from, double to) {
    if (before.patterns().guessed_rows() != after.patterns().guessed_rows() &&
        only_the_guess_changed(waste_record(to > from ? before : after), waste_record(to > from ? after : before),
                               figure))
      return;
    row.reasons.push_back(
        {"accesses", fmt::format("{} {}: {} went from {:.3g} to {:.3g} times the ideal {}{}",
                                 to > from ? "more" : "fewer", shared ? "bank conflicts" : "uncoalesced accesses",
                                 fmt::format(fmt::runtime(which), shared ? "shared" : "global"), from, to,
                                 shared ? "wavefronts" : "sectors", caution)});
  };
  if (std::abs(now.worst - was.worst) >= 0.01) return add("the worst {} access", was.worst, now.worst);
  if (now.spread().is_worse_than(was.spread()) || was.spread().is_worse_than(now.spread())) {
    add("the average {} access", was.spread().mean, now.spread().mean);
  }
}

}  // namespace

void add_pattern_changes(BuildDiff& diff, std::span<const KernelDiff* const> rows, unsigned jobs,
                         Diagnostics& diagnostics) {
  std::vector<const KernelDiff*> changed;
  std::ranges::copy_if(rows, std::back_inserter(changed), [](const KernelDiff* row) {
    return row->verdict == Verdict::Changed && row->paired() && is_machine_code(row->kernel().format) &&
           row->old_kernel->instructions() && row->new_kernel->instructions();
  });
  const auto compare = [&](std::size_t index, const ReopenedKernel& old_side, const ReopenedKernel& new_side) {
    const KernelStudy before(old_side.kernel, old_side.module, {.with_text = false});
    const KernelStudy after(new_side.kernel, new_side.module, {.with_text = false});
    if (!before.decodable() || !after.decodable()) return;
    for (const auto& [space, figure] : kWasteFigures) {
      describe_waste_change(before, after, space, figure, diff.kernels[changed[index] - diff.kernels.data()]);
    }
  };
  reopen_pairs(diff, changed, jobs, diagnostics, compare);
}

}  // namespace sassscope
