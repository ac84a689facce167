#include "analysis/values/trip_count.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <utility>

#include "analysis/flow/loop_entry.hpp"
#include "analysis/program.hpp"
#include "model/gpus/sm_limits.hpp"
#include "model/kernel.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kMaxExitsTried = 8;

// A value as `start + step * pass`, modulo 2^32.
struct Progression {
  std::uint32_t start = 0;
  std::uint32_t step = 0;
  bool start_known = true;
};

Relation negated(Relation relation) {
  constexpr std::array kTable = {Relation::NotEqual, Relation::Equal,       Relation::GreaterOrEqual,
                                 Relation::Greater,  Relation::LessOrEqual, Relation::Less};
  return kTable.at(static_cast<std::size_t>(relation));
}

Relation mirrored(Relation relation) {
  constexpr std::array kTable = {Relation::Equal,          Relation::NotEqual, Relation::Greater,
                                 Relation::GreaterOrEqual, Relation::Less,     Relation::LessOrEqual};
  return kTable.at(static_cast<std::size_t>(relation));
}

// The passes of a loop that goes on while `counter relation bound`, unless the counter would wrap around first.
std::optional<std::uint64_t> passes_while(Progression counter, Relation relation, std::uint32_t limit, bool is_signed) {
  const auto widen = [&](std::uint32_t value) {
    return is_signed ? std::int64_t{static_cast<std::int32_t>(value)} : std::int64_t{value};
  };
  const std::int64_t step = static_cast<std::int32_t>(counter.step);
  if (relation == Relation::Equal) return counter.start == limit ? 2 : 1;
  if (relation == Relation::NotEqual) {
    const std::int64_t distance = step > 0 ? limit - counter.start : counter.start - limit;
    if (distance % step != 0) return std::nullopt;
    return distance / std::abs(step) + 1;
  }
  const bool upwards = relation == Relation::Less || relation == Relation::LessOrEqual;
  const bool inclusive = relation == Relation::LessOrEqual || relation == Relation::GreaterOrEqual;
  const std::int64_t distance = (widen(limit) - widen(counter.start)) * (upwards ? 1 : -1) + (inclusive ? 1 : 0);
  if (distance <= 0) return 1;
  if ((step > 0) != upwards) return std::nullopt;
  const std::int64_t steps = (distance + std::abs(step) - 1) / std::abs(step);
  const std::int64_t last = widen(counter.start) + steps * step;
  if (last != widen(static_cast<std::uint32_t>(last))) return std::nullopt;
  return steps + 1;
}

// Runs a loop whose counter halves or doubles, as in a tree reduction. It may start or end at a block's size.
class GeometricCounter {
 public:
  GeometricCounter(const Program& program, std::uint32_t loop)
      : program_(program), shape_(program.forest.loops()[loop]), loop_(loop) {}

  // The loop goes on while `condition` equals `stays`.
  TripCount count(ValueId condition, bool stays) {
    if (shape_.latches.size() != 1 || !is_computable(condition) || !counter_) return {};
    std::optional<ValueId> start;
    for (const std::uint32_t source : program_.cfg.predecessors(shape_.header)) {
      if (!program_.cfg.reachable(source) || program_.forest.contains(loop_, source)) continue;
      const ValueId value = program_.values.incoming(*counter_, source);
      if (start.value_or(value) != value) return {};
      start = value;
    }
    const ValueId next = program_.values.incoming(*counter_, shape_.latches.front());
    if (!start || !is_computable(*start) || !is_computable(next)) return {};
    // The trips rise or fall with the block's size, so the most are at one end of its range.
    std::uint64_t most = 0;
    for (const std::uint32_t size : {SmLimits::kMaxBlockSize, 1U}) {
      block_size_ = size;
      std::uint64_t trips = 1;
      for (now_ = value_of(*start); (value_of(condition) != 0) == stays; ++trips) {
        const std::uint64_t after = value_of(next);
        const bool geometric = after != now_ && (after <= (now_ + 1ULL) / 2 || after >= 2ULL * now_);
        if (!geometric || trips > kMostTrips) return {};
        now_ = static_cast<std::uint32_t>(after);
      }
      most = std::max(most, trips);
    }
    return {size_word_ ? TripCount::Kind::AtMost : TripCount::Kind::Exact, most};
  }

