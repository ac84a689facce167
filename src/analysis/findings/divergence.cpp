// The finding about branches at which the lanes of a warp part.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "analysis/findings/assumed_block.hpp"
#include "analysis/findings/rules.hpp"

namespace sassscope {
namespace {

// The work that only the lanes of one side of a branch do, for each time that the branch runs.
class SideWork {
 public:
  explicit SideWork(const RuleContext& context) : context_(context), below_(context.analysis.frequency.work) {
    for (const std::uint32_t block : std::views::reverse(context.program.cfg.order(0))) {
      if (const std::uint32_t above = context.program.dominators.parent(block); above != kNoIndex)
        below_[above] += below_[block];
    }
  }

  [[nodiscard]] double of(const Divergence& branch, std::uint32_t side) const {
    const Program& program = context_.program;
    const auto from_outside = [&](std::uint32_t from) {
      return from != branch.block && !program.dominators.dominates(side, from);
    };
    if (side == branch.rejoin || std::ranges::any_of(program.cfg.predecessors(side), from_outside)) return 0;
    // The estimate takes each side in a loop as run half the time, and here it runs whenever the branch does.
    const double runs = context_.analysis.frequency.runs[side];
    const bool heads_loop = program.forest.loop_of(side) != program.forest.loop_of(branch.block);
    return below_[side] / (heads_loop ? context_.analysis.frequency.runs[branch.block] : runs);
  }

 private:
  const RuleContext& context_;
  std::vector<double> below_;  // By block: the work of all that it dominates.
};

// Lanes that leave a loop, sit out a bounds check or wait for a leader are no divergence: nothing would fill them.
double divergent_work(const RuleContext& context, const SideWork& work, const Divergence& branch) {
  constexpr double kLeastShare = 0.5;
  constexpr double kLeastWorkOfSide = 12;
  const LoopForest& forest = context.program.forest;
  const std::uint32_t loop = forest.loop_of(branch.block);
  const bool leaves =
      loop != kNoIndex && !(forest.contains(loop, branch.target) && forest.contains(loop, branch.block + 1));
  if (branch.share < kLeastShare || leaves) return 0;
  if (std::min(std::popcount(branch.taken), std::popcount(branch.not_taken)) < 2) return 0;
  const double taken = work.of(branch, branch.target);
  const double not_taken = work.of(branch, branch.block + 1);
  return std::min(taken, not_taken) >= kLeastWorkOfSide ? branch.share * (taken + not_taken) / 2 : 0;
}

std::optional<Finding> find_divergence(const RuleContext& context) {
  const std::vector<Divergence>& branches = context.analysis.patterns.divergences;
  if (branches.empty()) return {};
  const SideWork work(context);
  const auto index_of = [&](const Divergence& branch) { return context.program.cfg.blocks()[branch.block].end - 1; };
  Sites sites(context);
  for (const Divergence& branch : branches) {
    if (const double slots = divergent_work(context, work, branch); slots > 0) sites.add(index_of(branch), slots);
  }
  std::optional<Finding> found = sites.finding();
  if (!found || context.analysis.only_types) return found;
  found->first_site_is_fixed = true;
  found->minor = sites.is_lost_in_the_rest();
  const Divergence& worst = *std::ranges::find(branches, found->sites.front(), index_of);
  found->figures.values.emplace_back("lanes_taken", std::popcount(worst.taken));
  found->figures.values.emplace_back("lanes_not_taken", std::popcount(worst.not_taken));
  if (!worst.measured) {
    note_assumed_block(context, *found, [&worst](const AccessPatterns& patterns) -> std::optional<std::int64_t> {
      const auto there = std::ranges::find(patterns.divergences, worst.block, &Divergence::block);
      return there == patterns.divergences.end()
                 ? 0
                 : std::min(std::popcount(there->taken), std::popcount(there->not_taken));
    });
  }
  if (worst.measured) found->figures.values.emplace_back("divergent_percent", std::llround(100 * worst.share));
  if (worst.on_data) {
    found->figures.values.emplace_back("depends_on_data", 1);
    found->advice = "Sort or bin the elements by the condition, so that the lanes of a warp agree.";
  }
  return found;
}

// The lanes are means if only a recording shows the branch, and otherwise those of the first warp that it parts.
std::string divergence_evidence(const Figures& f) {
  const bool alone = f["sites"] == 1;
  const std::string sides = fmt::format("{} lanes go one way and {} the other", f["lanes_taken"], f["lanes_not_taken"]);
  if (f.has("divergent_percent")) {
    return fmt::format("{}. {} was measured to diverge {}% of the time. {} {}.",
                       f.sites("divergent branch", "divergent branches"), alone ? "It" : "The most expensive",
                       f["divergent_percent"], f.has("depends_on_data") ? "On average, about" : "When it first does,",
                       sides);
  }
  const std::string first = fmt::format("{} when {} first diverges", sides, alone ? "it" : "the first one shown");
  return fmt::format("{}. {}, and each part waits while the other runs.{}",
                     f.sites("branch on the thread's index", "branches on the thread's index"),
                     with_assumed_block(f, first), other_blocks_sentence(f, "The smaller part's number of lanes is"));
}

constexpr auto kDivergenceFindings = std::to_array<FindingType>({
    {.id = "divergent-branch",
     .title = "Divergent branches",
     .advice =
         "If the elements can be renumbered, let whole warps take each side, as a branch on threadIdx.x / 32 does.",
     .rule = find_divergence,
     .evidence = divergence_evidence},
});

}  // namespace

std::span<const FindingType> divergence_findings() { return kDivergenceFindings; }

}  // namespace sassscope
