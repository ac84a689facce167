// What the sampled warps waited for.
//
// A sample names the instruction that a warp could not issue yet, which is seldom the one to blame. An instruction of
// variable latency raises one of six scoreboards until it is done, and those that need it wait on that scoreboard. So
// the cause is found by walking back from the waiting instruction, along the paths that ran, to those that raised it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/program.hpp"
#include "model/kernel_run.hpp"

namespace sassscope {

struct Stall {
  std::uint32_t index = 0;         // Of the instruction that waits.
  std::string_view reason;         // It refers to the run.
  double samples = 0;              // Several possible causes share an instruction's samples.
  std::uint32_t cause = kNoIndex;  // The instruction that it waits for, if the reason has one.
};

// Every sample of the kernel's own code, by instruction, and the most samples first within each.
std::vector<Stall> trace_stalls(const Program& program, const KernelRun& run);

// Those of one instruction.
std::span<const Stall> stalls_at(std::span<const Stall> stalls, std::uint32_t index);

}  // namespace sassscope
