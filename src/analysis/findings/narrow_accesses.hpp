// Finds global loads, or stores, of neighboring bytes that one wider instruction could do.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/findings/rules.hpp"

namespace sassscope {

struct NarrowRun {
  std::vector<std::uint32_t> accesses;  // Instruction indices in one block, by ascending memory address.
  std::uint32_t bytes = 0;              // Of the one access that would replace them: up to 16.
  bool uniform = false;                 // All lanes use the same address.
  bool interleaved = false;             // An access in the other direction comes between every two.
  double wasted_sectors = 0;            // For each warp, beyond those of the one access. 0 if that is not known.
  bool assumes_aligned_rows = false;    // An aligned pointer is not enough: the offset must be aligned too.
};

// For each time that a warp comes to a run of that many accesses, on average.
double sectors_saved_by_merging(const AccessPattern& first, std::size_t accesses);

// Whether a store soon after that one goes to the same address, as when a sum is kept in memory.
bool is_stored_again(const Program& program, std::uint32_t index);

// `direction` is `Operation::Load` or `Operation::Store`.
std::vector<NarrowRun> find_narrow_runs(const RuleContext& context, Operation direction);

}  // namespace sassscope
