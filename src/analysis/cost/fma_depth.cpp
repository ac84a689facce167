// Every register holds the depth of the longest chain that ends in it. With the edges that close loops left out, one
// pass over the blocks is exact: where paths meet, each register takes the larger depth.
#include "analysis/cost/fma_depth.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "analysis/resources/spills.hpp"

namespace sassscope {
namespace {

// By `depth_index`, up to the last that was above 0, since every branch copies them. Empty where control has not
// arrived, and of this size where it has met no arithmetic yet.
using Depths = std::vector<std::uint32_t>;
constexpr std::size_t kNoChainYet = 1;
constexpr std::size_t kGrowth = 16;

// Predicates come first, so that a kernel with few registers has few depths.
constexpr std::size_t depth_index(Slot slot) {
  if (slot >= kFirstAccumulatorSlot) return kNoChainYet + slot;
  return kNoChainYet +
         (slot < kFirstPredicateSlot ? slot + kFirstAccumulatorSlot - kFirstPredicateSlot : slot - kFirstPredicateSlot);
}

// Of its first register. It means nothing for an operand that is no register.
std::size_t depth_index(const Operand& operand) {
  static constexpr std::array<std::uint32_t, static_cast<std::size_t>(OperandKind::CodeAddress) + 1> kFirst = {
      depth_index(0),
      depth_index(kFirstUniformSlot),
      depth_index(kFirstPredicateSlot),
      depth_index(kFirstUniformPredicateSlot),
      depth_index(kFirstBarrierSlot),
      depth_index(kFirstAccumulatorSlot)};
  const auto number = static_cast<Slot>(operand.value);
  const std::size_t first = kFirst[static_cast<std::size_t>(operand.kind)];
  return number + (number < kFirstVirtualRegister ? first : kNoChainYet);
}

void merge_depths(Depths& into, const Depths& other) {
  const std::size_t common = std::min(into.size(), other.size());
  for (std::size_t slot = 0; slot < common; ++slot) into[slot] = std::max(into[slot], other[slot]);
  into.insert(into.end(), other.begin() + static_cast<std::ptrdiff_t>(common), other.end());
}

// Steps through one block. The compiler turns short branches into instructions under `@P0` and `@!P0`, which never
// both run, so a register written under a guard keeps a depth for either outcome.
class BlockStepper {
 public:
  explicit BlockStepper(std::optional<Slot> stack_pointer) : stack_pointer_(stack_pointer) {}

  // If not `counting`, arithmetic ends the chains that it would lengthen.
  void run(std::span<const Instruction> block, std::uint32_t routine, bool counting, Depths& depths) {
    block_start_ = ++clock_;
    has_splits_ = false;
    if (depths.size() == kNoChainYet) block = {std::ranges::find_if(block, lengthens_fma_chain), block.end()};
    for (const Instruction& instruction : block) {
      if (instruction.guard.index == Guard::kTrue) {
        if (!instruction.guard.inverted) step<false>(instruction, routine, counting, depths);
      } else if (depths.size() != kNoChainYet || lengthens_fma_chain(instruction)) {
        step<true>(instruction, routine, counting, depths);
      }
    }
  }

  // Since it was last asked.
  std::uint32_t take_deepest() { return std::exchange(deepest_, 0); }

 private:
  struct Split {
    std::uint64_t condition = 0;
    std::array<std::uint32_t, 2> depths{};  // If the predicate is true, and if it is false.
    std::uint64_t written = 0;              // The clock at the last write.
  };

  // Names the value that the guard's predicate has just now.
  [[nodiscard]] std::uint64_t condition_of(Guard guard) const {
    const std::size_t index = depth_index(slot_of(guard));
    return (std::max(block_start_, index < splits_.size() ? splits_[index].written : 0) * kMachineSlots) + index;
  }

