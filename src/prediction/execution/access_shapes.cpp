#include "prediction/execution/access_shapes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sassscope::prediction {
namespace {

constexpr std::uint32_t kPassingShape = 1;
constexpr std::size_t kMostKnownShapes = 20'000;

// Requests that differ by a multiple of this have the same shape.
std::uint32_t period_of(const LaneRequest& request) {
  if (request.space == MemorySpace::Local) return 4;
  return request.space == MemorySpace::Shared ? std::max<std::uint32_t>(request.requests.slots[0].bytes, 4)
                                              : kLineBytes;
}

void add_words(std::vector<LinePart>& lines, std::size_t first, std::int32_t line, Coverage part) {
  const auto found = std::find_if(lines.rbegin(), lines.rend() - static_cast<std::ptrdiff_t>(first),
                                  [line](const LinePart& each) { return each.line == line; });
  if (found == lines.rend() - static_cast<std::ptrdiff_t>(first)) {
    lines.push_back({line, part});
  } else {
    found->covered = found->covered + part;
  }
}

// L1's hash spreads lines evenly that differ in as few bits as their number allows.
bool are_uneven(std::span<const LinePart> lines) {
  if (lines.size() <= 2) return false;
  const std::int32_t lowest = std::ranges::min(lines, {}, &LinePart::line).line;
  std::uint32_t bits = 0;
  for (const LinePart& part : lines) bits |= static_cast<std::uint32_t>(part.line - lowest);
  return std::popcount(bits) > static_cast<int>(std::bit_width(lines.size() - 1));
}

std::uint8_t count_updates(const Request& own, const LaneRequest& request) {
  std::uint32_t updates = 0;
  for (LaneMask left = request.active; left != 0;) {
    LaneMask turn = 0;
    for (LaneMask rest = left; rest != 0;) {
      const int lane = std::countr_zero(rest);
      turn |= kLaneBits[lane];
      for (unsigned other = 0; other < kLanes; ++other)
        rest &= request.addresses[other] == request.addresses[lane] ? ~kLaneBits[other] : kAllLanes;
    }
    updates += request_cost(own, request.addresses, turn).count;
    left &= ~turn;
  }
  return static_cast<std::uint8_t>(updates);
}

}  // namespace

std::uint32_t AccessShapes::of(std::uint32_t site, const LaneRequest& request, bool lasting) {
  if (request.active == 0) return kNoLanes;
  const bool copies = request.requests.count == 2;
  const auto first = static_cast<unsigned>(std::countr_zero(request.reading != 0 ? request.reading : request.active));
  const std::uint32_t base = request.addresses[first] & ~(period_of(request) - 1);
  const Request& own = request.requests.slots[0];
  std::array<std::uint32_t, 4 + 2 * kLanes>
      words;  // NOLINT(cppcoreguidelines-pro-type-member-init): set as far as read.
  words[0] = request.active;
  words[1] = request.reading;
  words[2] = static_cast<std::uint32_t>(request.space) | own.bytes << 8U | own.lanes << 16U;
  words[3] = static_cast<std::uint32_t>(own.kind) | static_cast<std::uint32_t>(own.form) << 8U |
             (request.one_per_bank ? 1U << 16U : 0);
  const auto take = [&words](std::size_t at, const LaneWords& addresses, std::uint32_t from, LaneMask lanes) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      words[at + lane] = (addresses[lane] - from) & ((lanes & kLaneBits[lane]) != 0 ? UINT32_MAX : 0);
  };
  take(4, request.addresses, base, request.reading);
  if (copies) take(4 + kLanes, request.destinations, request.destinations[first] & ~(kLineBytes - 1), request.active);
  const std::string_view key(reinterpret_cast<const char*>(words.data()), 4 * (4 + (copies ? 2 : 1) * kLanes));
  Known& last = last_[site];
  if (last.shape > kPassingShape && last.key == key) return last.shape;
  last.key = key;
  if (const auto found = known_.find(last.key); found != known_.end()) return last.shape = found->second;
  const AccessShape shape = work_out(request, base);
  if (!lasting && known_.size() >= kMostKnownShapes) {
    lines.resize(shape.lines.begin);
    shapes[kPassingShape] = shape;
    return last.shape = kPassingShape;
  }
  last.shape = static_cast<std::uint32_t>(shapes.size());
  shapes.push_back(shape);
  if (known_.size() < kMostKnownShapes) known_.emplace(last.key, last.shape);
  return last.shape;
}

AccessShape AccessShapes::work_out(const LaneRequest& request, std::uint32_t base) {
  Request own = request.requests.slots[0];
  own.space = request.space;
  AccessShape shape{.space = request.space};
  if (request.requests.count == 2) {
    shape.sectors = copy_cost(own, request.addresses, request.destinations, request.active, request.reading);
    shape.wavefronts =
        copy_cost(request.requests.slots[1], request.addresses, request.destinations, request.active, request.reading);
  } else {
    (own.space == MemorySpace::Shared ? shape.wavefronts : shape.sectors) =
        request_cost(own, request.addresses, request.active);
  }
  if (request.one_per_bank) shape.wavefronts = {2, 2};
  const std::size_t first = lines.size();
  const std::uint32_t words = std::max(own.bytes / 4U, 1U);
  for (LaneMask left = request.reading; left != 0; left &= left - 1) {
    const auto lane = static_cast<unsigned>(std::countr_zero(left));
    const auto offset = static_cast<std::int32_t>(request.addresses[lane] - base);
    shape.lowest = std::min(shape.lowest, offset);
    shape.highest = std::max(shape.highest, offset + (own.bytes - 1));
    if (own.space == MemorySpace::Global) {
      add_words(lines, first, offset >> 7, {((1U << words) - 1) << (offset >> 2 & 31), own.bytes});
    } else if (own.space == MemorySpace::Local) {
      // Each word of the frames makes a line.
      for (std::uint32_t word = 0; word < words; ++word)
        add_words(lines, first, offset / 4 + static_cast<std::int32_t>(word), {kLaneBits[lane], 4});
    }
  }
  shape.lines = {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(lines.size())};
  if (own.space == MemorySpace::Local) {
    shape.bank_passes = static_cast<std::uint8_t>(words);
  } else if (own.space == MemorySpace::Global) {
    const Request banked{.space = MemorySpace::Shared, .kind = RequestKind::Load, .bytes = own.bytes};
    shape.bank_passes =
        static_cast<std::uint8_t>(std::max(words, request_cost(banked, request.addresses, request.reading).count));
    shape.has_uneven_lines = are_uneven(part_of(lines, shape.lines));
    if (own.kind == RequestKind::Atomic) shape.updates = count_updates(own, request);
  }
  return shape;
}

}  // namespace sassscope::prediction
