#include "study/prediction/savings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "analysis/values/address_parts.hpp"
#include "base/sorting.hpp"
#include "model/gpus/machine.hpp"
#include "study/kernel_study.hpp"
#include "study/prediction/forecast.hpp"

namespace sassscope {
namespace {

constexpr double kLeastSavingShown = 0.05;

using RemedyKind = Remedy::Kind;
// The launch's duration with the finding fixed.
using FixedDuration = std::optional<double> (*)(const KernelStudy& study, const Finding& finding);

bool computes(const Instruction& instruction) {
  return instruction.operation >= Operation::Move && instruction.operation <= Operation::Convert;
}

// The instructions that compute nothing but the sites' addresses, or the constants that they move into registers.
std::vector<std::uint32_t> helpers_of(const Program& program, const std::vector<std::uint32_t>& sites) {
  std::vector<std::uint32_t> readers(program.code.size());
  for (std::uint32_t index = 0; index < program.code.size(); ++index) {
    for (const Slot slot : program.definitions.reads(index)) {
      if (const std::uint32_t from = program.values.producer(index, slot); from != kNoIndex) ++readers[from];
    }
  }
  std::vector<std::uint32_t> helpers;
  const auto release = [&](std::uint32_t index, Slot slot, bool only_constants) {
    const std::uint32_t from = program.values.producer(index, slot);
    if (from == kNoIndex || !computes(program.code[from]) || readers[from] == 0) return;
    if ((!only_constants || program.definitions.reads(from).empty()) && --readers[from] == 0) helpers.push_back(from);
  };
  for (const std::uint32_t site : sites) {
    for_each_address_part(program.code[site], 0, [&](const Operand& part) {
      if (part.is_register()) release(site, slot_of(part), false);
    });
    if (!computes(program.code[site])) continue;
    for (const Slot slot : program.definitions.reads(site)) release(site, slot, true);
  }
  // Releasing a helper's operands may append more helpers.
  for (std::size_t visited = 0; visited < helpers.size();) {
    const std::uint32_t helper = helpers[visited++];
    for (const Slot slot : program.definitions.reads(helper)) release(helper, slot, false);
  }
  return helpers;
}

std::optional<double> duration_without(const KernelStudy& study, std::vector<std::uint32_t> sites) {
  if (sites.empty()) return std::nullopt;
  return study.forecast().duration_ns_with({RemedyKind::Removed, std::move(sites)});
}

template <RemedyKind kKind>
std::optional<double> with_sites_remedied(const KernelStudy& study, const Finding& finding) {
  return study.forecast().duration_ns_with({kKind, finding.sites});
}

std::optional<double> with_wide_accesses(const KernelStudy& study, const Finding& finding) {
  if (finding.involved.empty()) return std::nullopt;
  const auto factor =
      std::lround(static_cast<double>(finding.involved.size()) / static_cast<double>(finding.sites.size()));
  return study.forecast().duration_ns_with({RemedyKind::Widened, finding.involved, static_cast<std::uint32_t>(factor)});
}

std::optional<double> in_single_precision(const KernelStudy& study, const Finding& finding) {
  const Program& program = study.program();
  std::set<std::uint32_t> doubles(finding.sites.begin(), finding.sites.end());
  for (std::uint32_t index = 0; index < program.code.size(); ++index) {
    const Instruction& instruction = program.code[index];
    const auto is_wide = [](const Operand& operand) { return operand.reads == 2 || operand.writes == 2; };
    const bool converts =
        instruction.operation == Operation::Convert && std::ranges::any_of(instruction.operands(), is_wide);
    if (converts || (instruction.precision == Precision::Double && computes(instruction))) doubles.insert(index);
  }
  Remedy remedy{.kind = RemedyKind::Single, .sites = {doubles.begin(), doubles.end()}};
  remedy.dropped = helpers_of(program, remedy.sites);
  return study.forecast().duration_ns_with(remedy);
}

// The calls and the returns go, and so do the moves that pass arguments, results and return addresses.
std::optional<double> with_calls_inlined(const KernelStudy& study, const Finding& finding) {
  const Program& program = study.program();
  const std::span<const Block> blocks = program.cfg.blocks();
  Remedy remedy;
  const auto drop_end_of = [&](const Block& block) {
    for (std::uint32_t index = block.begin; index < block.end; ++index) {
      if (index + 1 == block.end || program.code[index].operation == Operation::Move) remedy.dropped.push_back(index);
    }
  };
  std::set<std::uint32_t> callees;
  for (const std::uint32_t site : finding.sites) {
    const Block& block = blocks[program.cfg.block_of(site)];
    if (block.callee == kNoIndex) return std::nullopt;
    callees.insert(block.callee);
    drop_end_of(block);
  }
  for (const Block& block : blocks) {
    if (callees.contains(block.routine) && program.code[block.end - 1].flow == Flow::Return) drop_end_of(block);
  }
  return study.forecast().duration_ns_with(remedy);
}

// What was in local memory then takes registers, which may leave room for fewer blocks.
std::optional<double> with_registers_for(const KernelStudy& study, const std::vector<std::uint32_t>& sites,
                                         std::uint32_t bytes) {
  const Occupancy& now = *study.occupancy();
  const std::uint32_t registers = std::min(now.remarks.registers + bytes / 4, SmLimits::kMaxThreadRegisters);
  const std::uint32_t blocks =
      blocks_per_sm(*SmLimits::of(Target{study.machine()->sm}),
                    {now.block_size, registers, now.block_shared_bytes, study.kernel.resources.barriers.value_or(0)});
  const Remedy remedy{.kind = RemedyKind::Removed, .sites = sites, .dropped = helpers_of(study.program(), sites)};
  return study.forecast().duration_ns_with(remedy, std::max(blocks, 1U), now.block_shared_bytes);
}

std::optional<double> without_spills(const KernelStudy& study, const Finding& /*finding*/) {
  return with_registers_for(study, study.local().spills, study.local().spill_slot_bytes);
}

std::optional<double> without_local_arrays(const KernelStudy& study, const Finding& finding) {
  if (finding.figures.has("parameter")) return duration_without(study, finding.sites);
  const std::uint32_t bytes = study.local().array_bytes.value_or(0);
  if (bytes == 0 || study.occupancy()->remarks.registers + bytes / 4 > SmLimits::kMaxThreadRegisters)
    return std::nullopt;
  std::vector<std::uint32_t> accesses;
  for (std::uint32_t index = 0; index < study.program().code.size(); ++index) {
    const bool is_local = study.program().code[index].space == MemorySpace::Local;
    if (is_local && !std::ranges::binary_search(study.local().spills, index)) accesses.push_back(index);
  }
  return with_registers_for(study, accesses, bytes);
}

std::optional<double> at_next_occupancy(const KernelStudy& study, const Finding& /*finding*/) {
  const Occupancy& now = *study.occupancy();
  return study.forecast().duration_ns_with({}, now.next_step->blocks_per_sm,
                                           now.block_shared_bytes - now.next_step->fewer_shared_bytes);
}

// The last wait of each block stays.
std::optional<double> with_overlapping_products(const KernelStudy& study, const Finding& /*finding*/) {
  const std::vector<Idiom>& idioms = study.frequency().idioms;
  const Cfg& cfg = study.program().cfg;
  std::vector<std::uint32_t> waits;
  std::uint32_t last = kNoIndex;
  for (std::uint32_t index = 0; index < idioms.size(); ++index) {
    if (idioms[index] != Idiom::MatrixWait) continue;
    if (last != kNoIndex && cfg.block_of(last) == cfg.block_of(index)) waits.push_back(last);
    last = index;
  }
  return duration_without(study, std::move(waits));
}

// The first `most` instructions from `first` to `last` that compute, directly or not, with the result of `first`.
std::vector<std::uint32_t> arithmetic_after(const Program& program, std::uint32_t first, std::uint32_t last,
                                            std::size_t most) {
  std::vector<std::uint32_t> found;
  for (std::uint32_t index = first + 1; index <= last && found.size() < most; ++index) {
    const auto is_derived = [&](Slot slot) {
      const std::uint32_t producer = program.values.producer(index, slot);
      return producer == first || std::ranges::binary_search(found, producer);
    };
    if (computes(program.code[index]) && std::ranges::any_of(program.definitions.reads(index), is_derived))
      found.push_back(index);
  }
  return found;
}

// A correctly rounded division or square root is an approximation, four or five steps that refine it, and a test with a
// branch to the slow path. The fix keeps the approximation, and one of the steps as a product.
std::optional<double> with_approximations(const KernelStudy& study, const Finding& finding) {
  constexpr std::uint32_t kReach = 24;  // Instructions on either side of the branch.
  constexpr std::size_t kSteps = 4;
  const Program& program = study.program();
  std::set<std::uint32_t> removed;
  for (const std::uint32_t site : finding.sites) {
    const std::uint32_t last = std::min(site + kReach, static_cast<std::uint32_t>(program.code.size()) - 1);
    std::uint32_t start = site;
    while (start != 0 && site - start < kReach && program.code[start].operation != Operation::Transcendental) --start;
    if (program.code[start].operation != Operation::Transcendental) return std::nullopt;
    for (const std::uint32_t step : arithmetic_after(program, start, last, kSteps)) {
      if (program.code[step].precision == Precision::Double) return std::nullopt;  // Doubles have no such shortcut.
      removed.insert(step);
    }
    for (std::uint32_t index = site - std::min(site, kReach); index <= last; ++index) {
      const bool is_guard = program.code[index].operation == Operation::Convergence ||
                            study.frequency().idioms[index] == Idiom::DivisionCheck;
      if (is_guard) removed.insert(index);
    }
  }
  return duration_without(study, {removed.begin(), removed.end()});
}

// The fast sine is a product and one special function, for which the conversion of the range reduction stands here.
// The rest of that reduction goes, and so does the polynomial after the branch for huge angles.
std::optional<double> with_fast_trigonometry(const KernelStudy& study, const Finding& finding) {
  constexpr std::size_t kStepsOfReduction = 4;
  constexpr std::size_t kStepsOfPolynomial = 17;
  const Program& program = study.program();
  std::set<std::uint32_t> removed;
  for (const std::uint32_t site : finding.sites) {
    const std::uint32_t block = program.cfg.block_of(site);
    const Block& range = program.cfg.blocks()[block];
    if (program.code[site].precision != Precision::Single || program.cfg.successors(block).empty()) return std::nullopt;
    std::uint32_t conversion = range.end - 1;
    const auto converts = [&](std::uint32_t index) { return program.code[index].operation == Operation::Convert; };
    for (std::uint32_t index = range.end, seen = 0; index-- > range.begin && seen < 2; seen += converts(index)) {
      if (converts(index)) conversion = index;
    }
    for (const std::uint32_t step : arithmetic_after(program, conversion, range.end - 1, kStepsOfReduction))
      removed.insert(step);
    removed.insert(site);
    const Block& after = program.cfg.blocks()[std::ranges::max(program.cfg.successors(block))];
    for (std::uint32_t index = after.begin, steps = 0;
         index < program.code.size() && program.code[index].flow == Flow::Next && steps < kStepsOfPolynomial; ++index) {
      if (!computes(program.code[index]) && program.code[index].operation != Operation::Convergence) continue;
      removed.insert(index);
      ++steps;
    }
  }
  return duration_without(study, {removed.begin(), removed.end()});
}

// With a constant divisor, the high product and about two instructions after it stay. The reciprocal goes, and so do
// the corrections of the quotient and the three instructions that take the signs apart.
std::optional<double> with_constant_divisors(const KernelStudy& study, const Finding& finding) {
  constexpr std::size_t kStepsOfReciprocal = 6;
  constexpr std::size_t kStepsOfQuotient = 9;
  constexpr std::size_t kStepsThatStay = 2;
  constexpr std::size_t kStepsOfSigns = 3;
  if (finding.figures["sites_of_64_bits"] != 0) return std::nullopt;
  const Program& program = study.program();
  const auto end_of = [&](std::uint32_t index) { return program.cfg.blocks()[program.cfg.block_of(index)].end - 1; };
  std::set<std::uint32_t> removed;
  for (std::uint32_t index = 0; index < program.code.size(); ++index) {
    if (study.frequency().idioms[index] != Idiom::DivisorReciprocal) continue;
    removed.insert(index);
    for (const std::uint32_t step : arithmetic_after(program, index, end_of(index), kStepsOfReciprocal))
      removed.insert(step);
  }
  for (const std::uint32_t site : finding.sites) {
    const std::vector<std::uint32_t> steps = arithmetic_after(program, site, end_of(site), kStepsOfQuotient);
    if (steps.size() > kStepsThatStay) removed.insert(steps.begin() + kStepsThatStay, steps.end());
    if (steps.size() < kStepsOfQuotient) continue;  // An unsigned division has fewer.
    const Block& block = program.cfg.blocks()[program.cfg.block_of(site)];
    std::size_t signs = 0;
    for (std::uint32_t index = steps.back(); index-- > block.begin && signs < kStepsOfSigns;) {
      const Operation operation = program.code[index].operation;
      const bool is_like_them = operation >= Operation::IntegerCompare && operation <= Operation::Logic;
      if (is_like_them && removed.insert(index).second) ++signs;
    }
  }
  return duration_without(study, {removed.begin(), removed.end()});
}

struct ModeledFix {
  std::string_view id;
  FixedDuration duration_ns = nullptr;
};

// The fixes for other findings change the code in ways that cannot be told from it.
constexpr auto kModeledFixes = std::to_array<ModeledFix>({
    {"uncoalesced-access", with_sites_remedied<RemedyKind::IdealAccesses>},
    {"bank-conflict", with_sites_remedied<RemedyKind::IdealAccesses>},
    {"divergent-branch", with_sites_remedied<RemedyKind::Converged>},
    {"double-in-float-kernel", in_single_precision},
    {"call-not-inlined", with_calls_inlined},
    {"narrow-loads", with_wide_accesses},
    {"narrow-stores", with_wide_accesses},
    {"spill-in-loop", without_spills},
    {"local-array", without_local_arrays},
    {"occupancy-step", at_next_occupancy},
    {"serialized-wgmma", with_overlapping_products},
    {"slow-division", with_approximations},
    {"slow-sqrt", with_approximations},
    {"slow-trigonometry", with_fast_trigonometry},
    {"integer-division", with_constant_divisors},
});

}  // namespace

void rank_by_savings(const KernelStudy& study, std::vector<Finding>& findings) {
  const double duration_ns = study.prediction()->duration_ns;
  for (Finding& finding : findings) {
    const auto* fix = std::ranges::find(kModeledFixes, finding.type->id, &ModeledFix::id);
    const std::optional<double> fixed_ns = fix == kModeledFixes.end() ? std::nullopt : fix->duration_ns(study, finding);
    if (!fixed_ns || duration_ns <= 0) continue;
    finding.saves_ns = std::round(std::max(duration_ns - *fixed_ns, 0.0));
    finding.cost = std::min(*finding.saves_ns / duration_ns, 1.0);
    // The rules only estimate what is worth mentioning. But a divisor may be data, which no constant can replace.
    if (finding.cost >= kLeastSavingShown && finding.type->id != "integer-division") finding.minor = false;
  }
  sort_stably(findings, std::greater(), &Finding::saves_ns);
}

}  // namespace sassscope
