#include "prediction/timing/traffic.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "prediction/timing/curve.hpp"
#include "prediction/timing/fitted.hpp"
#include "prediction/timing/novelty.hpp"

namespace sassscope::prediction {
namespace {

constexpr double kDenseShare = 0.9;
constexpr double kLeastHaloShare = 0.025;  // Less is an error of the sample.
constexpr double kRefetchedShare = 1.2;
constexpr std::uint32_t kUsualTileBytes = 8192;

bool is_tile(const Event& event) {
  return event.action >= Action::BulkLoad && buffer_of(event.address) >= kFirstTileBuffer;
}

// A tensor map hides the size of a tile. The loads that signal an mbarrier share the bytes that are announced there,
// and stores share those that the block wrote to shared memory, or else loaded.
void size_tiles(BlockTrace& block, Recorder& recorder) {
  const AccessShapes& shapes = recorder.shapes;
  struct Announced {
    double bytes = 0;
    double times = 0;
    double tiles = 0;
  };
  std::map<std::uint32_t, Announced> barriers;
  double written = 0;
  double loaded = 0;
  double stores = 0;
  for_each_event(block, [&](const Event& event) {
    if (event.action == Action::Arrive && event.detail != 0) {
      barriers[event.place].bytes += event.detail;
      ++barriers[event.place].times;
      loaded += event.detail;
    }
    if (event.action == Action::BulkLoad && is_tile(event)) ++barriers[event.place].tiles;
    if (event.action == Action::BulkLoad && !is_tile(event)) barriers[event.place].bytes -= event.detail;
    if (event.action == Action::BulkStore && is_tile(event)) ++stores;
    if (event.action == Action::Access && event.writes_shared)
      written += kWavefrontBytes * shapes.shapes[event.detail].wavefronts.ideal;
  });
  for_each_event(block, [&](Event& event) {
    if (!is_tile(event)) return;
    double bytes = (written != 0 ? written : loaded) / std::max(stores, 1.0);
    if (const Announced& at = barriers[event.place]; event.action == Action::BulkLoad) {
      bytes = at.times == 0 ? 0 : at.bytes / at.times / std::max(1.0, std::round(at.tiles / at.times));
    }
    event.detail = bytes >= 1 ? static_cast<std::uint32_t>(std::ceil(bytes)) : kUsualTileBytes;
    recorder.assume(Assumption::Kind::TensorMap, event.index, event.detail);
  });
}

double range_of(const Extents& extents, const Touched& touched) {
  const auto extent = std::ranges::find(extents.all, touched.buffer, &Extent::buffer);
  if (extent == extents.all.end()) return HUGE_VAL;
  if (!extent->of_tiles) {
    const Extent::Axis& bytes = extent->axes[0];
    const std::int64_t sectors = bytes.high / kSectorBytes - bytes.low / kSectorBytes + 1;
    return static_cast<double>(sectors * kSectorBytes);
  }
  double bytes = touched.tile_bytes;
  for (const Extent::Axis& axis : extent->axes) {
    const std::int64_t tiles = axis.step == 0 ? 1 : (axis.high - axis.low) / axis.step + 1;
    bytes *= static_cast<double>(tiles);
  }
  return bytes;
}

// What some of the blocks touch of it. Blocks that each take a few columns of a matrix span all of it, but they cover
// only as much as their starts do.
double range_of(const Extents& some, const Extents& all, const Touched& touched) {
  const double range = range_of(some, touched);
  const auto part = std::ranges::find(some.all, touched.buffer, &Extent::buffer);
  const auto whole = std::ranges::find(all.all, touched.buffer, &Extent::buffer);
  if (part == some.all.end() || whole == all.all.end() || whole->of_tiles) return range;
  const auto spread = [](const Extent& each) {
    return static_cast<double>(each.axes[1].high - each.axes[1].low + kSectorBytes);
  };
  return std::min(range, range_of(all, touched) * spread(*part) / spread(*whole));
}

// What is left of it if neighboring blocks touch only once what they have in common.
Touched with_neighbors(Touched touched, std::span<const Neighborhood> neighbors) {
  for (const auto& [apart, together] : neighbors) {
    if (apart.buffer != touched.buffer) continue;
    for (const auto bytes : {&Touched::read, &Touched::written, &Touched::pairs, &Touched::lines})
      touched.*bytes *= apart.*bytes == 0 ? 1 : std::min(1.0, together.*bytes / apart.*bytes);
  }
  return touched;
}

// A block's halo is the middle of another's tile, and that one fetches it.
void share_halo(const Touched& each, double misses, BufferTraffic& own) {
  if (const double fetched = own.read_share * each.read; each.halo != 0 && each.halo < each.read) {
    own.read_share = std::min(misses, fetched / (each.read - each.halo));
    const double left = (fetched - own.read_share * (each.read - each.halo)) / each.halo;
    own.halo_share = left < kLeastHaloShare ? 0 : left;
  } else {
    own.halo_share = own.read_share;
  }
}

Extents extents_of_first(GridSample& sample, std::uint64_t count, std::uint64_t blocks) {
  if (count >= blocks) return sample.counts().extents;
  Extents extents = sample.counts_of({0, 0, 0}).extents;
  for (const Dim3& corner : sample.corners_of_first(count)) extents.include(sample.counts_of(corner).extents);
  return extents;
}

// Atomics and stores contend only with those of the blocks that run at the same time, which are `share` of all.
void spread_updates(const Touched& each, const Extents& some, const Extents& all, double share, BufferTraffic& own) {
  std::int64_t step = each.updated.step;
  if (const auto extent = std::ranges::find(all.all, each.buffer, &Extent::buffer);
      extent != all.all.end() && each.updated.low <= each.updated.high && extent->axes[1].step != 0)
    step = std::gcd(step, std::max<std::int64_t>(extent->axes[1].step / kSectorBytes, 1));
  const double apart = std::max(1.0, static_cast<double>(step));
  own.sectors = std::max(1.0, std::min(std::ceil(range_of(some, each) / kSectorBytes / apart),
                                       share * std::max(each.read, each.written) / kSectorBytes));
  own.slices = std::max(1.0, own.sectors * std::min(1.0, apart / kSliceSectors));
}

// L2 fetches a sector that is written in part, which costs the more the fewer of its neighbors are. Where other blocks
// write the rest, that happens only to the share that is `left_partial`.
double cost_of_fills(const Touched& each, double range, double writers, double left_partial) {
  const double partial = each.partial / each.written;
  if (each.words_written < kDenseShare * range)
    return partial * std::lerp(kFillSectors, kPartialCost, partial) * writers;
  return std::min(partial, each.lines / each.written / 4) * kFillSectors * left_partial;
}

// The blocks that run while L2 fills once, from the first on, and where they reach.
struct Window {
  double share = 1;  // Of the launch.
  Extents extents;
};

Window first_window(std::span<const Touched> touched, GridSample& sample, std::uint64_t blocks,
                    std::uint64_t resident_blocks, double capacity) {
  Window window;
  for (std::uint64_t count = resident_blocks; count < blocks; count *= 2) {
    window.extents = extents_of_first(sample, count, blocks);
    window.share = static_cast<double>(count) / static_cast<double>(blocks);
    double footprint = 0;
    for (const Touched& each : touched)
      footprint += std::min(range_of(window.extents, sample.counts().extents, each), each.lines * window.share);
    if (footprint >= capacity) return window;
    while (footprint * 4 < capacity && count * 4 < blocks) {
      count *= 2;
      footprint *= 2;
    }
  }
  return {1, sample.counts().extents};
}

}  // namespace

Traffic plan_traffic(std::span<BlockTrace> traces, Runner& runner, GridSample& sample, std::uint64_t blocks,
                     std::uint64_t resident_blocks, const MachineModel& machine) {
  Recorder& recorder = runner.recorder();
  double traced = 0;
  for (BlockTrace& block : traces) {
    size_tiles(block, recorder);
    for (const WarpTrace& warp : block.warps) traced += warp.instructions;
  }
  std::vector<Touched> touched = mark_novelty(traces, recorder.shapes);
  const Extents& extents = sample.counts().extents;
  double footprint = 0;
  double written = 0;
  for (Touched& each : touched) {
    for (double* bytes : {&each.read, &each.written, &each.words_read, &each.words_written, &each.partial, &each.pairs,
                          &each.lines, &each.neighbors, &each.halo})
      *bytes *= sample.counts().total.executed / traced;
    // L2 has two halves, and what the SMs of both read is kept in both.
    const double own = std::min(range_of(extents, each), each.lines);
    footprint += own * (1 + kSecondCopy * (1 - own / std::max({each.read, own, 1.0})));
    written += std::min(range_of(extents, each), each.written);
  }
  const MachineModel::L2& l2 = machine.l2;
  // Blocks that come to other SMs in each launch leave copies behind.
  const double felt =
      footprint * (blocks <= resident_blocks && blocks % machine.sm_count == 0 ? kStableShare : kMovingShare);
  const double slowed = 1 - std::lerp(value_at(l2.read_hit_rate, felt), value_at(l2.copy_hit_rate, felt),
                                      std::min(1.0, 2 * written / std::max(footprint, 1.0)));
  // Those rates come from times, in which a hit in the far half of L2 looks like part of a miss.
  const double misses = std::clamp((slowed - kFewestMisses) / (kMostMisses - kFewestMisses), 0.0, 1.0);
  const Window window = misses == 0
                            ? Window{1, extents}
                            : first_window(touched, sample, blocks, resident_blocks, static_cast<double>(l2.bytes) / 2);
  std::optional<std::vector<Neighborhood>> neighbors;
  Traffic traffic;
  traffic.far_share = std::clamp(4 * footprint / static_cast<double>(l2.bytes) - 1, 0.0, 1.0);
  const double wave_share = std::min(1.0, static_cast<double>(resident_blocks) / static_cast<double>(blocks));
  const Extents wave = extents_of_first(sample, resident_blocks, blocks);
  const auto updating =
      std::min(blocks, static_cast<std::uint64_t>(kUpdatingShare * static_cast<double>(resident_blocks)));
  const Extents updated = extents_of_first(sample, updating, blocks);
  // A line that neighbors complete may be written back before they do.
  const double left_partial =
      std::min(kMostLeftPartial, wave_share * footprint / (kDirtyShare * kL2Share * static_cast<double>(l2.bytes)));
  double all_moved = 0;
  for (const Touched& each : touched) {
    const double range = range_of(extents, each);
    double swept = std::max(range, std::min(range_of(window.extents, extents, each), range) / window.share);
    // Blocks that stay and take tile after tile are taken to share as a square of tiles would.
    if (blocks <= resident_blocks && 8 * range > static_cast<double>(l2.bytes))
      swept = std::max(swept, each.read / std::sqrt(static_cast<double>(blocks)));
    const double most = std::max(each.read, each.written);
    const auto is_sparse = [range](const Touched& some) {
      return std::max(some.read, some.written) < kDenseShare * std::min(range, some.lines);
    };
    // The range tells little where blocks interleave, so what they have in common is then traced.
    Touched wide = each;
    if (misses != 0 && blocks > resident_blocks && most != 0 &&
        (is_sparse(each) || std::min(swept, most) > kRefetchedShare * range)) {
      if (!neighbors)
        neighbors = trace_neighbors(runner, sample, blocks, static_cast<double>(l2.bytes) * kNeighborsShare);
      wide = with_neighbors(each, *neighbors);
      swept = std::min(swept, std::max(wide.read, wide.written));
    }
    const auto share_of = [&](double bytes) { return bytes == 0 ? 0 : misses * std::min(1.0, swept / bytes); };
    BufferTraffic& own = traffic.buffers.emplace_back();
    own = {share_of(each.read), share_of(each.written), share_of(each.words_read), share_of(each.words_written)};
    own.again_share = share_of(most);
    share_halo(each, misses, own);
    spread_updates(each, updated, extents, static_cast<double>(updating) / static_cast<double>(blocks), own);
    own.reuse = std::max(1.0, each.read / range);
    const double readers = std::max(1.0, each.read * wave_share / range_of(wave, extents, each));
    const double fetched = share_of(each.read);
    own.following_share =
        (kFollowerShare + kLockstepShare * wave_share) * std::min(fetched * (readers - 1), misses - fetched);
    if (most != 0 && is_sparse(wide)) {
      const double bytes = std::max(wide.read, wide.written);
      const double run = kLineBytes * bytes / wide.lines;
      const bool is_scattered = wide.lines < kDenseShare * range;
      own.read_slowdown = is_scattered ? machine.dram.read_bandwidth / value_at(machine.dram.read_by_run_bytes, run)
                                       : std::min(wide.pairs, range) / bytes;
      own.write_slowdown = machine.dram.write_bandwidth / value_at(machine.dram.write_by_run_bytes, run) *
                           (is_scattered ? 1 : kNeighborsCost);
    } else if (each.lines != 0) {
      const double alone = 1 - each.neighbors / each.lines;
      own.read_slowdown += kLoneReadCost * alone;
      own.write_slowdown += kLoneWriteCost * alone;
    }
    if (each.read == 0 && own.write_share != 0)
      own.write_slowdown += cost_of_fills(each, range, misses / own.write_share, left_partial);
    traffic.written_share += own.write_share * each.written;
    all_moved += own.write_share * each.written + share_of(each.read) * each.read;
  }
  traffic.written_share /= std::max(all_moved, 1.0);
  return traffic;
}

}  // namespace sassscope::prediction
