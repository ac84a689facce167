#include "analysis/values/values.hpp"

#include <algorithm>
#include <utility>

#include "analysis/flow/prefetch.hpp"
#include "analysis/values/address_parts.hpp"
#include "analysis/values/recipes.hpp"

// NOLINTBEGIN(misc-no-recursion): `depth_` bounds it.
namespace sassscope {
namespace {

// A value that is more steps than this from any that is known becomes unknown. It bounds the stack.
constexpr int kDeepestValue = 200;
constexpr int kDeepestSum = 8;
constexpr int kMostCopies = 6;

bool reads_memory(const Instruction& instruction) {
  const Operation operation = instruction.operation;
  return operation == Operation::Load || operation == Operation::Atomic || operation == Operation::Texture ||
         operation == Operation::Surface;
}

}  // namespace

// The leaves of a value all dominate its use, so that of the highest rank is in every loop that any of them shares with
// the use.
inline std::uint32_t Values::depth_in(std::uint32_t block) const {
  return cfg_.reachable(block) ? cfg_.rank(block) + 1 : 0;
}

inline ValueId Values::new_leaf_in(std::uint32_t block, Op op, std::uint32_t number, Slot slot) {
  return new_leaf(op, number, slot, depth_in(block));
}

[[gnu::always_inline]] inline ValueId Values::of(Definition definition, Slot slot) {
  if (definition.kind != Definition::Kind::Write) return of_other(definition, slot);
  if (of_writes_.empty()) of_writes_.assign(definitions_.write_count(), kNoValue);
  ValueId& known = of_writes_[definition.number];
  if (known == kNoValue) {
    ++depth_;
    known = of_write(definition, slot);
    --depth_;
  }
  return known;
}

[[gnu::always_inline]] inline ValueId Values::as_seen_by(std::uint32_t index, Definition definition, Slot slot) {
  return code_[index].guard.always() ? of(definition, slot) : as_seen_under_guard(index, definition, slot);
}

// An instruction finds what a write under its own guard put there. What was there before is then never worked out.
ValueId Values::as_seen_under_guard(std::uint32_t index, Definition definition, Slot slot) {
  const ValueId runs = guard(index);
  const bool is_guarded = definition.kind == Definition::Kind::Write && !code_[definition.place].guard.always();
  if (is_guarded && depth_ < kDeepestValue && !constant_of(runs)) {
    ++depth_;
    const ValueId result = guard(definition.place) == runs ? of_guarded_result(definition, slot) : kNoValue;
    --depth_;
    if (result != kNoValue) return result;
  }
  const ValueId id = of(definition, slot);
  return (*this)[id].op == Op::Guarded && (*this)[id].operands[0] == runs ? (*this)[id].operands[1] : id;
}

ValueId Values::of_other(Definition definition, Slot slot) {
  const std::uint32_t place = definition.place;
  if (definition.kind == Definition::Kind::Entry) return leaf(Op::Entry, place, slot, 0);
  if (definition.kind == Definition::Kind::Call)
    return leaf(Op::Unknown, cfg_.blocks()[place].end - 1, slot, depth_in(place));
  if (definition.number >= of_merges_.size())
    of_merges_.resize(2 * std::size_t{definition.number} + code_.size() / 2 + 1, kNoValue);
  if (of_merges_[definition.number] != kNoValue) return of_merges_[definition.number];
  ++depth_;
  const ValueId id = of_merge(place, slot);
  --depth_;
  return of_merges_[definition.number] = id;
}

// kNoValue if no effect describes it.
[[gnu::always_inline]] inline ValueId Values::of_effect(std::uint32_t index, Slot slot) {
  using Kind = RecipeStep::Kind;
  const Instruction& instruction = code_[index];
  // The number in a relocated instruction is not yet what it will be.
  if (std::ranges::binary_search(notes_.relocations, instruction.address, {}, &CodeNotes::Named::address))
    return kNoValue;
  // A value is mostly made from those just before it, and the next that is asked for lies a little further on.
  for (const int distance : {0, -1, -2, 8}) prefetch_instruction<3>(code_, std::size_t{index} + distance);
  Recipes& recipes = Recipes::of_this_thread();
  if (depth_ == 1) recipes.limit_size();
  const Recipe recipe = recipes.find(semantics_, instruction, definitions_.writes(index), slot);
  std::array<ValueId, Effect::kMostNodes> ids;  // NOLINT(cppcoreguidelines-pro-type-member-init): set step by step.
  const std::uint32_t first_read = instruction.guard.index != Guard::kTrue ? 1 : 0;
  ValueId id = kNoValue;
  for (std::uint32_t at = 0; at < recipe.count; ids[at++] = id) {
    const RecipeStep step = recipes.step(recipe, at);
    if (step.kind == Kind::Read) {
      const std::uint32_t read = first_read + step.number;
      id = as_seen_by(index, definitions_.of_read(index, read), definitions_.reads(index)[read]);
    } else if (step.kind == Kind::WithConstant) {
      id = make_with_constant(step.op, ids[step.a], step.number);
    } else if (step.kind == Kind::Binary) {
      id = make_binary(step.op, ids[step.a], ids[step.b]);
    } else if (step.kind == Kind::Constant) {
      id = constant(step.number);
    } else if (step.kind == Kind::Offset) {
      id = constant(static_cast<std::uint32_t>(instruction.operand_slots[step.a].value));
    } else if (step.kind != Kind::Other) {
      id = before(index, step.number + (step.kind == Kind::Operand ? slot_of(instruction.operand_slots[step.a]) : 0));
    } else {
      const unsigned count = operand_count(step.op);
      id = make(step.op, count > 0 ? ids[step.a] : 0, count > 1 ? ids[step.b] : 0, count > 2 ? ids[step.c] : 0,
                step.number);
    }
  }
  return id;
}

ValueId Values::of_result(std::uint32_t index, Slot slot) {
  if (const ValueId computed = of_effect(index, slot); computed != kNoValue) return computed;
  const Instruction& instruction = code_[index];
  if (instruction.space == MemorySpace::Local) {
    if (const std::optional<StackStore> store = stack_words_.certain_store(index, slot))
      return store->source ? before(store->index, *store->source) : constant(0);
  }
  return new_leaf_in(cfg_.block_of(index), reads_memory(instruction) ? Op::Loaded : Op::Unknown, index, slot);
}

ValueId Values::of_guarded_result(Definition write, Slot slot) {
  if (of_guarded_results_.empty()) of_guarded_results_.assign(definitions_.write_count(), kNoValue);
  ValueId& known = of_guarded_results_[write.number];
  if (known == kNoValue) known = of_result(write.place, slot);
  return known;
}

ValueId Values::of_write(Definition write, Slot slot) {
  const std::uint32_t index = write.place;
  if (depth_ > kDeepestValue) return new_leaf_in(cfg_.block_of(index), Op::Unknown, index, slot);
  if (code_[index].guard.always()) return of_result(index, slot);
  const ValueId result = of_guarded_result(write, slot);
  const ValueId runs = guard(index);
  return make(Op::Guarded, runs, result, of(definitions_.before(index, slot), slot));
}

// What comes around a cycle is left for `incoming`, since it is made from the merge itself.
ValueId Values::of_merge(std::uint32_t block, Slot slot) {
  const std::span<const std::uint32_t> sources = cfg_.predecessors(block);
  const auto closes_cycle = [&](std::uint32_t source) {
    return cfg_.reachable(source) && cfg_.rank(source) >= cfg_.rank(block);
  };
  const ValueId merge = new_leaf_in(block, Op::Merged, block, slot);
  if (depth_ > kDeepestValue || std::ranges::any_of(sources, closes_cycle)) return merge;
  ValueId common = kNoValue;
  for (const std::uint32_t source : sources) {
    if (!cfg_.reachable(source)) continue;
    const ValueId value = incoming(merge, source);
    if (common != kNoValue && common != value) return merge;
    common = value;
  }
  return common == kNoValue ? merge : common;
}

ValueId Values::incoming(ValueId merge, std::uint32_t predecessor) {
  return after(cfg_.blocks()[predecessor].end - 1, (*this)[merge].slot());
}

ValueId Values::guard(std::uint32_t index) {
  const Guard own = code_[index].guard;
  if (own.index == Guard::kTrue) return constant(own.inverted ? 0 : 1);
  if (index != guarded_index_) {
    const ValueId holds = of(definitions_.of_read(index, 0), slot_of(own));
    guard_ = own.inverted ? make_with_constant(Op::Xor, holds, 1) : holds;
    guarded_index_ = index;
  }
  return guard_;
}

ValueId Values::before(std::uint32_t index, Slot slot) {
  return as_seen_by(index, definitions_.before(index, slot), slot);
}

ValueId Values::after(std::uint32_t index, Slot slot) { return of(definitions_.after(index, slot), slot); }

std::optional<ValueId> Values::condition(std::uint32_t index) {
  ValueId holds = guard(index);
  bool explained = !code_[index].has_condition;
  for (const Operand& operand : code_[index].operands()) {
    if (!is_predicate(operand) || operand.reads == 0) continue;
    const ValueId value = before(index, slot_of(operand));
    holds =
        make_binary(Op::And, holds, operand.has(Operand::kInverted) ? make_with_constant(Op::Xor, value, 1) : value);
    explained = true;
  }
  return explained ? std::optional(holds) : std::nullopt;
}

ValueId Values::address(std::uint32_t index, const Request& request, unsigned word) {
  std::optional<ValueId> sum;
  std::uint32_t offset = 0;
  for_each_address_part(code_[index], request.place, [&](const Operand& operand) {
    if (!operand.is_register() && word == 0) offset += static_cast<std::uint32_t>(operand.value);
    if (!operand.is_register() || word >= operand.reads) return;
    ValueId part = before(index, slot_of(operand) + word);
    if (request.scale != 1 && operand.kind == OperandKind::Register)
      part = make_with_constant(Op::Multiply, part, request.scale);
    sum = sum ? make(Op::Add, *sum, part) : part;
  });
  if (!sum) return constant(offset);
  return offset == 0 ? *sum : make_with_constant(Op::Add, *sum, offset);
}

// What was added to `term` to give `sum`.
std::optional<ValueId> Values::without_term(ValueId sum, ValueId term, int depth) {
  if (sum == term) return constant(0);
  const Value value = (*this)[sum];
  if (depth == kDeepestSum || (value.op != Op::Add && value.op != Op::Subtract)) return std::nullopt;
  if (const auto rest = without_term(value.operands[0], term, depth + 1))
    return make(value.op, *rest, value.operands[1]);
  const auto rest = value.op == Op::Add ? without_term(value.operands[1], term, depth + 1) : std::nullopt;
  return rest ? std::optional(make(Op::Add, value.operands[0], *rest)) : std::nullopt;
}

std::optional<Recurrence> Values::recurrence(ValueId merge) {
  if ((*this)[merge].op != Op::Merged) return std::nullopt;
  const std::uint32_t header = (*this)[merge].number;
  const std::uint32_t loop = forest_.loop_of(header);
  if (loop == kNoIndex || forest_.loops()[loop].header != header || forest_.loops()[loop].irreducible)
    return std::nullopt;
  std::optional<ValueId> start;
  std::optional<ValueId> step;
  bool one_start = header != cfg_.routines()[cfg_.blocks()[header].routine].first_block;
  for (const std::uint32_t source : cfg_.predecessors(header)) {
    if (!cfg_.reachable(source)) continue;
    const ValueId value = incoming(merge, source);
    if (!forest_.contains(loop, source)) {
      one_start = one_start && start.value_or(value) == value;
      start = value;
      continue;
    }
    const std::optional<ValueId> added = without_term(value, merge, 0);
    if (!added || step.value_or(*added) != *added || (*this)[*added].depth > cfg_.rank(header)) return std::nullopt;
    step = added;
  }
  return step ? std::optional(Recurrence{loop, one_start ? start : std::nullopt, *step}) : std::nullopt;
}

std::uint32_t Values::producer(std::uint32_t index, Slot slot) const {
  for (int step = 0; step < kMostCopies; ++step) {
    index = definitions_.nearest_write(index, slot);
    if (index == kNoIndex || code_[index].operation != Operation::Move) break;
    const auto operands = code_[index].operands();
    const auto is_read = [](const Operand& each) { return each.reads != 0; };
    const auto source = std::ranges::find_if(operands, is_read);
    const bool copies =
        std::ranges::count_if(operands, is_read) == 1 && source->role == OperandRole::Value && !is_predicate(*source);
    if (!copies || slot_of(*result_of(code_[index])) != slot) break;
    slot = slot_of(*source);
  }
  return index;
}

}  // namespace sassscope
// NOLINTEND(misc-no-recursion)