  template <bool kGuarded>
  void step(const Instruction& instruction, std::uint32_t routine, bool counting, Depths& depths) {
    const std::uint64_t condition = kGuarded ? condition_of(instruction.guard) : 0;
    const std::size_t outcome = instruction.guard.inverted ? 1 : 0;
    std::uint32_t depth = 0;
    const auto read = [&, known = std::span(depths)](std::size_t index) {
      if (index >= known.size()) return;
      const bool split = kGuarded && index < splits_.size() && splits_[index].condition == condition;
      depth = std::max(depth, split ? splits_[index].depths[outcome] : known[index]);
    };
    const auto write = [&](std::size_t index) {
      // Until a block has a guarded write, there is no split to end, and no condition that a write could outdate.
      const std::uint32_t joined =
          kGuarded || has_splits_ ? store_split(index, depth, condition, outcome, depths) : depth;
      if (index >= depths.size()) {
        if (joined == 0) return;
        depths.resize(index + kGrowth);
      }
      depths[index] = joined;
    };

    if (kGuarded) read(depth_index(slot_of(instruction.guard)));
    const Operand* results_end = instruction.operand_slots.data();
    for (const Operand& operand : instruction.operands()) {
      if (operand.writes != 0) results_end = &operand + 1;
      if (operand.reads == 0 || !operand.is_register()) continue;
      const std::size_t first = depth_index(operand);
      read(first);
      for (std::size_t more = 1; more < operand.reads; ++more) read(first + more);
    }
    const bool uses_stack = instruction.space == MemorySpace::Local;
    if (uses_stack) for_each_stack_slot(instruction, Operation::Load, routine, read);
    if (lengthens_fma_chain(instruction)) depth = counting ? depth + 1 : 0;
    deepest_ = std::max(deepest_, depth);
    for (const Operand& operand : std::span(instruction.operand_slots.data(), results_end)) {
      if (!operand.is_register()) continue;
      const std::size_t first = depth_index(operand);
      for (std::size_t each = 0; each < operand.writes; ++each) write(first + each);
    }
    if (uses_stack) for_each_stack_slot(instruction, Operation::Store, routine, write);
  }

  // Returns the larger depth of the two outcomes.
  std::uint32_t store_split(std::size_t index, std::uint32_t depth, std::uint64_t condition, std::size_t outcome,
                            const Depths& depths) {
    has_splits_ = true;
    if (index >= splits_.size()) splits_.resize(index + kGrowth);
    Split& split = splits_[index];
    if (condition != 0) {
      if (split.condition != condition) split.depths.fill(index < depths.size() ? depths[index] : 0);
      split.depths[outcome] = depth;
      depth = std::max(split.depths[0], split.depths[1]);
    }
    split.condition = condition;
    split.written = ++clock_;
    return depth;
  }

  template <typename Visit>
  void for_each_stack_slot(const Instruction& access, Operation direction, std::uint32_t routine, const Visit& visit) {
    if (access.access_bytes < 4) return;
    for_each_stack_word(access, direction, stack_pointer_, [&](std::uint32_t word) {
      const auto [entry, added] = stack_slots_.try_emplace({routine, word}, next_stack_slot_);
      if (added) ++next_stack_slot_;
      visit(depth_index(entry->second));
    });
  }

  std::optional<Slot> stack_pointer_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Slot> stack_slots_;
  Slot next_stack_slot_ = kMachineSlots;  // Code that has a stack pointer reads no virtual register.
  std::vector<Split> splits_;             // By `depth_index`.
  std::uint64_t clock_ = 0;
  std::uint64_t block_start_ = 0;
  std::uint32_t deepest_ = 0;
  bool has_splits_ = false;
};

class DepthFlow {
 public:
  DepthFlow(std::span<const Instruction> code, const Cfg& cfg, const LoopForest& forest, const Semantics& semantics)
      : code_(code),
        cfg_(cfg),
        forest_(forest),
        stepper_(semantics.calling_convention().stack_pointer),
        arriving_(cfg_.blocks().size()),
        routines_(cfg_.routines().size()),
        steps_left_(kStepsPerInstruction * code.size()) {}

  std::uint32_t of_function() {
    // Routines that only an indirect call reaches are still untouched after the first.
    for (std::uint32_t routine = 0; routine < routines_.size(); ++routine) {
      if (!routines_[routine].entered) call(routine, Depths(kNoChainYet));
    }
    return stepper_.take_deepest();
  }

  std::uint32_t of_loop(std::uint32_t loop) {
    const std::vector<std::uint32_t>& blocks = forest_.loops()[loop].blocks;
    const auto counts = [this](std::uint32_t index) {
      const Block& block = cfg_.blocks()[index];
      return block.callee != kNoIndex ||
             std::ranges::any_of(code_.subspan(block.begin, block.size()), lengthens_fma_chain);
    };
    if (std::ranges::any_of(blocks, counts)) enter(blocks, loop, Depths(kNoChainYet));
    return stepper_.take_deepest();
  }

 private:
  // Calls within calls could take time exponential in the code's size. Past these, a call leaves the depths as they
  // are.
  static constexpr std::size_t kStepsPerInstruction = 256;
  static constexpr std::size_t kMaxCallDepth = 64;

  struct RoutineState {
    bool entered = false;
    bool active = false;
    Depths returned;
  };

