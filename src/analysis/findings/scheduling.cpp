// Findings about work that waits when it could overlap.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/findings/rules.hpp"
#include "analysis/resources/dynamic_shared.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

constexpr std::uint32_t kShortestChainInLoop = 8;
constexpr std::uint32_t kShortestChain = 24;
constexpr double kChainToWork = 1.3;
constexpr double kHighestOccupancyToRaise = 0.5;  // Above it, more warps seldom help.
constexpr double kSmallestOccupancyGain = 1.15;

// A chain of the whole function needs some for its ends.
bool adds_outside_loops(const Program& program) {
  return std::ranges::any_of(program.cfg.order(0), [&](std::uint32_t block) {
    return program.survey().blocks[block].float_additions != 0 && program.forest.loop_of(block) == kNoIndex;
  });
}

// Other warps hide a chain unless it takes clearly longer than the work around it, memory accesses included.
std::optional<Finding> find_long_chains(const RuleContext& context) {
  const RuleInputs& analysis = context.analysis;
  Sites sites(context);
  if (context.program.survey().total.float_additions < kShortestChainInLoop) return {};
  ChainFinder finder(context.program, analysis.frequency);
  std::optional<Chains> worst;
  double worst_work = 0;
  const auto consider = [&](std::uint32_t shortest, std::uint32_t loop) {
    if (!finder.may_have_sum(loop, shortest, kChainToWork)) return;
    const Chains chains = loop == kNoIndex ? finder.of_function() : finder.of_loop(loop);
    if (chains.accumulators > 2) return;
    const Chain& chain = chains.longest_sum;
    if (chain.instructions < shortest || chain.cycles < kChainToWork * chains.path_work) return;
    if (context.program.loop_at(chain.first) != loop || context.program.loop_at(chain.last) != loop) return;
    const double slots = (chain.cycles - chains.path_work) / 2;
    const double work = slots * analysis.frequency.runs[context.program.cfg.block_of(chain.last)];
    sites.add(chain.last, slots);
    if (work > worst_work) worst = chains;
    worst_work = std::max(work, worst_work);
  };
  if (adds_outside_loops(context.program)) consider(kShortestChain, kNoIndex);
  for (std::uint32_t loop = 0; loop < analysis.loops.size(); ++loop) consider(kShortestChainInLoop, loop);
  if (!worst) return {};
  std::optional<Finding> found = sites.finding({{"additions", worst->longest_sum.instructions},
                                                {"estimated_cycles", worst->longest_sum.cycles},
                                                {"path_instructions", worst->path_instructions}});
  // A warp waits here, and keeps no part of the SM busy, so `KernelTime` does not see it.
  if (found) found->minor = found->cost < kLargeShare && !context.time().is_plain();
  return found;
}

// ptxas serializes all of a function's products or none. One product and a wait in each iteration may be as written,
// unless a call leaves the function's code: any such call makes ptxas serialize them.
std::optional<Finding> find_serialized_matrix_products(const RuleContext& context) {
  const std::vector<Idiom>& idioms = context.analysis.frequency.idioms;
  Sites sites(context);
  std::uint32_t previous = kNoIndex;
  bool waited = true;
  bool in_a_row = false;
  for (std::uint32_t i = 0; i < idioms.size(); ++i) {
    if (idioms[i] == Idiom::MatrixWait) waited = true;
    if (idioms[i] != Idiom::AsyncMatrix) continue;
    if (!waited) return {};
    const Program& program = context.program;
    in_a_row = in_a_row || (previous != kNoIndex && program.cfg.block_of(previous) == program.cfg.block_of(i));
    sites.add(i, work_of(program.code[i], program.semantics) / 2);
    previous = i;
    waited = false;
  }
  if (sites.empty() || !waited) return {};
  const Cfg& cfg = context.program.cfg;
  const bool calls_out = std::ranges::any_of(context.analysis.calls, [&](const Call& call) {
    return cfg.blocks()[cfg.block_of(call.index)].callee == kNoIndex;
  });
  const bool repeats = sites.count() > 1 || context.analysis.frequency.repeats[cfg.block_of(previous)];
  if (!in_a_row && !(calls_out && repeats)) return {};
  std::optional<Finding> found = sites.finding({{"has_external_call", calls_out}}, 0.1);
  if (found && calls_out) {
    found->advice =
        "Remove printf, assert and calls to other files' functions. One anywhere in the kernel makes ptxas wait after "
        "every product (it reports C7510).";
  }
  return found;
}

// More warps help only a kernel that waits, so a long one needs a large step from few warps, or twice as many.
bool is_small_step(const RuleContext& context, double now, double next) {
  constexpr double kLargeStep = 1.3;
  constexpr double kDoubling = 1.99;
  if (context.time().is_plain()) return false;
  if (context.is_one_block()) return true;
  return next < now * (now < kHighestOccupancyToRaise ? kLargeStep : kDoubling);
}

