#include "analysis/values/shaping.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

namespace sassscope {
namespace {

constexpr std::uint32_t kWholeWord = UINT32_MAX;

// The bits of the two words that `Op::Permute` takes the wanted bytes of its result from.
std::uint64_t permuted_bits(std::uint32_t selector, std::uint32_t wanted) {
  std::uint64_t bits = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    if ((wanted >> (8 * byte) & 0xFFU) != 0) bits |= std::uint64_t{0xFF} << (8 * (selector >> (4 * byte) & 7U));
  }
  return bits;
}

// A bool may share its word with anything, so it matters which bits of each operand the wanted ones depend on.
std::array<std::uint32_t, 3> wanted_of_operands(const Values& values, const Value& value, std::uint32_t wanted) {
  const std::optional<std::uint32_t> second =
      operand_count(value.op) > 1 ? values.constant_of(value.operands[1]) : std::nullopt;
  const bool by_constant = second && *second < 32;
  const std::uint32_t up_to_highest = kWholeWord >> std::countl_zero(wanted);
  switch (value.op) {
    case Op::And:
      return {wanted & second.value_or(kWholeWord), wanted};
    case Op::Or:
    case Op::Xor:
      return {wanted, wanted};
    case Op::Add:
    case Op::Subtract:
      return {up_to_highest, up_to_highest};
    case Op::Multiply:
      return {up_to_highest >> std::countr_zero(second.value_or(1) | 1U << 31U), up_to_highest};
    case Op::ShiftLeft:
      return {by_constant ? wanted >> *second : kWholeWord, kWholeWord};
    case Op::ShiftRight:
      return {by_constant ? wanted << *second : kWholeWord, kWholeWord};
    case Op::ShiftRightSigned:
      return {by_constant ? wanted << *second | 1U << 31U : kWholeWord, kWholeWord};
    case Op::Select:
    case Op::Guarded:
      return {kWholeWord, wanted, wanted};
    case Op::Permute: {
      const std::optional<std::uint32_t> selector = values.constant_of(value.operands[2]);
      const std::uint64_t bits = selector ? permuted_bits(*selector, wanted) : UINT64_MAX;
      return {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32U), kWholeWord};
    }
    default:
      return {kWholeWord, kWholeWord, kWholeWord};
  }
}

bool works_on_floats(const Instruction& instruction) {
  return instruction.operation >= Operation::FloatFma && instruction.operation <= Operation::Transcendental;
}

bool may_write_globally(const Instruction& instruction) {
  return (instruction.operation == Operation::Store || instruction.operation == Operation::Atomic) &&
         (instruction.space == MemorySpace::Global || instruction.space == MemorySpace::Generic);
}

class ShapingTracer {
 public:
  ShapingTracer(const Program& program, std::span<const Call> calls, std::uint32_t base, const KnownParameters& known)
      : program_(program), values_(program.values), base_(base), decided_(program, base, known) {
    // The helpers for floating-point division and the like branch on their operands' bits.
    for (const Call& call : calls) {
      const std::uint32_t callee = program_.cfg.blocks()[program_.cfg.block_of(call.index)].callee;
      const Helper::Kind kind = call.helper.kind;
      if (callee != kNoIndex && (kind == Helper::Kind::User || kind == Helper::Kind::IntegerDivision))
        callers_[callee].push_back(call.index);
    }
  }

  Shaping trace() && {
    for (const std::uint32_t block : program_.cfg.order()) {
      const Block& extent = program_.cfg.blocks()[block];
      for (std::uint32_t index = extent.begin; index < extent.end; ++index) {
        if (works_on_floats(program_.code[index])) note_floats(index);
        if (decided_.runs(block)) start_at(index);
      }
    }
    while (!waiting_.empty()) {
      const ValueId id = waiting_.back();
      waiting_.pop_back();
      follow(id);
    }
    for (const auto& [offset, bits] : words_) {
      const bool is_base = bases_.contains(offset / 8);
      if (bits != 0 && (is_base || !floats_.contains(offset))) result_.words.push_back({offset, bits, is_base});
    }
    return std::move(result_);
  }

 private:
  void want(ValueId id, std::uint32_t bits) {
    if (id >= wanted_.size()) wanted_.resize(values_.size());
    if ((bits & ~wanted_[id]) == 0) return;
    wanted_[id] |= bits;
    waiting_.push_back(id);
  }

  void start_at(std::uint32_t index) {
    const Instruction& instruction = program_.code[index];
    const bool is_access = instruction.space != MemorySpace::None && instruction.space != MemorySpace::Constant;
    if (!is_access && instruction.flow == Flow::Next) return;
    want(values_.condition(index).value_or(values_.guard(index)), kWholeWord);
    if (decided_.value_of(values_.guard(index)) == 0U) return;
    for (const Operand& operand : instruction.operands()) {
      const bool counts = operand.role == OperandRole::Address || instruction.flow == Flow::IndirectBranch;
      for (Slot word = 0; counts && operand.is_register() && word < operand.reads; ++word)
        want(values_.before(index, slot_of(operand) + word), kWholeWord);
    }
    if (instruction.operation == Operation::AsyncCopy &&
        program_.semantics.transfer(instruction).to != MemorySpace::Shared) {
      result_.writes_through_loaded_pointers = true;  // Its descriptor may lie in memory.
    }
    const Requests requests = program_.semantics.requests(instruction);
    for (const Request& request : requests.all()) {
      if (request.space == MemorySpace::Global) find_bases(values_.address(index, request, 1), false);
    }
    if (may_write_globally(instruction)) find_bases(values_.address(index, {}, 1), true);
  }

