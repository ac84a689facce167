#include "study/details/entered_loops.hpp"

#include <algorithm>

#include "prediction/prediction.hpp"

namespace sassscope {

std::vector<LoopWeight> weigh_entered_loops(const Program& program, Frequency frequency,
                                            const AccessPatterns& patterns) {
  const std::span<const Loop> loops = program.forest.loops();
  // An access that every pass makes shows that no pass was made, unless another access of the loop was reached.
  std::vector<bool> missed(loops.size());
  std::vector<bool> reached(loops.size(), patterns.bounded);
  for (const AccessPattern& access : patterns.accesses) {
    const std::uint32_t own = program.loop_at(access.index);
    if (own == kNoIndex) continue;
    const auto precedes = [&](std::uint32_t latch) {
      return program.dominators.dominates(program.cfg.block_of(access.index), latch);
    };
    if (access.status != AccessPattern::Status::NotReached) {
      for (std::uint32_t loop = own; loop != kNoIndex; loop = loops[loop].parent) reached[loop] = true;
    } else if (!program.code[access.index].conditional() && std::ranges::all_of(loops[own].latches, precedes)) {
      missed[own] = true;
    }
  }
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    if (!missed[loop] || reached[loop]) continue;
    for (const std::uint32_t block : loops[loop].blocks) {
      frequency.work[block] = frequency.runs[block] = 0;
      frequency.rare[block] = true;
    }
  }
  frequency.total_work = 0;
  for (const double work : frequency.work) frequency.total_work += work;
  return weigh_loops(program, frequency);
}

std::vector<LoopWeight> weigh_predicted_loops(const Program& program, Frequency frequency,
                                              const Prediction& prediction) {
  const auto warps_at = [&prediction](std::uint32_t index) { return prediction.counts[index].executed; };
  take_counts(program, warps_at, frequency);
  for (const Loop& loop : program.forest.loops()) {
    if (warps_at(program.cfg.blocks()[loop.header].begin) == 0) frequency.rare[loop.header] = true;
  }
  return weigh_loops(program, frequency);
}

}  // namespace sassscope
