// What each instruction takes of its scheduler, on one GPU.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/program.hpp"
#include "model/dispatch.hpp"
#include "model/gpus/machine.hpp"
#include "prediction/prediction.hpp"

namespace sassscope::prediction {

// A scheduler's own units.
enum class Unit : std::uint8_t { None, Fp32, Multiplier, Fp16, Fp64, Integer, Special, Uniform, Constant, Tensor };
inline constexpr std::size_t kUnitCount = 10;

struct IssueCost {
  float stall = 1;              // Before the warp's next instruction.
  float interval = 0;           // For which it occupies its unit.
  float latency = 0;            // Until its write scoreboard is free.
  float shared_wavefronts = 0;  // Of a matrix product.
  float deferred = 0;           // Of a barrier: the time of the arithmetic after it.
  Unit unit = Unit::None;
  Pipe pipe = Pipe::None;
  Action action = Action::None;
  std::uint8_t number = 0;
  std::uint8_t pending = 0;
  std::uint8_t result_words = 0;
  std::uint8_t burst_stores = 0;  // That issue back to back with this one.
  Scheduling scheduling;
  // The registers that it reads from each bank, and those that are left if the one before it was of the same warp.
  std::array<std::uint8_t, 2> reads{};
  std::array<std::uint8_t, 2> reads_after_reuse{};
  bool continues_burst = false;
  bool has_two_pipes = false;
  bool lowers_clock = false;
  bool ends_group = false;
  bool bypasses_l1 = false;
  bool fetches_lines = false;
  bool updates_floats = false;
  std::uint8_t widening = 0;  // How many such accesses become one.
  bool is_absorbed = false;   // By the first of those.
  bool is_ideal = false;
  bool is_removed = false;
};

std::vector<IssueCost> issue_costs(const Program& program, const MachineModel& machine);
std::vector<IssueCost> with_remedy(std::vector<IssueCost> costs, const Remedy& remedy, const MachineModel& machine);

// What an instruction that the model lacks is assumed to cost: the latency of L2.
inline double unmodeled_cycles(const MachineModel& machine) { return machine.l2.latency; }

}  // namespace sassscope::prediction