 private:
  static constexpr std::uint64_t kMostTrips = 33;

  // Whether it is made of constants, one counter and one dimension of the block.
  // NOLINTNEXTLINE(misc-no-recursion): `terms_left_` bounds it.
  bool is_computable(ValueId id) {
    const Value value = program_.values[id];
    if (--terms_left_ < 0) return false;
    if (value.op == Op::Constant) return true;
    if (value.op == Op::Merged) return value.number == shape_.header && counter_.emplace(counter_.value_or(id)) == id;
    if (value.op == Op::ConstantWord) {
      const std::optional<std::uint32_t> first = program_.notes.block_size_offset;
      const std::optional<std::uint32_t> offset = program_.values.constant_of(value.operands[0]);
      const bool is_size = value.number == 0 && first && offset && *offset - *first < sizeof(Dim3);
      return is_size && size_word_.emplace(size_word_.value_or(id)) == id;
    }
    for (unsigned at = 0; value.op >= Op::Add && at < operand_count(value.op); ++at) {
      if (!is_computable(value.operands[at])) return false;
    }
    return value.op >= Op::Add;
  }

  // NOLINTNEXTLINE(misc-no-recursion): `is_computable` has bounded it.
  [[nodiscard]] std::uint32_t value_of(ValueId id) const {
    const Value& value = program_.values[id];
    if (value.op == Op::Constant) return value.number;
    if (value.op < Op::Add) return value.op == Op::Merged ? now_ : block_size_;
    std::array<std::uint32_t, 3> words{};
    for (unsigned at = 0; at < operand_count(value.op); ++at) words[at] = value_of(value.operands[at]);
    return compute(value.op, value.number, words[0], words[1], words[2]);
  }

  const Program& program_;
  const Loop& shape_;
  std::uint32_t loop_;
  int terms_left_ = 96;
  std::optional<ValueId> counter_;
  std::optional<ValueId> size_word_;
  std::uint32_t now_ = 0;
  std::uint32_t block_size_ = 0;
};

class Counter {
 public:
  Counter(const Program& program, std::uint32_t loop) : program_(program), index_(loop) {}

  // What the test that ends `block` allows, as if the loop had no other exit.
  [[nodiscard]] TripCount through_exit(std::uint32_t block) const {
    const std::uint32_t branch = program_.cfg.blocks()[block].end - 1;
    const auto condition = condition_of(program_.code[branch]);
    if (!condition) return {};
    const ValueId taken = program_.values.after(branch, condition->first);
    // The opposite of a comparison is that comparison, XOR 1.
    const Value outer = program_.values[taken];
    const bool opposite = outer.op == Op::Xor && program_.values.constant_of(outer.operands[1]) == 1U;
    const Value test = opposite ? program_.values[outer.operands[0]] : outer;
    if (test.op != Op::Equal && test.op != Op::Less && test.op != Op::LessSigned) return {};

    auto counter = progression(test.operands[0]);
    auto bound = progression(test.operands[1]);
    if (!counter || !bound)
      return GeometricCounter(program_, index_).count(taken, stays_if_taken(block) != condition->second);
    Relation stay = test.op == Op::Equal ? Relation::Equal : Relation::Less;
    if (stays_if_taken(block) == (condition->second != opposite)) stay = negated(stay);
    if (counter->step == 0) {
      std::swap(counter, bound);
      stay = mirrored(stay);
    }
    if (counter->step == 0 || bound->step != 0 || !bound->start_known) return {};
    const auto passes = passes_while(*counter, stay, bound->start, test.op == Op::LessSigned);
    if (!passes) return {};
    if (counter->start_known) return {TripCount::Kind::Exact, *passes};
    const bool counts_up = static_cast<std::int32_t>(counter->step) > 0;
    const bool to_a_bound = stay == Relation::Less || stay == Relation::LessOrEqual;
    return counts_up && to_a_bound ? TripCount{TripCount::Kind::Likely, *passes} : TripCount{};
  }

