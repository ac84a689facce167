#include "analysis/cost/access_patterns.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "analysis/cost/access_counter.hpp"
#include "analysis/cost/request_cost.hpp"
#include "analysis/cost/wave_halves.hpp"
#include "analysis/values/warp_walk.hpp"
#include "model/launch.hpp"

namespace sassscope {
namespace {

// How closely a launch is followed depends on how much of it is known.
struct Effort {
  std::uint32_t blocks = 0;
  bool every_warp = false;
  WalkLimits limits;
};
constexpr Effort kWithoutLaunch = {1, false, {1, 8, 20'000}};
constexpr Effort kWithBlock = {1, true, {8, 32, 100'000}};
constexpr Effort kWithGrid = {256, true, {256, 256, 1'000'000}};

constexpr std::uint32_t kUsualThreads = 256;

bool is_special(const Value& value, Special which) {
  return value.op == Op::Special && value.number == static_cast<std::uint32_t>(which);
}

// Code that multiplies an index by a constant and adds threadIdx.x tells how wide its blocks are.
std::optional<std::uint32_t> width_in_code(const Values& values, std::span<const ValueId> slice, Special index) {
  for (const ValueId id : slice) {
    const Value& sum = values[id];
    if (sum.op != Op::Add) continue;
    for (const unsigned side : {0U, 1U}) {
      const Value& product = values[sum.operands[1 - side]];
      if (!is_special(values[sum.operands[side]], Special::ThreadX) || product.op != Op::Multiply) continue;
      const std::uint32_t width = values.constant_of(product.operands[1]).value_or(0);
      if (is_special(values[product.operands[0]], index) && std::has_single_bit(width) && width <= kLanes) return width;
    }
  }
  return std::nullopt;
}

// Cooperative groups number the threads as (z * blockDim.y + y) * blockDim.x + x, also in a block of one row.
bool has_y_only_in_rank(const Values& values, std::span<const ValueId> slice) {
  const auto scales_z = [&](const Value& value) {
    return value.op == Op::Multiply && (is_special(values[value.operands[0]], Special::ThreadZ) ||
                                        is_special(values[value.operands[1]], Special::ThreadZ));
  };
  bool has_rank = false;
  for (const ValueId id : slice) {
    const Value& user = values[id];
    for (unsigned at = 0; at < operand_count(user.op); ++at) {
      if (!is_special(values[user.operands[at]], Special::ThreadY)) continue;
      if (user.op != Op::Add || !scales_z(values[user.operands[1 - at]])) return false;
      has_rank = true;
    }
  }
  return has_rank;
}

void choose_block(const Values& values, std::span<const ValueId> slice, const KnownLaunch& launch,
                  const PatternVariant& variant, AccessPatterns& result) {
  const std::optional<std::uint32_t> stated = variant.threads ? variant.threads : launch.threads;
  std::optional<std::uint32_t> width = variant.row;
  result.uses_rows = std::ranges::any_of(slice, [&](ValueId id) { return is_special(values[id], Special::ThreadY); });
  const std::uint32_t threads = stated.value_or(kUsualThreads);
  result.block = launch.block.value_or(Dim3{threads, 1, 1});
  result.block_assumed = !launch.block && (result.uses_rows || !launch.threads_given);
  if (launch.block || !result.uses_rows) return;
  if (!width) width = width_in_code(values, slice, Special::BlockX);
  if (!width) width = width_in_code(values, slice, Special::ThreadY);
  if (!width && has_y_only_in_rank(values, slice)) width = threads;
  result.width_is_in_code = width.has_value();
  const std::uint32_t x = std::min(threads, width.value_or(kLanes));
  result.block = {x, stated ? threads / x : std::min(x, threads / x), 1};
}

// Steps of about the golden ratio visit every block once, and any first few are spread over the grid.
class BlockOrder {
 public:
  explicit BlockOrder(const Dim3& grid) : grid_(grid), count_(std::uint64_t{grid[0]} * grid[1] * grid[2]) {
    step_ = static_cast<std::uint64_t>(0.618034 * static_cast<double>(count_));
    while (std::gcd(step_, count_) != 1) ++step_;
    at_ = count_ / 2;
  }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  Dim3 next() {
    const std::uint64_t at = std::exchange(at_, (at_ + step_) % count_);
    return {static_cast<std::uint32_t>(at % grid_[0]), static_cast<std::uint32_t>(at / grid_[0] % grid_[1]),
            static_cast<std::uint32_t>(at / grid_[0] / grid_[1])};
  }

 private:
  Dim3 grid_;
  std::uint64_t count_;
  std::uint64_t step_ = 0;
  std::uint64_t at_ = 0;
};

}  // namespace

void AccessPattern::set_wave(const WaveRequest& whole) {
  wave = std::make_shared<WaveRequest>(whole);
  const unsigned first = static_cast<LaneMask>(whole.lanes) != 0 ? 0 : kLanes;
  lanes = static_cast<LaneMask>(whole.lanes >> first);
  std::copy_n(whole.addresses.begin() + first, kLanes, addresses.begin());
}

bool AccessPattern::is_split_by_destination() const {
  if (request.kind != RequestKind::Copy || is_shared() || !has_addresses()) return false;
  const RequestCost plain = request_cost({.space = request.space, .bytes = request.bytes}, addresses, lanes);
  return plain.count < count;
}

AccessTotals AccessPatterns::totals(MemorySpace space, const Cfg& cfg, const Frequency& frequency) const {
  AccessTotals sums;
  for (const AccessPattern& access : accesses) {
    const std::uint32_t in_block = cfg.block_of(access.index);
    if (access.request.space != space || !access.is_counted() || frequency.rare[in_block]) continue;
    const double ideal = frequency.runs[in_block] * access.request_share * access.ideal;
    const double waste = access.likely_waste();
    if (waste == 1 && access.count > access.ideal) continue;  // It may be wasteful or not.
    sums.count += ideal * waste;
    sums.ideal += ideal;
    sums.worst = std::max(sums.worst, waste);
  }
  return sums;
}

std::span<const AccessPattern> AccessPatterns::at(std::uint32_t index) const {
  return std::ranges::equal_range(accesses, index, {}, &AccessPattern::index);
}

namespace {

struct FollowedBlock {
  Dim3 size;
  Dim3 index;
  bool index_assumed = false;
  bool exchanged = false;
  std::optional<std::uint32_t> only_warp;
};

void follow_block(AccessCounter& counter, WaveHalves* halves, const FollowedBlock& block, Effort& effort) {
  const auto warps = static_cast<std::uint32_t>((volume(block.size) + kLanes - 1) / kLanes);
  const std::uint32_t parts = halves != nullptr ? halves->count() : 1;
  const auto walk = [&](std::uint32_t number) {
    for (std::uint32_t part = 0; part < parts && number + part < warps; ++part) {
      Warp warp = warp_of(block.size, number + part);
      if (block.exchanged) std::swap(warp.thread[0], warp.thread[1]);
      warp.block = block.index;
      warp.block_assumed = block.index_assumed;
      if (halves != nullptr) halves->start(part);
      counter.walk().run(warp, effort.limits, counter);
    }
    if (halves != nullptr) counter.count_wave();
  };
  if (block.only_warp) return walk(std::min(*block.only_warp, warps - 1) / parts * parts);
  for (std::uint32_t number = 0; number < (effort.every_warp ? warps : 1); number += parts) walk(number);
  // The first warp stands for the others, but for code that only they run.
  for (const std::uint32_t number : {(warps - 1) / parts * parts, 4U, parts}) {
    const std::size_t unreached = counter.unreached();
    if (effort.every_warp || unreached == 0 || number == 0 || number >= warps) continue;
    counter.settle();
    walk(number);
    if (counter.unreached() == unreached) break;
  }
}

// It makes the counter if there is none, and sets the `constants` that the counter refers to.
AccessPatterns follow_launch(const Program& program, const KnownLaunch& launch, PatternVariant variant,
                             WaveHalves* halves, LaneValues::Constants& constants,
                             std::unique_ptr<AccessCounter>& kept) {
  const bool exchanged = variant.exchanged;
  AccessPatterns result;
  if (program.code.empty()) return result;
  constants = [&](std::uint32_t bank, std::uint32_t offset) {
    const std::optional<LaunchWord> own = halves != nullptr ? halves->constant(bank, offset) : std::nullopt;
    const Dim3& block = result.block;
    return own ? *own : launch.constant(exchanged ? Dim3{block[1], block[0], block[2]} : block, bank, offset);
  };
  if (!kept) kept = std::make_unique<AccessCounter>(program, constants, halves);
  AccessCounter& counter = *kept;
  counter.start();
  choose_block(program.values, counter.walk().slice(), launch, variant, result);
  // AMD's compiler moves private arrays to LDS and indexes them by all three axes, however many the kernel has.
  const auto is_depth = [&](ValueId id) { return is_special(program.values[id], Special::ThreadZ); };
  if (halves != nullptr && !launch.block && std::ranges::any_of(counter.walk().slice(), is_depth) &&
      !reads_rows(program, counter.global_addresses())) {
    result.block = {variant.threads.value_or(launch.threads.value_or(kUsualThreads)), 1, 1};
  }
  Effort effort = launch.block || launch.threads_given ? kWithBlock : kWithoutLaunch;
  if (launch.grid) effort = kWithGrid;
  const std::int64_t budget = effort.limits.work;
  BlockOrder order(launch.grid.value_or(Dim3{3, 3, 3}));
  for (std::uint64_t done = 0; done < std::min<std::uint64_t>(effort.blocks, order.count()); ++done) {
    // A block is begun only if it can be finished.
    if (done != 0 && effort.limits.work * static_cast<std::int64_t>(done) < 2 * (budget - effort.limits.work)) break;
    follow_block(counter, halves, {result.block, order.next(), !launch.grid, exchanged, variant.warp}, effort);
  }
  result.bounded = effort.limits.work <= 0;
  counter.finish(launch.parameters, result);
  return result;
}

}  // namespace

PatternFinder::PatternFinder(const Program& program, const KnownLaunch& launch) : program_(program), launch_(launch) {}

PatternFinder::~PatternFinder() = default;

const AccessPatterns& PatternFinder::kept(PatternVariant variant) {
  const auto known = std::ranges::find(kept_, variant, &std::pair<PatternVariant, AccessPatterns>::first);
  return known != kept_.end() ? known->second : kept_.emplace_front(variant, find(variant)).second;
}

AccessPatterns PatternFinder::find(PatternVariant variant) {
  if (!launch_.by_lane) return follow_launch(program_, launch_, variant, nullptr, constants_, counter_);
  const LaneProgram& lanes = *launch_.by_lane;
  WaveHalves halves(lanes);
  const auto follow = [&] {
    std::unique_ptr<AccessCounter> counter;  // What it has to work out depends on the halves' state.
    return follow_launch(lanes.program, launch_, variant, &halves, constants_, counter);
  };
  AccessPatterns result = follow();
  while (halves.take_disagreements()) result = follow();
  for (AccessPattern& access : result.accesses) access.index = lanes.source->origins[access.index];
  // The two sides of an `if` are separate branches there, and neither half of a wave sees the other's side.
  result.divergences.clear();
  result.wave_size = lanes.source->wave.lanes;
  return result;
}

}  // namespace sassscope
