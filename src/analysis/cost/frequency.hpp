// An estimate of how often each block runs, for one thread of one launch. It ranks loops and findings.
//
// A loop runs its trip count where that is known, else kAssumedTrips. In a loop, a block that some passes skip runs in
// half of them. The slow paths of the compiler's own arithmetic, failed assertions and traps are rare.
// Where a recording counted the instructions, its counts replace all of that.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "analysis/flow/calls.hpp"
#include "analysis/program.hpp"
#include "analysis/values/trip_count.hpp"

namespace sassscope {

struct Frequency {
  static constexpr double kAssumedTrips = 16;

  std::vector<TripCount> trips;  // By loop.
  std::vector<Idiom> idioms;     // By instruction.
  // The rest are by block.
  std::vector<double> runs;
  std::vector<bool> rare;
  std::vector<bool> repeats;        // In a loop, or in a routine that is called from one.
  std::vector<double> work_of_run;  // The `work_of` its instructions.
  std::vector<double> work;         // Its runs times that.
  double total_work = 0;
  bool measured = false;
};

// The rough cost of one instruction, in issue slots. Arithmetic and memory count for more than bookkeeping.
double work_of(const Instruction& instruction, const Semantics& semantics);

Frequency estimate_frequency(const Program& program, std::span<const Call> calls);

// Replaces the estimates by how many warps ran each instruction, which `warps_at` gives by its index. Without a warp
// that started, it changes nothing.
void take_counts(const Program& program, const std::function<double(std::uint32_t)>& warps_at, Frequency& frequency);

}  // namespace sassscope
