// Cycles of the control-flow graph that are no loops of the algorithm.
#pragma once

#include "analysis/flow/loops.hpp"
#include "model/semantics.hpp"

namespace sassscope {

// Whether it is more than a loop that waits would do.
bool does_work(const Instruction& instruction, const Semantics& semantics);

// Whether an innermost cycle only waits for another thread, or repeats one instruction for each active lane.
bool is_wait(std::span<const Instruction> code, const Cfg& cfg, const Semantics& semantics, const Loop& cycle);

// Whether an innermost cycle reads one flag until its value changes. Unlike a plain wait, it may sleep, let its warp
// vote, or count its attempts.
bool polls_flag(std::span<const Instruction> code, const Cfg& cfg, const Semantics& semantics, const Loop& cycle);

}  // namespace sassscope