  Depths call(std::uint32_t routine, Depths depths) {
    RoutineState& state = routines_[routine];
    const std::span<const std::uint32_t> blocks = cfg_.order(routine);
    if (blocks.empty() || state.active || call_depth_ == kMaxCallDepth || (state.entered && steps_left_ == 0))
      return depths;
    enter(blocks, kNoIndex, std::move(depths));
    // A callee that never returns starts no chain behind it, but that code is still to be measured.
    return state.returned.empty() ? Depths(kNoChainYet) : std::exchange(state.returned, {});
  }

  // `blocks` are those of `loop`, or of a routine.
  void enter(std::span<const std::uint32_t> blocks, std::uint32_t loop, Depths depths) {
    RoutineState& state = routines_[cfg_.blocks()[blocks.front()].routine];
    state = {.entered = true, .active = true};
    ++call_depth_;
    for (const std::uint32_t block : blocks) arriving_[block].clear();
    arriving_[blocks.front()] = std::move(depths);
    flow_through(blocks, loop, true);
    --call_depth_;
    state.active = false;
  }

  // An inner loop is finished before anything behind its header.
  void flow_through(std::span<const std::uint32_t> blocks, std::uint32_t loop, bool counting) {
    for (const std::uint32_t block : blocks) {
      const std::uint32_t inner = forest_.loop_of(block);
      if (inner == loop) {
        flow_through_block(block, counting);
      } else if (inner != kNoIndex && forest_.loops()[inner].header == block && forest_.loops()[inner].parent == loop) {
        const Loop& nested = forest_.loops()[inner];
        flow_through(nested.blocks, inner, counting);
        // In a loop that tests at its top, the way out leads through the header again.
        if (counting && !arriving_[block].empty()) flow_through(nested.blocks, inner, false);
      }
    }
  }

  void flow_through_block(std::uint32_t index, bool counting) {
    const Block& block = cfg_.blocks()[index];
    Depths depths = std::exchange(arriving_[index], {});
    if (depths.empty() && !counting) return;
    if (depths.empty()) depths.resize(kNoChainYet);  // A loop with a second entrance can bring this about.
    stepper_.run(code_.subspan(block.begin, block.size()), block.routine, counting, depths);
    steps_left_ -= std::min<std::size_t>(steps_left_, block.size());

    const Instruction& last = code_[block.end - 1];
    if (block.callee != kNoIndex && counting) {
      Depths after = call(block.callee, depths);
      if (last.conditional()) merge_depths(after, depths);
      depths = std::move(after);
    }
    if (last.flow == Flow::Return) merge_depths(routines_[block.routine].returned, depths);

    const auto successors = cfg_.successors(index);
    for (const std::uint32_t next : successors) {
      if (cfg_.rank(next) <= cfg_.rank(index) && !(counting && leaves_only_by_header(index, next))) continue;
      if (next == successors.back() && arriving_[next].empty()) {
        arriving_[next] = std::move(depths);
        return;
      }
      merge_depths(arriving_[next], depths);
    }
  }

  // Whether control at the end of `latch` has no way out of the loop but to go back to `header`.
  [[nodiscard]] bool leaves_only_by_header(std::uint32_t latch, std::uint32_t header) const {
    const std::uint32_t loop = forest_.loop_of(header);
    const auto inside = [&](std::uint32_t block) { return forest_.contains(loop, block); };
    // A lone jump behind the test that leaves is a loop that tests at its bottom.
    if (cfg_.blocks()[latch].size() == 1 && cfg_.predecessors(latch).size() == 1 && latch != header) {
      latch = cfg_.predecessors(latch)[0];
    }
    return loop != kNoIndex && std::ranges::all_of(cfg_.successors(latch), inside);
  }

  std::span<const Instruction> code_;
  const Cfg& cfg_;
  const LoopForest& forest_;
  BlockStepper stepper_;
  std::vector<Depths> arriving_;  // By block.
  std::vector<RoutineState> routines_;
  std::size_t steps_left_;
  std::size_t call_depth_ = 0;
};

}  // namespace

std::uint32_t fma_chain_depth(std::span<const Instruction> code, const Cfg& cfg, const LoopForest& forest,
                              const Semantics& semantics) {
  return DepthFlow(code, cfg, forest, semantics).of_function();
}

std::optional<FmaDepths> fma_chain_depths(const Program& program) {
  if (!std::ranges::all_of(program.code, [](const Instruction& each) { return each.known(); })) return std::nullopt;
  FmaDepths depths{.loops = std::vector<std::uint32_t>(program.forest.loops().size())};
  if (std::ranges::none_of(program.code, lengthens_fma_chain)) return depths;
  DepthFlow flow(program.code, program.cfg, program.forest, program.semantics);
  depths.function = flow.of_function();
  for (std::uint32_t loop = 0; loop < depths.loops.size(); ++loop) depths.loops[loop] = flow.of_loop(loop);
  return depths;
}

}  // namespace sassscope
