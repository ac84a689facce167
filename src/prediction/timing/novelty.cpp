#include "prediction/timing/novelty.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "prediction/timing/line_table.hpp"

namespace sassscope::prediction {
namespace {

class NoveltyMarker {
 public:
  explicit NoveltyMarker(const AccessShapes& shapes, unsigned table_bits = 16) : shapes_(shapes), lines_(table_bits) {}

  void mark(BlockTrace& block) {
    ++block_;
    add(block);
    mark_halo(block);
  }

  // As more of the last block. Its warps take turns from barrier to barrier, since one may store what another has read.
  void add(BlockTrace& block) {
    std::vector<std::size_t> next(block.warps.size());
    for (bool goes_on = true; std::exchange(goes_on, false);) {
      for (std::size_t warp = 0; warp < next.size(); ++warp) {
        std::vector<Event>& events = block.warps[warp].events;
        while (next[warp] < events.size()) {
          Event& event = events[next[warp]++];
          mark_event(event);
          goes_on = true;
          if (event.action == Action::Barrier) break;
        }
      }
    }
  }

  std::vector<Touched> touched = std::vector<Touched>(1);  // The first is for what never leaves L2.

 private:
  struct Seen {
    std::uint32_t block = 0;
    std::uint32_t words = 0;
    std::uint32_t written = 0;
  };

  void mark_event(Event& event) {
    const bool is_bulk = event.action >= Action::BulkLoad;
    if (!event.active || (!is_bulk && event.action != Action::Access) || event.address == 0) return;
    if (!is_bulk && shapes_.shapes[event.detail].space != MemorySpace::Global) return;
    Touched& own = touched_of(event);
    is_bulk ? mark_bulk(event, own) : mark_access(event, own);
  }

  Seen& seen_at(std::uint64_t line) {
    Seen& seen = lines_[line];
    if (seen.block != block_) seen = {block_};
    return seen;
  }

  Touched& touched_of(Event& event) {
    const std::uint32_t buffer = buffer_of(event.address);
    auto found = std::find_if(touched.begin() + 1, touched.end(),
                              [buffer](const Touched& each) { return each.buffer == buffer; });
    if (found == touched.end()) found = touched.size() > UINT8_MAX ? found - 1 : touched.insert(found, {buffer});
    event.buffer = static_cast<std::uint8_t>(found - touched.begin());
    return *found;
  }

  void mark_bulk(Event& event, Touched& own) {
    Seen& seen = seen_at(event.address / kLineBytes);
    const bool stores = event.action == Action::BulkStore;
    own.tile_bytes = event.detail;
    if (std::exchange(stores ? seen.written : seen.words, 1) != 0) return;
    event.new_sectors = 1;
    const double bytes = event.multicast ? event.detail / 2.0 : event.detail;
    (stores ? own.written : own.read) += bytes;
    (stores ? own.words_written : own.words_read) += bytes;
    own.pairs += bytes;
    own.lines += bytes;
    own.neighbors += bytes;
  }

  void mark_access(Event& event, Touched& own) {
    const bool writes = event.kind == RequestKind::Store || event.kind == RequestKind::Atomic;
    for (const LinePart& part : part_of(shapes_.lines, shapes_.shapes[event.detail].lines)) {
      const std::uint64_t line = event.address / kLineBytes + static_cast<std::uint64_t>(part.line);
      if (seen_at(line).words == 0 && seen_at(line ^ 1U).words != 0) own.neighbors += 2 * kLineBytes;
      Seen& seen = seen_at(line);
      for (std::uint32_t left = event.kind == RequestKind::Atomic ? sectors_of(part.covered.words) : 0; left != 0;
           left &= left - 1)
        own.updated.add(static_cast<std::int64_t>(4 * line) + std::countr_zero(left));
      const std::uint32_t before = writes ? seen.written : seen.words;
      if (seen.words == 0) own.lines += kLineBytes;
      if ((part.covered.words & ~before) == 0) continue;
      event.new_sectors += count_sectors(sectors_of(part.covered.words) & ~sectors_of(before));
      event.new_words += std::popcount(part.covered.words & ~before);
      for (const std::uint32_t half : {0xFFFFU, 0xFFFF0000U})
        own.pairs += (part.covered.words & half) != 0 && (seen.words & half) == 0 ? 2 * kSectorBytes : 0;
      seen.words |= part.covered.words;
      if (!writes) continue;
      seen.written |= part.covered.words;
      own.partial += kSectorBytes * (1.0 * count_partial_sectors(seen.written) - count_partial_sectors(before));
    }
    (writes ? own.written : own.read) += kSectorBytes * event.new_sectors;
    (writes ? own.words_written : own.words_read) += 4 * event.new_words;
  }

