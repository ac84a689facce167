#include "analysis/findings/pattern_worth.hpp"

#include <algorithm>

#include "analysis/cost/request_cost.hpp"

namespace sassscope {
namespace {

constexpr double kMildWaste = 2.5;

bool has_launch(const RuleContext& context) {
  return context.analysis.launch.threads_given || context.analysis.frequency.measured;
}

bool is_wasteful_in_all(const RuleContext& context, const AccessPattern& access) {
  return context.time().least_waste(access.request.space) >= kLeastWaste;
}

// The same access, as another walk found it.
const AccessPattern& counterpart(const RuleContext& context, const AccessPattern& access, const AccessPatterns& other) {
  return other.accesses[static_cast<std::size_t>(&access - context.analysis.patterns.accesses.data())];
}

// The code seldom tells how wide a block of several rows is. A kernel that is fine with one of the usual widths was
// most likely written for that one.
bool holds_for_other_widths(const RuleContext& context, const AccessPattern& worst) {
  const std::optional<Dim3> guess = context.analysis.patterns.guessed_rows();
  if (!guess || worst.measured || context.analysis.patterns.width_is_in_code) return true;
  return std::ranges::none_of(std::array{8U, 16U, 32U, 1U}, [&](std::uint32_t width) {
    if (width == (*guess)[0] || (width == 1 && !context.time().path().adapts_to_block)) return false;
    const AccessPatterns& other = context.analysis.other_patterns.kept({.row = width});
    const AccessPattern& there = counterpart(context, worst, other);
    return there.is_counted() && there.count < kLeastWaste * there.ideal;
  });
}

// Without a launch, the first warp stands for all. But the upper levels of a tree, and a block's last steps, are its
// alone.
bool takes_share(const RuleContext& context, WastefulAccesses wasteful, double least) {
  const KernelTime& time = context.time();
  const auto share = [&](const auto& part_of_warps) {
    Demand saved;
    for (const AccessPattern* each : wasteful)
      saved.add(time.excess_of(*each), part_of_warps(*each) * time.runs(context.program.cfg.block_of(each->index)));
    return time.share_of(saved);
  };
  if (share([](const AccessPattern&) { return 1.0; }) < least) return false;
  const std::uint32_t warps = context.analysis.launch.threads.value_or(0) / kLanes;
  if (warps < 4 || has_launch(context) || context.analysis.launch.block) return true;
  const AccessPatterns& middle = context.analysis.other_patterns.kept({.warp = warps / 2});
  const auto part_of_warps_there = [&](const AccessPattern& each) {
    return counterpart(context, each, middle).status == AccessPattern::Status::NotReached ? 2.0 / warps : 1.0;
  };
  return share(part_of_warps_there) >= least;
}

// `least` is a share of the time that it must take in any case.
bool is_noticeable_waste(const RuleContext& context, WastefulAccesses wasteful, const AccessPattern& worst,
                         double least) {
  if (!context.time().path().passes(context.program.cfg.block_of(worst.index))) return false;
  if (context.time().is_plain()) {
    if (least == 0 && is_wasteful_in_all(context, worst)) return true;
    return takes_share(context, wasteful, std::max(least, kNoticeableShare));
  }
  // Padding is a small change, and a hot loop may well run longer than was guessed.
  const std::uint32_t hot = context.analysis.hot_loop;
  const bool pays_soon = worst.is_shared() && hot != kNoIndex &&
                         context.program.forest.contains(hot, context.program.cfg.block_of(worst.index));
  return takes_share(context, wasteful, std::max(least, pays_soon ? kNoticeableShare : kLargeShare));
}

// That is where a double has its sign and its exponent.
bool loads_upper_halves(const AccessPattern& access) {
  return access.request.kind == RequestKind::Load && access.request.bytes == 4 && access.stride &&
         access.stride->bytes == 8 && access.lowest % 8 == 4;
}

// One load of the last element of each long tile, such as its sum, wants nothing else of the sectors that it fetches.
bool picks_ends_of_tiles(const RuleContext& context, const AccessPattern& access) {
  constexpr std::int64_t kShortestTile = 256;
  const bool far_apart = access.stride && (access.stride->parameter || std::abs(access.stride->bytes) >= kShortestTile);
  return far_apart && access.request.kind == RequestKind::Load && access.request.bytes < kSectorBytes &&
         (access.lowest + access.request.bytes) % kShortestTile == 0 &&
         context.program.loop_at(access.index) == kNoIndex && !context.time().shares_sectors(access);
}

bool is_in_loop_of_barriers(const RuleContext& context, std::uint32_t index) {
  constexpr std::int64_t kMostInstructionsForBarrier = 48;
  const Program& program = context.program;
  const std::uint32_t loop = program.loop_at(index);
  if (loop == kNoIndex) return false;
  std::int64_t barriers = 0;
  for (const std::uint32_t block : program.forest.loops()[loop].blocks)
    barriers += std::ranges::count(program.instructions_of(block), Operation::Barrier, &Instruction::operation);
  return kMostInstructionsForBarrier * barriers >= context.analysis.loops[loop].instructions;
}

}  // namespace

const AccessPattern& most_wasteful(const RuleContext& context, WastefulAccesses wasteful,
                                   std::span<const std::uint32_t> sites) {
  const auto usual = std::ranges::find_if(
      sites, [&](std::uint32_t index) { return context.time().path().passes(context.program.cfg.block_of(index)); });
  return **std::ranges::find(wasteful, usual == sites.end() ? sites.front() : *usual, &AccessPattern::index);
}

bool is_worth_coalescing(const RuleContext& context, WastefulAccesses wasteful, const AccessPattern& worst,
                         double cost) {
  constexpr std::uint32_t kFewParameterBytes = 64;
  constexpr std::size_t kLongestStridedCopy = 64;  // Instructions.
  constexpr double kLeastCostInLongKernel = 0.03;
  const KernelTime& time = context.time();
  const bool has_few_parameters = parameter_bytes_of(context.analysis.launch) <= kFewParameterBytes;
  if (!has_launch(context) && picks_ends_of_tiles(context, worst)) return false;
  // A stride that is a parameter is there for every layout, and is mostly 1, unless the kernel has no other purpose.
  if (worst.waste() == 1) {
    const bool is_short = time.is_bare() || context.program.code.size() <= kLongestStridedCopy;
    return is_short && has_few_parameters && cost >= kNoticeableShare && holds_for_other_widths(context, worst);
  }
  // Among many parameters, the one that parts the lanes may as well be a window's step as a row's length.
  const bool is_guess = worst.status != AccessPattern::Status::Resolved && !worst.measured && !worst.stride;
  if (is_guess && !has_few_parameters) return false;
  // If only a large parameter makes all lanes load the same offset, this is a lookup by data, which has no layout to
  // fix.
  if (worst.at_least && worst.status != AccessPattern::Status::Resolved) return false;
  // With a launch, the counts are facts about a kernel in use.
  if (has_launch(context) && is_wasteful_in_all(context, worst)) return holds_for_other_widths(context, worst);
  if (cost < kLeastCostInLongKernel && !time.is_plain()) return false;
  double least = is_guess && !time.is_plain() ? 2 * kLargeShare : 0;
  if (worst.waste() < kMildWaste) {
    // Two accesses that fill their sectors between them move no more bytes to or from the memory than one would.
    if (worst.request.kind != RequestKind::Atomic && time.shares_sectors(worst)) return false;
    // A load of every other word may be the compiler's, of the half of an 8-byte element that is needed.
    if (!time.is_bare() && loads_upper_halves(worst)) return false;
    if (!time.is_bare()) least = std::max(least, kLargeShare);
  }
  return is_noticeable_waste(context, wasteful, worst, least) && holds_for_other_widths(context, worst);
}

bool is_worth_rearranging(const RuleContext& context, WastefulAccesses conflicting, const AccessPattern& worst,
                          double cost) {
  constexpr double kCostOfDominantConflicts = 0.75;
  if (has_launch(context) && is_wasteful_in_all(context, worst)) return holds_for_other_widths(context, worst);
  // Where conflicts are nearly all of a kernel's work, only its loads can hide them, and those may well hit in L2.
  if (cost >= kCostOfDominantConflicts && context.time().least_waste(MemorySpace::Shared) >= kMildWaste)
    return takes_share(context, conflicting, kNoticeableShare / 3) && holds_for_other_widths(context, worst);
  // A few accesses between two barriers wait for those, and a second wavefront adds little to that.
  const bool waits = worst.waste() < kMildWaste && is_in_loop_of_barriers(context, worst.index);
  return is_noticeable_waste(context, conflicting, worst, waits ? 2 * kNoticeableShare : 0) &&
         holds_for_other_widths(context, worst);
}

}  // namespace sassscope
