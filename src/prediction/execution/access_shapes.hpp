// What warps' requests cost, and which lines they touch. A kernel's requests have few distinct shapes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/cost/request_cost.hpp"
#include "prediction/execution/script.hpp"

namespace sassscope::prediction {

inline constexpr std::uint32_t kLineBytes = 128;

// A bit for each sector of a line that has one of these words.
inline std::uint32_t sectors_of(std::uint32_t words) {
  std::uint32_t sectors = 0;
  for (unsigned sector = 0; sector < 4; ++sector) sectors |= (words >> (8 * sector) & 0xFFU) != 0 ? 1U << sector : 0;
  return sectors;
}

inline unsigned count_sectors(std::uint32_t sectors) { return 0x4332322132212110U >> (4 * sectors) & 7U; }

inline unsigned count_partial_sectors(std::uint32_t words) {
  return count_sectors(sectors_of(words) & sectors_of(~words));
}

// What some accesses cover of a line.
struct Coverage {
  std::uint32_t words = 0;  // A bit for each.
  std::uint32_t bytes = 0;  // One that two of them touch counts twice.

  [[nodiscard]] bool splits_words() const { return bytes < 4U * static_cast<unsigned>(std::popcount(words)); }
  [[nodiscard]] bool is_partial() const { return count_partial_sectors(words) != 0 || splits_words(); }
  friend Coverage operator+(Coverage a, Coverage b) {
    return {a.words | b.words, std::min(a.bytes + b.bytes, kLineBytes)};
  }
};

struct LinePart {
  std::int32_t line = 0;  // From that of the first active lane.
  Coverage covered;
};

struct AccessShape {
  MemorySpace space = MemorySpace::None;  // None if no lane is active.
  RequestCost sectors;
  RequestCost wavefronts;
  Range lines;              // Into `AccessShapes::lines`.
  std::int32_t lowest = 0;  // Its first and last byte, from the start of the first active lane's line.
  std::int32_t highest = 0;
  std::uint8_t bank_passes = 0;   // The wavefronts in which L1's banks serve a global or local request.
  std::uint8_t updates = 0;       // Of sectors, by an atomic. Lanes with one address take turns.
  bool has_uneven_lines = false;  // They are not a power of two apart, so some meet in one bank of tags.
};

struct LaneRequest {
  const Requests& requests;
  MemorySpace space;  // That of a generic address too.
  const LaneWords& addresses;
  const LaneWords& destinations;  // Of a copy.
  LaneMask active;
  LaneMask reading;   // Of a copy, those that do not fill with zeros.
  bool one_per_bank;  // A compare-and-swap that fails where it would conflict.
};

class AccessShapes {
 public:
  explicit AccessShapes(std::size_t sites) : shapes(2), last_(sites) {}

  // Into `shapes`. Unless it is to `last`, the shape may be valid only until the next call.
  std::uint32_t of(std::uint32_t site, const LaneRequest& request, bool lasting);

  static constexpr std::uint32_t kNoLanes = 0;

  std::vector<AccessShape> shapes;
  std::vector<LinePart> lines;

 private:
  struct Known {
    std::string key;
    std::uint32_t shape = kNoLanes;
  };

  AccessShape work_out(const LaneRequest& request, std::uint32_t base);

  std::vector<Known> last_;  // By site.
  std::unordered_map<std::string, std::uint32_t> known_;
};

}  // namespace sassscope::prediction