  // The halo is what the block reads in lines of which it uses one sector, and in loads beyond those that most of its
  // warps need.
  void mark_halo(BlockTrace& block) {
    std::vector<std::vector<std::vector<Event*>>> loads(touched.size());  // By buffer and warp.
    for (WarpTrace& warp : block.warps) {
      for (auto& of_buffer : loads) of_buffer.emplace_back();
      for (Event& event : warp.events) {
        if (event.action != Action::Access || event.kind != RequestKind::Load || event.new_sectors == 0) continue;
        for (const LinePart& part : part_of(shapes_.lines, shapes_.shapes[event.detail].lines)) {
          const Seen& seen = seen_at(event.address / kLineBytes + static_cast<std::uint64_t>(part.line));
          if (count_sectors(sectors_of(seen.words)) == 1 && event.halo_sectors < event.new_sectors)
            ++event.halo_sectors;
        }
        touched[event.buffer].halo += kSectorBytes * event.halo_sectors;
        if (event.halo_sectors != event.new_sectors) loads[event.buffer].back().push_back(&event);
      }
    }
    for (auto& warps : loads) {
      std::ranges::sort(warps, {}, &std::vector<Event*>::size);
      const std::size_t usual = std::max<std::size_t>(warps[warps.size() / 2].size(), 1);
      for (const std::vector<Event*>& own : warps) {
        for (Event* event : std::span(own).subspan(std::min(usual, own.size()))) {
          touched[event->buffer].halo += kSectorBytes * (event->new_sectors - event->halo_sectors);
          event->halo_sectors = event->new_sectors;
        }
      }
    }
  }

  const AccessShapes& shapes_;
  LineTable<Seen> lines_;
  std::uint32_t block_ = 1;
};

}  // namespace

std::vector<Touched> mark_novelty(std::span<BlockTrace> blocks, const AccessShapes& shapes) {
  NoveltyMarker marker(shapes);
  for (BlockTrace& block : blocks) marker.mark(block);
  return std::move(marker.touched);
}

std::vector<Neighborhood> trace_neighbors(Runner& runner, const GridSample& sample, std::uint64_t blocks,
                                          double capacity) {
  constexpr std::uint64_t kMostNeighborSteps = 2'000'000;
  constexpr double kMostSectors = 4e6;
  constexpr double kMostInstructions = 50'000;  // In a block.
  constexpr std::size_t kMostNewLines = 50'000;
  constexpr unsigned kTableBits = 19;
  if (sample.counts().total.executed > kMostInstructions * static_cast<double>(blocks)) return {};
  const Recorder& recorder = runner.recorder();
  NoveltyMarker apart(recorder.shapes);
  NoveltyMarker together(recorder.shapes, kTableBits);
  const std::uint64_t last_step = runner.steps() + kMostNeighborSteps;
  const std::size_t most_lines = recorder.shapes.lines.size() + kMostNewLines;
  double sectors = 0;
  double footprint = 0;
  for (std::uint64_t number = 0; number < blocks && footprint < capacity && sectors < kMostSectors &&
                                 runner.steps() < last_step && recorder.shapes.lines.size() < most_lines;
       ++number) {
    BlockTrace block = runner.trace(sample.block_at(number), nullptr, 1, kMostInstructions);
    sectors += recorder.counts.total.sectors;
    BlockTrace copy = block;
    apart.mark(block);
    together.add(copy);
    footprint = 0;
    for (const Touched& each : together.touched) footprint += each.lines;
  }
  std::vector<Neighborhood> found;
  for (std::size_t at = 1; at < apart.touched.size(); ++at) found.push_back({apart.touched[at], together.touched[at]});
  return found;
}

}  // namespace sassscope::prediction
