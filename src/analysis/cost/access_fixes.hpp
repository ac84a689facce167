// Fixes for wasteful accesses. Each is checked by changing the lanes' addresses as the fix would, and counting again.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/cost/access_patterns.hpp"

namespace sassscope {

// Each row of `row_bytes` grows by `bytes`.
struct Padding {
  std::uint32_t row_bytes = 0;
  std::uint32_t bytes = 0;
  std::uint32_t wavefronts = 0;  // That the access then takes.
};

// In a row of `row_bytes`, the piece number `i` of `piece_bytes` moves to `i ^ (row / divisor % modulus)`.
struct Swizzle {
  std::uint32_t row_bytes = 0;
  std::uint32_t piece_bytes = 0;
  std::uint32_t divisor = 1;
  std::uint32_t modulus = 1;
  std::uint32_t wavefronts = 0;
};

struct LayoutFixes {
  std::optional<Padding> padding;
  std::optional<Swizzle> swizzle;
  // Less padding that serves the access better, but leaves the array's wider accesses unaligned.
  std::optional<Padding> narrow_padding;
  // Copies that bypass L1 fill the array, and `padding` would make them fetch some sectors twice.
  bool padding_splits_copies = false;
  // The accesses fit rows of that length. Otherwise it may be only the distance between lanes, as on a diagonal.
  bool shows_rows = false;
  // The array's accesses that the fixes make cheaper. One stands for its unrolled copies.
  std::vector<const AccessPattern*> helped;
};

// Layouts that remove most conflicts from the array that `conflicting` uses, counting every access to that array.
// `runs` says how often each of `accesses` runs.
LayoutFixes find_layout_fixes(const AccessPattern& conflicting, std::span<const AccessPattern> accesses,
                              std::span<const double> runs);

// The sectors of a strided access once its elements lie side by side, as in a struct of arrays.
std::optional<std::uint32_t> sectors_when_packed(const AccessPattern& strided);

}  // namespace sassscope