std::optional<Finding> find_occupancy_step(const RuleContext& context) {
  const RuleInputs& analysis = context.analysis;
  if (!analysis.occupancy || !analysis.occupancy->next_step || analysis.occupancy->blocks_per_sm == 0) return {};
  const Occupancy& now = *analysis.occupancy;
  const results::OccupancyStep& next = *analysis.occupancy->next_step;
  const bool near = next.fewer_registers <= std::max(2U, now.remarks.registers / 16) &&
                    next.fewer_shared_bytes <= now.block_shared_bytes / 16;
  const bool would_spill_more = next.fewer_registers != 0 && !analysis.local.spills.empty();
  if (!near || next.blocks_per_sm == now.blocks_per_sm || would_spill_more || now.fraction > kHighestOccupancyToRaise ||
      next.fraction < now.fraction * kSmallestOccupancyGain) {
    return {};
  }
  if (lacks_dynamic_shared_size(context.program, context.kernel, now)) return {};
  // Roles share out all the registers that a block starts with.
  if (std::ranges::count(analysis.frequency.idioms, Idiom::RegisterBudget) != 0) return {};
  if (analysis.only_types) return Finding();
  // In HIP, the second launch bound counts waves on a SIMD.
  const std::int64_t waves = std::llround(now.waves_per_simd.value_or(0) * next.fraction / now.fraction);
  Finding finding{.cost = 1 - now.fraction / next.fraction,
                  .minor = is_small_step(context, now.fraction, next.fraction)};
  finding.figures.values = {{"fewer_registers", next.fewer_registers},
                            {"fewer_shared_bytes", next.fewer_shared_bytes},
                            {"block_size", now.block_size},
                            {"best_case", now.best_case},
                            {"blocks_per_sm", now.blocks_per_sm},
                            {"next_blocks_per_sm", next.blocks_per_sm},
                            {"waves_per_simd", now.waves_per_simd.value_or(0)},
                            {"next_waves_per_simd", waves},
                            {"occupancy_percent", std::llround(100 * now.fraction)},
                            {"next_occupancy_percent", std::llround(100 * next.fraction)}};
  if (next.fewer_registers != 0) {
    finding.advice = fmt::format("Try __launch_bounds__({}, {}), and check that nothing spills.", now.block_size,
                                 now.waves_per_simd ? waves : std::int64_t{next.blocks_per_sm});
    finding.sites = {analysis.pressure().peak_index};
  }
  if (next.fewer_shared_bytes != 0) {
    finding.advice += fmt::format("{}Keep a block's shared memory within {} bytes.", finding.advice.empty() ? "" : " ",
                                  with_commas(now.block_shared_bytes - next.fewer_shared_bytes));
  }
  finding.advice += " That helps only if the grid has enough blocks to fill the GPU.";
  if (!finding.sites.empty() && in_runtime_routine(context.program, finding.sites.front()))
    finding.advice += " The most registers are live in one of the compiler's own routines, such as a division.";
  return finding;
}

std::optional<Finding> find_dropped_register_budget(const RuleContext& context) {
  const RuleInputs& analysis = context.analysis;
  if (!analysis.asked_for_register_budgets || std::ranges::count(analysis.frequency.idioms, Idiom::RegisterBudget) != 0)
    return {};
  Finding finding{.cost = analysis.local.spills.empty() ? 0.1 : 0.25};
  finding.figures.values = {{"registers", context.kernel.resources.registers.value_or(0)}};
  return finding;
}

std::string occupancy_step_evidence(const Figures& f) {
  const std::string fits =
      f["waves_per_simd"] != 0
          ? fmt::format("{} waves on a SIMD, not {}", f["next_waves_per_simd"], f["waves_per_simd"])
          : fmt::format("{} blocks of {} threads on an SM, not {}", f["next_blocks_per_sm"], f["block_size"],
                        f["blocks_per_sm"]);
  return fmt::format("Saving {} fits {}: {}% occupancy, not {}%.{}",
                     savings_text(f["fewer_registers"], f["fewer_shared_bytes"]), fits, f["next_occupancy_percent"],
                     f["occupancy_percent"],
                     f["best_case"] != 0 ? " That is the best case, since the block size is not known." : "");
}

constexpr auto kSchedulingFindings = std::to_array<FindingType>({
    {.id = "occupancy-step",
     .title = "An occupancy step within reach",
     .advice = "Reduce the register or shared memory usage, and measure the effect.",
     .rule = find_occupancy_step,
     .evidence = occupancy_step_evidence},
    {.id = "dropped-setmaxnreg",
     .title = "setmaxnreg was dropped",
     .advice = "ptxas gives the reason in a C75xx message. For C7508 it needs the registers at entry: give the kernel "
               "__launch_bounds__(THREADS, 1) or __maxnreg__.",
     .rule = find_dropped_register_budget,
     .evidence =
         [](const Figures& f) {
           return fmt::format("The PTX has setmaxnreg and the SASS does not, so every warp keeps {} registers.",
                              f["registers"]);
         }},
    {.id = "long-chain",
     .title = "One long chain of additions",
     .advice = "If only the total is needed, sum into 2 to 4 accumulators and add them at the end. The compiler cannot "
               "do this, because it would "
               "change the rounding.",
     .rule = find_long_chains,
     .evidence =
         [](const Figures& f) {
           return fmt::format(
               "{}{} additions each wait for the one before. That takes an estimated {} cycles, on a path of {}.",
               f["sites"] == 1 ? "" : fmt::format("In one of {} chains, ", f["sites"]), f["additions"],
               f["estimated_cycles"], counted(f["path_instructions"], "instruction"));
         }},
    {.id = "serialized-wgmma",
     .title = "Serialized wgmma",
     .advice = "If you did not write these waits, ptxas gives the reason in a C75xx message. Leave accumulators alone "
               "from the fence to the wait, pin them with an empty asm before and after, and make no calls.",
     .rule = find_serialized_matrix_products,
     .evidence =
         [](const Figures& f) {
           return fmt::format("{}, with a wait after every one, so none overlaps the next of its warpgroup.",
                              f.sites("matrix product"));
         }},
});

}  // namespace

std::span<const FindingType> scheduling_findings() { return kSchedulingFindings; }

}  // namespace sassscope