 private:
  // The one predicate that decides a branch, and whether it is inverted.
  static std::optional<std::pair<Slot, bool>> condition_of(const Instruction& branch) {
    if (branch.flow == Flow::IndirectBranch || !branch.conditional()) return std::nullopt;
    if (!branch.has_condition) return std::pair(slot_of(branch.guard), branch.guard.inverted);
    if (!branch.guard.always()) return std::nullopt;
    for (const Operand& operand : branch.operands()) {
      if (is_predicate(operand) && operand.reads != 0)
        return std::pair(slot_of(operand), operand.has(Operand::kInverted));
    }
    return std::nullopt;
  }

  [[nodiscard]] bool stays_if_taken(std::uint32_t block) const {
    return block + 1 == program_.cfg.blocks().size() || !program_.forest.contains(index_, block + 1);
  }

  [[nodiscard]] std::optional<Progression> progression(ValueId value) const {
    Values& values = program_.values;
    if (const auto number = values.constant_of(value)) return Progression{*number};
    const auto [base, offset] = values.split_offset(value);
    const std::optional<Recurrence> counter = values.recurrence(base);
    const auto step = counter && counter->loop == index_ ? values.constant_of(counter->step) : std::nullopt;
    if (!counter || !step) return std::nullopt;
    const auto start = counter->start ? values.constant_of(*counter->start) : std::nullopt;
    return Progression{start.value_or(0) + offset, *step, start.has_value()};
  }

  const Program& program_;
  std::uint32_t index_;
};

bool leaves(const Program& program, std::uint32_t loop, std::uint32_t block) {
  const Flow flow = program.instructions_of(block).back().flow;
  if (flow == Flow::Exit || flow == Flow::Return || flow == Flow::Trap) return true;
  return std::ranges::any_of(program.cfg.successors(block),
                             [&](std::uint32_t next) { return !program.forest.contains(loop, next); });
}

// NOLINTNEXTLINE(misc-no-recursion): it asks only about the loop around this one.
TripCount work_out_trips(const Program& program, std::uint32_t loop) {
  if (find_loop_entry(program, loop).never) return {TripCount::Kind::Exact, 0};
  const Loop& shape = program.forest.loops()[loop];
  if (shape.irreducible || shape.latches.size() > kMaxExitsTried) return {};
  const Counter counter(program, loop);
  TripCount best;
  std::size_t exits = 0;
  std::size_t tried = 0;
  for (auto block = shape.blocks.rbegin(); block != shape.blocks.rend(); ++block) {
    if (program.survey().blocks[*block].unknown != 0) return {};
    if (!leaves(program, loop, *block)) continue;
    ++exits;
    const bool every_pass = std::ranges::all_of(
        shape.latches, [&](std::uint32_t latch) { return program.dominators.dominates(*block, latch); });
    if (!every_pass || program.forest.loop_of(*block) != loop || ++tried > kMaxExitsTried) continue;
    const TripCount count = counter.through_exit(*block);
    const auto certainty = [](const TripCount& each) { return std::pair(each.kind, each.trips); };
    if (count.kind == TripCount::Kind::Unknown) continue;
    if (best.kind == TripCount::Kind::Unknown || certainty(count) < certainty(best)) best = count;
  }
  if (exits > 1 && best.kind == TripCount::Kind::Exact) best.kind = TripCount::Kind::AtMost;
  return best;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
TripCount count_trips(const Program& program, std::uint32_t loop) {
  program.kept_trips.resize(program.forest.loops().size());
  std::optional<TripCount>& kept = program.kept_trips[loop];
  return kept ? *kept : kept.emplace(work_out_trips(program, loop));
}

}  // namespace sassscope
