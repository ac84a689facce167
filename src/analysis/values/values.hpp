// What each register holds: an expression of constants, the thread's and block's indices, constant memory (which has
// the parameters), loaded data and merges. A merge at a loop's header stands for the value in the current iteration,
// and `recurrence` says how that advances. Only the values that are asked for are worked out.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/flow/loops.hpp"
#include "analysis/values/definitions.hpp"
#include "analysis/values/expressions.hpp"
#include "analysis/values/stack_words.hpp"
#include "model/code_notes.hpp"

namespace sassscope {

// A value that is `start + step * iteration`.
struct Recurrence {
  std::uint32_t loop = 0;
  std::optional<ValueId> start;  // Empty if it depends on the way into the loop.
  ValueId step = 0;              // The same in every iteration.
};

// Not for use by several threads at once. It refers to its arguments.
class Values : public Expressions {
 public:
  Values(std::span<const Instruction> code, const CodeNotes& notes, const Semantics& semantics, const Cfg& cfg,
         const LoopForest& forest, const Definitions& definitions)
      : code_(code),
        notes_(notes),
        semantics_(semantics),
        cfg_(cfg),
        forest_(forest),
        definitions_(definitions),
        stack_words_(code, notes, semantics, cfg) {}

  // What an instruction finds in `slot` if it runs, and what is there afterward.
  ValueId before(std::uint32_t index, Slot slot);
  ValueId after(std::uint32_t index, Slot slot);
  // 1 where the instruction runs.
  ValueId guard(std::uint32_t index);
  // The same, with the predicates among its operands. Empty for a branch that depends on something else.
  std::optional<ValueId> condition(std::uint32_t index);
  // The low word of an access's address. Word 1 is the high word of its register, without any carry.
  ValueId address(std::uint32_t index, const Request& request = {}, unsigned word = 0);

  // For a merge: its value on the way from that block.
  ValueId incoming(ValueId merge, std::uint32_t predecessor);
  std::optional<Recurrence> recurrence(ValueId merge);

  // The nearest instruction that computed what `slot` holds, looking through copies; or kNoIndex.
  [[nodiscard]] std::uint32_t producer(std::uint32_t index, Slot slot) const;
  [[nodiscard]] StackWords& stack_words() { return stack_words_; }

 private:
  ValueId of(Definition definition, Slot slot);
  ValueId as_seen_by(std::uint32_t index, Definition definition, Slot slot);
  ValueId as_seen_under_guard(std::uint32_t index, Definition definition, Slot slot);
  ValueId of_other(Definition definition, Slot slot);
  ValueId of_write(Definition write, Slot slot);
  ValueId of_guarded_result(Definition write, Slot slot);
  ValueId of_result(std::uint32_t index, Slot slot);
  ValueId of_effect(std::uint32_t index, Slot slot);
  ValueId of_merge(std::uint32_t block, Slot slot);
  ValueId new_leaf_in(std::uint32_t block, Op op, std::uint32_t number, Slot slot);
  [[nodiscard]] std::uint32_t depth_in(std::uint32_t block) const;
  std::optional<ValueId> without_term(ValueId sum, ValueId term, int depth);

  std::span<const Instruction> code_;
  const CodeNotes& notes_;
  const Semantics& semantics_;
  const Cfg& cfg_;
  const LoopForest& forest_;
  const Definitions& definitions_;
  StackWords stack_words_;
  std::vector<ValueId> of_writes_;
  std::vector<ValueId> of_guarded_results_;  // By write: what it puts there if it runs.
  std::vector<ValueId> of_merges_;
  std::uint32_t guarded_index_ = kNoIndex;  // Each register of an instruction asks for its guard.
  ValueId guard_ = 0;
  int depth_ = 0;
};

}  // namespace sassscope
