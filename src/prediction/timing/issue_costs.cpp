#include "prediction/timing/issue_costs.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/cost/request_cost.hpp"
#include "model/gpus/sm_limits.hpp"
#include "prediction/timing/fitted.hpp"

namespace sassscope::prediction {
namespace {

constexpr float kUnmodeledInterval = 8;
constexpr float kShortestProduct = 4;
constexpr float kIndirectInterval = 16;
constexpr float kShortLatency = 12;  // Of the other instructions that use a scoreboard.

void set_pipe(Pipe pipe, const Dispatch& dispatch, const MachineModel& machine, IssueCost& cost) {
  const MachineModel::Pipes& pipes = machine.pipes;
  const auto take = [&cost](Unit unit, double interval, double latency = kShortLatency) {
    cost.unit = unit;
    cost.interval = static_cast<float>(interval);
    cost.latency = static_cast<float>(latency);
  };
  const auto product = [&](double operations_per_cycle) {
    return SmLimits::kPartitions * dispatch.matrix_operations / std::max(operations_per_cycle, 1.0);
  };
  const double warp_product =
      product(dispatch.number != 0 ? machine.tensor.fp64_operations : machine.tensor.warp_operations);
  cost.pipe = pipe;
  cost.has_two_pipes = pipe == Pipe::Fp32 && pipes.fp32_interval < 1.5;
  // clang-format off
  switch (pipe) {
    case Pipe::Fp32: return take(Unit::Fp32, pipes.fp32_interval);
    case Pipe::Fp16: return take(Unit::Multiplier, 2 * pipes.fp16_interval);  // Two pipes take turns.
    case Pipe::Fp16OnTensor: return take(Unit::Fp16, 2 * pipes.fp16_interval);
    case Pipe::Fp64: return take(Unit::Fp64, pipes.fp64_interval, pipes.fp64_latency);
    case Pipe::Integer: return take(Unit::Integer, pipes.integer_interval);
    case Pipe::Multiply: return take(Unit::Multiplier, pipes.multiply_interval);
    case Pipe::WideMultiply: return take(Unit::Multiplier, pipes.wide_multiply_interval);
    case Pipe::Special: return take(Unit::Special, pipes.special_interval, pipes.special_latency);
    case Pipe::WideConversion: return take(Unit::Special, pipes.wide_conversion_interval, pipes.special_latency);
    case Pipe::Uniform: return take(Unit::Uniform, pipes.uniform_interval);
    case Pipe::Tensor: return take(Unit::Tensor, std::max<double>(warp_product, kShortestProduct), warp_product + kShortLatency);
    case Pipe::GroupTensor: return take(Unit::None, product(machine.tensor.group_operations), machine.tensor.group_latency);
    case Pipe::Shuffle: return take(Unit::None, machine.l1.shuffle_interval, pipes.shuffle_latency);
    case Pipe::Reduction: return take(Unit::Special, pipes.special_interval, pipes.reduction_latency);
    case Pipe::Constant: return take(Unit::None, 0, pipes.constant_latency);
    case Pipe::SpecialRegister: return take(Unit::None, 0, pipes.special_register_latency);
    case Pipe::Unmodeled: return take(Unit::Special, kUnmodeledInterval, unmodeled_cycles(machine));
    default: return take(Unit::None, 0);
  }
  // clang-format on
}

// Even and odd registers lie in two banks. An operand that the instruction before kept in its slot is not read again.
void count_reads(const Instruction& instruction, const Instruction* before, IssueCost& cost) {
  std::array<std::int64_t, Instruction::kMaxOperands> seen{};
  std::size_t count = 0;
  for (const Operand& operand : instruction.operands()) {
    if (operand.kind != OperandKind::Register || operand.reads == 0) continue;
    if (std::ranges::count(std::span(seen).first(count), operand.value) != 0) continue;
    seen[count++] = operand.value;
    const auto keeps = [&operand](const Operand& other) {
      return other.has(Operand::kReuse) && other.kind == operand.kind && other.value == operand.value;
    };
    const bool is_kept =
        before != nullptr && !before->scheduling.yield && std::ranges::any_of(before->operands(), keeps);
    for (std::int64_t word = 0; word < operand.reads; ++word) {
      const auto bank = static_cast<std::size_t>((operand.value + word) % 2);
      ++cost.reads[bank];
      if (!is_kept) ++cost.reads_after_reuse[bank];
    }
  }
}

// A burst of stores ends at a branch, at a pause, and where the warp waits for a store to read its registers.
void measure_bursts(const Program& program, std::span<IssueCost> costs) {
  std::vector<IssueCost*> burst;
  unsigned held = 0;  // Those scoreboards.
  double pause = 0;
  for (std::size_t index = 0; index < costs.size(); ++index) {
    IssueCost& cost = costs[index];
    if ((cost.scheduling.wait_mask & held) != 0 || pause > kBurstPause) burst.clear();
    held &= ~unsigned{cost.scheduling.wait_mask};
    if (cost.pipe == Pipe::Memory && program.code[index].operation == Operation::Store) {
      held |= 1U << cost.scheduling.read_barrier;
      pause = 0;
      cost.continues_burst = !burst.empty();
      if (burst.size() < UINT8_MAX) burst.push_back(&cost);
      for (IssueCost* store : burst) store->burst_stores = static_cast<std::uint8_t>(burst.size());
    }
    pause += program.code[index].flow == Flow::Next ? cost.stall : HUGE_VAL;
  }
}

// A warp goes on past a barrier for a few cycles, unless it comes to an access or a branch.
void defer_barriers(const Program& program, std::span<IssueCost> costs) {
  float arithmetic = 0;
  for (std::size_t index = costs.size(); index-- > 0;) {
    IssueCost& cost = costs[index];
    if (cost.action == Action::Barrier) cost.deferred = arithmetic;
    const bool computes =
        cost.action == Action::None && cost.unit != Unit::None && program.code[index].flow == Flow::Next;
    arithmetic = computes ? arithmetic + cost.stall : 0;
  }
}

}  // namespace

std::vector<IssueCost> with_remedy(std::vector<IssueCost> costs, const Remedy& remedy, const MachineModel& machine) {
  std::vector<std::uint32_t> sites = remedy.sites;
  std::ranges::sort(sites);
  for (std::size_t at = 0; at < sites.size(); ++at) {
    IssueCost& cost = costs.at(sites[at]);
    const bool is_widened = remedy.kind == Remedy::Kind::Widened;
    cost.is_ideal = is_widened || remedy.kind == Remedy::Kind::IdealAccesses;
    cost.widening = is_widened ? static_cast<std::uint8_t>(remedy.factor) : 0;
    cost.is_absorbed = is_widened && at % remedy.factor != 0;
    if (cost.is_absorbed) cost.stall = 0;
    cost.is_removed = remedy.kind == Remedy::Kind::Removed;
    // The instruction before a store stalls until the stored value is there.
    if (cost.is_removed && cost.action == Action::Access && cost.result_words == 0 && sites[at] != 0)
      costs[sites[at] - 1].stall = 1;
    if (remedy.kind != Remedy::Kind::Single) continue;
    cost.is_removed = cost.pipe == Pipe::WideConversion;
    if (cost.pipe != Pipe::Fp64) continue;
    set_pipe(Pipe::Fp32, {}, machine, cost);
    cost.stall = std::max(1.0F, cost.stall / 2);
    for (auto* reads : {&cost.reads, &cost.reads_after_reuse}) {
      for (std::uint8_t& bank : *reads) bank /= 2;
    }
  }
  for (const std::uint32_t index : remedy.dropped) costs.at(index).is_removed = true;
  return costs;
}

std::vector<IssueCost> issue_costs(const Program& program, const MachineModel& machine) {
  std::vector<IssueCost> costs;
  costs.reserve(program.code.size());
  for (std::uint32_t index = 0; index < program.code.size(); ++index) {
    const Instruction& instruction = program.code[index];
    Dispatch dispatch;
    program.semantics.dispatch(instruction, dispatch);
    IssueCost& cost = costs.emplace_back();
    cost.stall = std::max<float>(instruction.scheduling.stall, instruction.scheduling.yield ? 2 : 1);
    cost.shared_wavefronts = static_cast<float>(dispatch.matrix_shared_bytes) / kWavefrontBytes;
    cost.action = dispatch.action;
    cost.number = dispatch.number;
    cost.pending = dispatch.pending;
    cost.scheduling = instruction.scheduling;
    cost.updates_floats = dispatch.updates_floats;
    cost.result_words = result_of(instruction) == nullptr ? 0 : result_of(instruction)->writes;
    cost.lowers_clock = dispatch.matrix_operations != 0 && dispatch.number == 0;
    cost.ends_group = dispatch.ends_group;
    const RequestForm form = program.semantics.requests(instruction).slots[0].form;
    cost.bypasses_l1 = form == RequestForm::Bypass || dispatch.bypasses_l1;
    cost.fetches_lines = dispatch.fetches_lines;
    set_pipe(dispatch.pipe, dispatch, machine, cost);
    if (instruction.flow == Flow::Return || instruction.flow == Flow::IndirectBranch) {
      cost.unit = Unit::Constant;
      cost.interval = kIndirectInterval;
    }
    if (cost.pipe == Pipe::Memory || cost.pipe == Pipe::Shuffle || cost.unit == Unit::Special ||
        cost.unit == Unit::Tensor || (cost.unit >= Unit::Fp32 && cost.unit <= Unit::Integer))
      count_reads(instruction, index == 0 ? nullptr : &program.code[index - 1], cost);
    const Block& block = program.cfg.blocks()[program.cfg.block_of(index)];
    const bool leaves_code = index + 1 == block.end && block.ends_in_call && block.callee == kNoIndex;
    if (leaves_code || !instruction.known()) cost.stall += static_cast<float>(unmodeled_cycles(machine));
  }
  measure_bursts(program, costs);
  defer_barriers(program, costs);
  return costs;
}

}  // namespace sassscope::prediction