  // Inlined square roots and reciprocals test a float's bits as an integer's. It shapes no work for all that.
  void note_floats(std::uint32_t index) {
    for (const Operand& operand : program_.code[index].operands()) {
      if (operand.role == OperandRole::ConstantOffset && !operand.is_register() && operand.value >= base_)
        floats_.insert(static_cast<std::uint32_t>(operand.value - base_));
      for (Slot word = 0; operand.is_register() && operand.role == OperandRole::Value && word < operand.reads; ++word) {
        const Definition from = program_.definitions.before(index, slot_of(operand) + word);
        if (from.kind != Definition::Kind::Write || works_on_floats(program_.code[from.place])) continue;
        if (const auto offset = decided_.parameter_offset(values_[values_.before(index, slot_of(operand) + word)]))
          floats_.insert(*offset);
      }
    }
  }

  // What a merge, a routine's input, a call's result or a word from the stack may be. Empty for any other value.
  std::vector<ValueId> sources_of(ValueId id) {
    const Value value = values_[id];
    const Cfg& cfg = program_.cfg;
    std::vector<ValueId> sources;
    if (value.op == Op::Merged) {
      for (const std::uint32_t block : cfg.predecessors(value.number)) {
        if (decided_.runs(block)) sources.push_back(values_.incoming(id, block));
      }
    } else if (value.op == Op::Entry) {
      const auto calls = callers_.find(cfg.blocks()[value.number].routine);
      if (calls == callers_.end()) return {};
      for (const std::uint32_t call : calls->second) sources.push_back(values_.before(call, value.slot()));
    } else if (value.op == Op::Loaded) {
      for (const StackStore& store : values_.stack_words().stores(value.number, value.slot())) {
        if (store.source) sources.push_back(values_.before(store.index, *store.source));
      }
    } else if (value.op == Op::Unknown && program_.code[value.number].flow == Flow::Call) {
      const std::uint32_t callee = cfg.blocks()[cfg.block_of(value.number)].callee;
      if (!callers_.contains(callee)) return {};
      for (const std::uint32_t block : cfg.order(callee)) {
        const std::uint32_t last = cfg.blocks()[block].end - 1;
        if (program_.code[last].flow == Flow::Return) sources.push_back(values_.before(last, value.slot()));
      }
    }
    return sources;
  }

  void follow(ValueId id) {
    const Value value = values_[id];
    const std::uint32_t wanted = wanted_[id];
    if (const std::optional<std::uint32_t> offset = decided_.parameter_offset(value)) {
      const std::uint64_t bits = std::uint64_t{wanted} << (*offset % 4 * 8);
      words_[*offset / 4 * 4] |= static_cast<std::uint32_t>(bits);
      words_[*offset / 4 * 4 + 4] |= static_cast<std::uint32_t>(bits >> 32U);
    }
    for (const ValueId source : sources_of(id)) want(source, wanted);
    if (value.op < Op::ConstantWord) return;
    std::array<std::uint32_t, 3> bits = wanted_of_operands(values_, value, wanted);
    if (value.op == Op::Select || value.op == Op::Guarded) {
      if (const std::optional<std::uint32_t> first = decided_.value_of(value.operands[0]))
        bits.at(*first != 0 ? 2 : 1) = 0;
    }
    for (unsigned at = 0; at < operand_count(value.op); ++at) want(value.operands.at(at), bits.at(at));
  }

  // Goes through the terms of an address's high word.
  void find_bases(ValueId high, bool writes) {
    for (std::vector<ValueId> terms{high}; !terms.empty();) {
      const ValueId id = terms.back();
      terms.pop_back();
      if (!seen_terms_.emplace(id, writes).second) continue;
      const Value value = values_[id];
      const std::vector<ValueId> sources = sources_of(id);
      terms.insert(terms.end(), sources.begin(), sources.end());
      if (const std::optional<std::uint32_t> offset = decided_.parameter_offset(value)) bases_.insert(*offset / 8);
      if (value.op == Op::Add || value.op == Op::Subtract || value.op == Op::Or || value.op == Op::And)
        terms.insert(terms.end(), {value.operands[0], value.operands[1]});
      if (value.op == Op::Select || value.op == Op::Guarded)
        terms.insert(terms.end(), {value.operands[1], value.operands[2]});
      if (value.op == Op::Shuffle) terms.push_back(value.operands[0]);
      const bool in_user_constants =
          value.op == Op::ConstantWord && value.number != 0 && value.number != program_.notes.address_bank;
      const bool unexplained = value.op == Op::Loaded || (value.op == Op::Unknown && sources.empty());
      if (writes && (unexplained || in_user_constants)) result_.writes_through_loaded_pointers = true;
    }
  }

  const Program& program_;
  Values& values_;
  std::uint32_t base_;
  DecidedFlow decided_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> callers_;  // By routine.
  std::vector<std::uint32_t> wanted_;                            // By value.
  std::vector<ValueId> waiting_;
  std::set<std::pair<ValueId, bool>> seen_terms_;
  std::map<std::uint32_t, std::uint32_t> words_;
  std::set<std::uint32_t> floats_;
  std::set<std::uint32_t> bases_;  // In units of 8 bytes.
  Shaping result_;
};

}  // namespace

Shaping find_shaping(const Program& program, std::span<const Call> calls, std::uint32_t parameter_base,
                     const KnownParameters& known) {
  return ShapingTracer(program, calls, parameter_base, known).trace();
}

}  // namespace sassscope
