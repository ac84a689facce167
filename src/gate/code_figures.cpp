#include "gate/code_figures.hpp"

#include <algorithm>

#include "analysis/resources/dynamic_stack.hpp"
#include "base/text/rounding.hpp"
#include "container/listing/listed_cubin.hpp"

namespace sassscope {
namespace {

RecordedWaste waste_of(const AccessTotals& totals) { return {rounded(totals.worst, 2), totals.spread()}; }

void add_waste(const KernelStudy& study, MemorySpace space, Figure figure, CodeFigures& code) {
  const AccessTotals totals = study.access_totals(space);
  code.waste[figure] = waste_of(totals);
  const auto is_worst = [&](const AccessPattern& each) {
    return each.request.space == space && each.likely_waste() == totals.worst;
  };
  code.most_wasteful[figure] =
      totals.worst > 1 ? std::ranges::find_if(study.patterns().accesses, is_worst)->index : kNoIndex;
}

// An edit may change the guess at the block's shape and not the accesses, and then the two sides need a shape in
// common.
void add_other_guesses(const KernelStudy& study, CodeFigures& code) {
  code.assumed_block = study.patterns().guessed_rows();
  WasteByRow by_row{};
  for (const std::uint32_t row : kUsualRows) {
    if (!code.assumed_block || row == (*code.assumed_block)[0]) continue;
    const AccessPatterns patterns = study.patterns_with_rows_of(row);
    for (const auto& [space, figure] : kWasteFigures) {
      const RecordedWaste waste = waste_of(patterns.totals(space, study.program().cfg, study.frequency()));
      if (waste != code.waste[figure]) by_row[figure][row] = waste;
    }
  }
  code.waste_by_row = std::move(by_row);
}

void add_outside_calls(const KernelStudy& study, CodeFigures& code) {
  const Cfg& cfg = study.program().cfg;
  std::set<std::string> callees;
  for (const Call& call : study.calls()) {
    if (cfg.blocks()[cfg.block_of(call.index)].callee != kNoIndex) continue;
    // From sm_90 on, such a call has a relocation too: for the linker's table of functions.
    if (call.symbol.empty() || call.symbol == "__UFT_OFFSET" || call.symbol == kUnnamedCallee) {
      code.calls_through_pointer = true;
    } else if (call.helper.kind == Helper::Kind::User) {
      callees.emplace(call.symbol);
    }
  }
  code.callees = std::move(callees);
}

RecordedWaste waste_with_rows_of(const KernelRecord& record, Figure figure, std::uint32_t row) {
  const auto other = (*record.waste_by_row)[figure].find(row);
  if (other != (*record.waste_by_row)[figure].end()) return other->second;
  return {record.figures[figure].value_or(1), record.spreads[figure]};
}

// The widths that the real block may have, where the two sides were not measured with the same guess at it.
std::vector<std::uint32_t> rows_in_doubt(const KernelRecord& before, const KernelRecord& now) {
  if (before.assumed_block == now.assumed_block) return {};
  if (now.launch->block) return {(*now.launch->block)[0]};
  if (before.assumed_block && now.assumed_block) return {(*before.assumed_block)[0], (*now.assumed_block)[0]};
  return {kUsualRows.begin(), kUsualRows.end()};
}

}  // namespace

void record_waste(const CodeFigures& code, KernelRecord& record) {
  for (const auto& [space, figure] : kWasteFigures) {
    record.figures[figure] = code.waste[figure].worst;
    record.spreads[figure] = code.waste[figure].spread;
  }
  record.assumed_block = code.assumed_block;
  record.waste_by_row = code.waste_by_row;
}

bool only_the_guess_changed(const KernelRecord& before, const KernelRecord& now, Figure figure) {
  if (!before.figures[figure] || !now.figures[figure]) return false;
  const auto is_measured = [](const KernelRecord& record, std::uint32_t row) {
    return !record.assumed_block || (*record.assumed_block)[0] == row || std::ranges::count(kUsualRows, row) != 0;
  };
  return std::ranges::any_of(rows_in_doubt(before, now), [&](std::uint32_t row) {
    const RecordedWaste was = waste_with_rows_of(before, figure, row);
    const RecordedWaste is = waste_with_rows_of(now, figure, row);
    return is_measured(before, row) && is_measured(now, row) && is.worst <= was.worst + kRoundingSlack &&
           !is.spread.is_worse_than(was.spread);
  });
}

std::shared_ptr<const CodeFigures> code_figures_of(const KernelStudy& study) {
  return study.shared_by_equal_code<CodeFigures>([&study] {
    const Survey::Counts& counts = study.program().survey().total;
    CodeFigures code{.is_decoded = counts.unknown == 0, .instructions = counts.instructions};
    if (!code.is_decoded) return code;
    for (const auto& [space, figure] : kWasteFigures) add_waste(study, space, figure, code);
    add_other_guesses(study, code);
    const LocalMemory& local = study.local();
    code.spill_bytes = local.own.stores + local.own.loads + local.in_callees.stores + local.in_callees.loads;
    // AMD's metadata says so itself.
    code.dynamic_stack = study.kernel.target.vendor == Vendor::Nvidia && has_dynamic_stack(study.program());
    add_outside_calls(study, code);
    return code;
  });
}

}  // namespace sassscope
