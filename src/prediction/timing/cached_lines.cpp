#include "prediction/timing/cached_lines.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "prediction/timing/fitted.hpp"

namespace sassscope::prediction {
namespace {

constexpr unsigned kFirstHalf = 0b0011;
constexpr unsigned kSecondHalf = 0b1100;

unsigned halves_of(unsigned sectors) {
  return ((sectors & kFirstHalf) != 0 ? kFirstHalf : 0) | ((sectors & kSecondHalf) != 0 ? kSecondHalf : 0);
}

// From -1 to 1.
double luck_of(std::uint64_t number) { return scramble(static_cast<std::uint32_t>(number)) * 0x1p-31 - 1; }

}  // namespace

CachedLines::CachedLines(const AccessShapes& shapes, double l1_bytes, double l2_bytes)
    : shapes_(shapes),
      l1_lines_(static_cast<float>(kL1Share * l1_bytes / kLineBytes)),
      l2_lines_(static_cast<float>(kL2Share * l2_bytes / kLineBytes)) {}

void CachedLines::set_arrival(double time) {
  for (Line* line : missed_) line->arrives = time;
  missed_.clear();
}

void CachedLines::set_departure(double time) {
  for (Line* line : missed_) line->departs = time;
  missed_.clear();
}

// L2 fetches at least half a line. DRAM is fastest when it is asked for neighboring halves at about the same time.
void CachedLines::read(double now, std::uint64_t number, unsigned missing, const IssueCost& cost, Line& line,
                       Demand& demand) {
  constexpr std::uint64_t kPageLines = 4;
  ++demand.lines;
  demand.sectors += count_sectors(missing);
  missed_.push_back(&line);
  const double fresh = count_sectors(missing & ~line.touched);
  demand.untouched += fresh;
  demand.prefetched += count_sectors(missing & ~line.touched & line.in_l2);
  if ((missing & ~line.in_l2) == 0) return;
  const unsigned fetched = cost.fetches_lines ? kFirstHalf | kSecondHalf : halves_of(missing & ~line.in_l2);
  line.in_l2 |= fetched;
  const double again = count_sectors(fetched & halves_of(line.touched));
  demand.forgotten += again;
  const std::uint64_t page = number / kPageLines;
  if (now > std::exchange(pages_closing_[page], now + kOpenCycles)) demand.opening += fresh;
  const double since_refresh = std::fmod(now + scramble(static_cast<std::uint32_t>(page)), kRefreshPeriod);
  demand.refresh = std::max(demand.refresh, kRefreshCycles - since_refresh);
  const bool follows = now < std::exchange(line.closes, now + kOpenCycles);
  if (count_sectors(fetched) == 4) return;
  demand.halves += follows ? -fresh : fresh;
  // A half that comes late shows that the first one came alone too.
  if (!follows && line.touched != 0) demand.wasted += kLateHalfCost * (again != 0 ? 2 : 4);
}

// A store goes with an earlier one to the same line if that is still among the few that wait in L1. A short burst of
// one warp arrives there in one piece. Otherwise L1 takes requests from the schedulers in turns.
bool CachedLines::can_join(double now, const Line& line, double lines, const IssueCost& cost, Issuer issuer) const {
  if (line.unsent.words == 0) return false;
  const double room = kJoinLines * (1 + kJoinSpread * luck_of(line.store_age));
  if (cost.continues_burst && line.writer == issuer.warp && cost.burst_stores * lines < kBurstShare * room) return true;
  const double between = std::max<double>(store_clock_ - line.store_age, (1 + kRivalShare * issuer.rivals) * lines);
  return now < line.departs + kJoinCycles && between < room;
}

void CachedLines::write(Coverage part, bool joins, Line& line, Demand& demand) {
  if (!joins) {
    // L2 has to fetch the rest of a partial sector that it writes back.
    if (line.written.is_partial())
      demand.wasted += kFillSectors * std::min(1.0, (l2_clock_ - line.written_age) / (kDirtyShare * l2_lines_));
    line.unsent = {};
    line.store_age = ++store_clock_;
    ++demand.lines;
    missed_.push_back(&line);
  }
  const Coverage before = std::exchange(line.unsent, line.unsent + part);
  demand.sectors += count_sectors(sectors_of(part.words) & ~sectors_of(before.words));
  demand.partial_lines += (line.unsent.is_partial() ? 1 : 0) - (before.is_partial() ? 1 : 0);
  line.written = line.written + part;
  line.written_age = l2_clock_;
  line.in_l2 |= sectors_of(part.words);
}

// Gives the sectors that L1 still has of it.
unsigned CachedLines::keep_in_l1(Line& line, double luck, bool allocates) {
  if (line.touched == 0 || l1_clock_ - line.l1_age >= l1_lines_ * (1 + kL1Spread * luck)) {
    line.in_l1 = 0;
    if (allocates) ++l1_clock_;
  }
  if (allocates) line.l1_age = l1_clock_;
  return line.in_l1;
}

Demand CachedLines::look_up(double now, const Event& event, const IssueCost& cost, Issuer issuer) {
  const AccessShape& shape = shapes_.shapes[event.detail];
  const std::uint64_t frame = shape.space == MemorySpace::Local ? std::uint64_t{issuer.warp} << 24U : 0;
  const bool reads = event.kind == RequestKind::Load || event.kind == RequestKind::Copy;
  const bool allocates = !cost.bypasses_l1 && event.kind != RequestKind::Atomic;
  Demand demand;
  missed_.clear();
  for (const auto& [offset, part] : part_of(shapes_.lines, shape.lines)) {
    const unsigned wanted = sectors_of(part.words);
    const std::uint64_t number = event.address / kLineBytes + frame + static_cast<std::uint64_t>(offset);
    Line& line = lines_[number];
    // Some sets of a cache are fuller than others, so some lines stay longer.
    const double luck = luck_of(number / 4);
    const unsigned held = keep_in_l1(line, luck, allocates);
    const unsigned missing = allocates && reads ? wanted & ~held : wanted;
    // A sector that is written in part cannot be read from L1.
    if (allocates) line.in_l1 |= reads ? wanted : wanted & ~sectors_of(~part.words);
    if (reads) line.unsent = {};
    if (reads && now < line.dirty_until) ++demand.flushed;
    const bool stores = event.kind == RequestKind::Store;
    line.dirty_until = stores && part.words != UINT32_MAX ? now + kDirtyCycles : 0;
    if (missing != wanted) demand.pending = std::max(demand.pending, line.arrives);
    if (missing == 0) continue;
    const float l2_life = l2_lines_ * static_cast<float>(1 + kL2Spread * luck);
    if (line.touched == 0 || l2_clock_ - line.l2_age > l2_life) {
      ++demand.fresh_lines;
      line.in_l2 = 0;
    }
    if (reads) {
      read(now, number, missing, cost, line, demand);
    } else {
      if (l2_clock_ - line.written_age > l2_life) demand.forgotten += count_sectors(wanted & line.touched);
      const double places = (shape.lines.end - shape.lines.begin) * (part.splits_words() ? kNarrowPlaces : 1);
      write(part, stores && can_join(now, line, places, cost, issuer), line, demand);
      line.writer = issuer.warp;
    }
    line.touched |= wanted;
    line.l2_age = l2_clock_;
  }
  return demand;
}

}  // namespace sassscope::prediction
