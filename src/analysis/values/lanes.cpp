#include "analysis/values/lanes.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/system/spare_buffer.hpp"
#include "model/effect.hpp"

// NOLINTBEGIN(misc-no-recursion): each recursion has a bound on its depth.
namespace sassscope {
namespace {

constexpr int kDeepestLanes = 400;
constexpr std::uint32_t kNeverStale = UINT32_MAX;
constexpr std::uint8_t kOpaqueFlags = LaneFacts::kData | LaneFacts::kVarying;

[[gnu::always_inline]] inline WordSource either(WordSource a, WordSource b) {
  const bool clash = (static_cast<int>(a != b) & static_cast<int>(a != kNoWord) & static_cast<int>(b != kNoWord)) != 0;
  const auto mask = static_cast<WordSource>(-static_cast<int>(clash));  // A branch would be mispredicted.
  return static_cast<WordSource>((kOtherWords & mask) | (std::min(a, b) & ~mask));
}

[[gnu::always_inline]] inline void include(LaneFacts& facts, const LaneFacts& other, LaneMask lanes = kAllLanes) {
  facts.opaque |= other.opaque & lanes;
  facts.assumed |= other.assumed & lanes;
  facts.source = either(facts.source, other.source);
  facts.factor = either(facts.factor, other.factor);
  facts.flags |= (other.opaque & lanes) != 0 ? other.flags : other.flags & ~kOpaqueFlags;
  facts.low_bits = 0;
}

void note_if_uniform(Lanes& result) {
  std::uint32_t differences = 0;
  for (const std::uint32_t word : result.words) differences |= word ^ result.words[0];
  result.uniform = differences == 0;
}

const LaneWords& spread(const Lanes& value, LaneWords& room) {
  if (!value.uniform) return value.words;
  room.fill(value.words[0]);
  return room;
}

void compute_lanes(const Value& value, const Lanes& a, const Lanes& b, const Lanes& c, Lanes& result) {
  LaneWords left_room, right_room, third_room;  // NOLINT: each is filled before it is read.
  const LaneWords& left = spread(a, left_room);
  compute_each_lane(value.op, value.number, left, spread(b, right_room), &c == &a ? left : spread(c, third_room),
                    b.uniform, result.words);
  note_if_uniform(result);
}

// In `a and b`, a lane in which one side is surely false does not depend on the other. The same goes for `or`.
[[gnu::always_inline]] inline void settle_logic(bool is_and, const Lanes& a, const Lanes& b, LaneFacts& result) {
  const LaneMask a_decides = (is_and ? ~a.holds() : a.holds()) & ~a.opaque & ~a.assumed;
  const LaneMask b_decides = (is_and ? ~b.holds() : b.holds()) & ~b.opaque & ~b.assumed;
  result.opaque &= ~(a_decides | b_decides);
  result.assumed &= ~(a_decides | b_decides);
}

// Whether the operation's result depends on the size of an operand, and not merely by an offset.
bool scales(Op op) {
  return op == Op::Multiply || op == Op::And || op == Op::MultiplyHigh || op == Op::MultiplyHighSigned ||
         (op >= Op::ShiftLeft && op <= Op::ShiftRightSigned);
}

// An opaque operand is its words plus one unknown number. If the result is too, returns its `low_bits`.
std::optional<unsigned> low_bits_of_shifted(Op op, const Lanes& a, const Lanes& b) {
  constexpr unsigned kMostLowBits = 31;
  const auto low_bits = [](const Lanes& each) { return each.opaque != 0 ? each.low_bits : kMostLowBits; };
  if (op == Op::Add || op == Op::Subtract) return std::min(low_bits(a), low_bits(b));
  const Lanes& known = a.opaque == 0 ? a : b;
  const unsigned bits = low_bits(a.opaque == 0 ? b : a);
  if (known.opaque != 0) return std::nullopt;
  if (op == Op::Multiply && known.uniform) return std::min(kMostLowBits, bits + std::countr_zero(known[0]));
  if (op == Op::ShiftLeft && &known == &b && b.uniform && b[0] < 32) return std::min(kMostLowBits, bits + b[0]);
  if (op != Op::Or && op != Op::Xor) return std::nullopt;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (known[lane] >> bits != 0) return std::nullopt;
  }
  return bits;
}

void apply(const Value& value, const Lanes& a, const Lanes& b, const Lanes& c, Lanes& result) {
  LaneFacts facts{a.opaque, a.assumed, a.source, a.factor, a.flags};
  include(facts, b);
  if (&c != &a) include(facts, c);
  if (value.possible_bits == 1 && (facts.opaque | facts.assumed) != 0) {
    const bool of_predicates = (a[0] | b[0]) <= 1 && (value.op == Op::And || value.op == Op::Or);
    if (of_predicates) settle_logic(value.op == Op::And, a, b, facts);
  } else if (scales(value.op)) {
    const auto is_factor = [](const Lanes& each) { return each.source != kNoWord && !each.has(LaneFacts::kSteps); };
    if (is_factor(a) && !b.uniform) facts.factor = either(facts.factor, a.source);
    if (is_factor(b) && !a.uniform) facts.factor = either(facts.factor, b.source);
    if (is_factor(a) || is_factor(b)) facts.flags &= ~LaneFacts::kSteps;
  }
  const bool uniform = a.uniform && b.uniform && c.uniform;
  if (facts.opaque != 0) {
    const bool all_shifted = facts.opaque == kAllLanes && !facts.has(LaneFacts::kVarying) && value.possible_bits != 1;
    const std::optional<unsigned> low_bits = all_shifted ? low_bits_of_shifted(value.op, a, b) : std::nullopt;
    facts.low_bits = static_cast<std::uint8_t>(low_bits.value_or(0));
    // Where known lanes settle a part of `a and b`, the others all follow one unknown.
    const bool settled =
        facts.opaque != kAllLanes && value.possible_bits == 1 && value.op != Op::Xor && value.op < Op::Equal;
    if (!uniform && !low_bits && !settled) facts.flags |= LaneFacts::kVarying;
    if (facts.opaque == kAllLanes && !low_bits) return set_uniform(result, 0, facts);
  }
  if (uniform) return set_uniform(result, compute(value.op, value.number, a.words[0], b.words[0], c.words[0]), facts);
  set_facts(result, facts);
  compute_lanes(value, a, b, c, result);
  // Whatever the other side is, indices that differ equal it in one lane at most.
  if (value.op == Op::Equal && a.uniform != b.uniform) {
    const Lanes& index = a.uniform ? b : a;
    if (index.words[0] != index.words[1] && index.words[0] != index.words[2]) result.assumed &= result.holds() | 1U;
  }
}

void shuffle(const Lanes& value, const Lanes& from, Lanes& result) {
  LaneFacts facts = from.facts();
  include(facts, value);
  facts.opaque = facts.opaque != 0 ? kAllLanes : 0;
  facts.assumed = facts.assumed != 0 ? kAllLanes : 0;
  static_cast<LaneFacts&>(result) = facts;
  for (unsigned lane = 0; lane < kLanes; ++lane) result.words[lane] = value[from[lane] % kLanes];
  note_if_uniform(result);
  if (from.opaque != 0 && !from.uniform) result.flags |= LaneFacts::kVarying;
  if (!from.uniform || from.opaque != 0) return;
  result.flags &= ~LaneFacts::kVarying;
  result.factor = kNoWord;
}

void vote(const Lanes& predicate, LaneMask active, Lanes& result) {
  LaneFacts facts = predicate.facts();
  facts.opaque = (facts.opaque & active) != 0 ? kAllLanes : 0;
  facts.assumed = (facts.assumed & active) != 0 ? kAllLanes : 0;
  facts.flags &= ~LaneFacts::kVarying;
  facts.low_bits = 0;
  set_uniform(result, predicate.holds() & active, facts);
}

// What a short search backward tells of a value: whether it may differ between lanes, and whether it comes from data.
std::uint8_t trace_flags(const Program& program, ValueId id, int& steps) {
  const Value value = program.values[id];
  if (value.op == Op::Constant) return 0;
  if (--steps < 0) return LaneFacts::kVarying;
  if (value.op == Op::Special) return is_per_thread(static_cast<Special>(value.number)) ? LaneFacts::kVarying : 0;
  std::uint8_t flags = 0;
  for (unsigned at = 0; at < operand_count(value.op); ++at) flags |= trace_flags(program, value.operands[at], steps);
  if (value.op >= Op::ConstantWord) return flags;
  if (value.op == Op::Loaded || value.op == Op::Unknown) {
    const Instruction& maker = program.code[value.number];
    const bool pure = maker.operation <= Operation::Convert || maker.operation == Operation::Load;
    if (!pure || !maker.known() || maker.space == MemorySpace::Local) flags = LaneFacts::kVarying;
    if (value.op == Op::Loaded && maker.space != MemorySpace::Local) flags |= LaneFacts::kData;
    for (const Operand& operand : maker.operands()) {
      if (flags == kOpaqueFlags || operand.reads == 0 || !operand.is_register() ||
          operand.role == OperandRole::Descriptor)
        continue;
      flags |= trace_flags(program, program.values.before(value.number, slot_of(operand)), steps);
    }
  } else {
    flags = LaneFacts::kVarying;
  }
  return is_uniform(value.slot()) ? flags & ~LaneFacts::kVarying : flags;
}

}  // namespace

LaneMask Lanes::holds() const {
  if (uniform) return words[0] != 0 ? kAllLanes : 0;
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) mask |= kLaneBits[lane] & (words[lane] != 0 ? UINT32_MAX : 0);
  return mask;
}

void Lanes::blend(const Lanes& other, LaneMask mask) {
  if (mask == 0) return;
  opaque &= ~mask;
  assumed &= ~mask;
  include(*this, other, mask);
  if (opaque != 0) flags |= kVarying;  // The two parts have unknowns of their own.
  if (uniform && other.uniform && words[0] == other.words[0]) return;
  if (uniform) words.fill(words[0]);
  for (; mask != 0; mask &= mask - 1) words[std::countr_zero(mask)] = other[std::countr_zero(mask)];
  note_if_uniform(*this);
}

// The room of a thread's last kernel serves its next one.
LaneValues::Storage& LaneValues::spare_storage() {
  thread_local Storage storage;
  return storage;
}

LaneValues::LaneValues(const Program& program, const Constants& constants)
    : program_(program), constants_(constants), storage_(std::move(spare_storage())) {
  fit_spare_buffer(storage_.lanes, program.values.size());
  if (storage_.lanes.size() < program.values.size()) storage_.lanes.resize(program.values.size());
  storage_.versions.assign(program.values.size(), 0);
  storage_.changes.assign(program.cfg.order().size() + 1, 0);
}

LaneValues::~LaneValues() { spare_storage() = std::move(storage_); }

std::uint8_t LaneValues::opaque_flags(const Program& program, ValueId leaf, int steps) {
  return trace_flags(program, leaf, steps);
}

void LaneValues::set_opaque(ValueId leaf, std::uint8_t flags) {
  set_uniform(storage_.lanes[leaf], 0, {.opaque = kAllLanes, .flags = flags});
  storage_.versions[leaf] = kNeverStale;
}

void LaneValues::set_load_addresses(LoadAddresses loads) {
  load_addresses_ = std::move(loads);
  std::ranges::sort(load_addresses_);
}

void LaneValues::start(const Warp& warp) {
  warp_ = &warp;
  started_ = ++now_;
}

Lanes& LaneValues::merge(ValueId id) {
  storage_.versions[id] = ++now_;
  return storage_.lanes[id];
}

// The leaves of a value all dominate its use, so the deepest is passed again after any of the others has changed.
void LaneValues::merges_changed(std::uint32_t block) { storage_.changes[program_.cfg.rank(block) + 1] = ++now_; }

const Lanes& LaneValues::of(ValueId id, LaneMask active) {
  active_ = active;
  return get(id);
}

[[gnu::always_inline]] inline const Lanes& LaneValues::get(ValueId id) {
  const Value& value = program_.values[id];
  const std::uint32_t version = storage_.versions[id];
  const bool holds = version >= started_ && (value.op == Op::Merged || version >= storage_.changes[value.depth]);
  return holds ? storage_.lanes[id] : refresh(id);
}

const Lanes& LaneValues::refresh(ValueId id) {
  const Value& value = program_.values[id];
  Lanes& result = storage_.lanes[id];
  if (++depth_ > kDeepestLanes) {
    set_uniform(result, 0, {.opaque = kAllLanes, .flags = LaneFacts::kVarying});
  } else {
    work_out(value, result);
  }
  --depth_;
  storage_.versions[id] = value.op == Op::Constant ? kNeverStale : now_;
  return result;
}

void LaneValues::work_out(const Value& value, Lanes& result) {
  if (value.op == Op::Constant) return set_uniform(result, value.number);
  if (value.op == Op::Special) return read_special(static_cast<Special>(value.number), result);
  if (value.op == Op::Loaded) return read_loaded(value.number, result);
  if (value.op < Op::ConstantWord) return set_uniform(result, 0, {.opaque = kAllLanes, .flags = LaneFacts::kVarying});
  if (value.op == Op::Select || value.op == Op::Guarded) return select(value, result);
  const Lanes& a = get(value.operands[0]);
  if (value.op == Op::ConstantWord) return read_constant(value.number, a, result);
  if (value.op == Op::Ballot) return vote(a, active_, result);
  const Lanes& b = value.op < Op::CountOnes ? get(value.operands[1]) : a;
  if (value.op == Op::Shuffle) return shuffle(a, b, result);
  apply(value, a, b, value.op == Op::Permute ? get(value.operands[2]) : a, result);
}

void LaneValues::read_special(Special which, Lanes& result) const {
  const auto axis = static_cast<unsigned>(which) % 3;
  set_uniform(result, 0, {.flags = LaneFacts::kSteps});
  if (which == Special::Lane) {
    std::iota(result.words.begin(), result.words.end(), 0);
    result.uniform = false;
  } else if (is_per_thread(which)) {
    result.words = warp_->thread[axis];
    note_if_uniform(result);
  } else if (which <= Special::BlockZ) {
    result.words[0] = warp_->block[axis];
    result.assumed = warp_->block_assumed ? kAllLanes : 0;
  } else {
    result.flags = which == Special::SharedWindow ? LaneFacts::kShared : 0;
    result.assumed = which == Special::ClusterRank ? kAllLanes : 0;
  }
}

void LaneValues::read_constant(std::uint32_t bank, const Lanes& offset, Lanes& result) const {
  if (!offset.uniform || offset.opaque != 0) {
    return set_uniform(result, 0, {.opaque = kAllLanes, .flags = kOpaqueFlags});
  }
  const LaunchWord word = constants_(bank, offset.words[0]);
  set_uniform(result, word.value, word.facts);
}

void LaneValues::read_loaded(std::uint32_t index, Lanes& result) {
  LaneFacts facts = {.opaque = kAllLanes, .flags = kOpaqueFlags};
  const auto found = std::ranges::lower_bound(load_addresses_, index, {}, &LoadAddresses::value_type::first);
  if (found != load_addresses_.end() && found->first == index) {
    const Lanes& address = get(found->second);
    if (address.uniform && (address.opaque == 0 || !address.has(LaneFacts::kVarying))) facts.flags = LaneFacts::kData;
    facts.factor = address.factor;
  }
  set_uniform(result, 0, facts);
}

void LaneValues::select(const Value& value, Lanes& result) {
  const Lanes& condition = get(value.operands[0]);
  const LaneMask holds = condition.holds();
  if (condition.opaque == kAllLanes) {
    const auto differs = [&](ValueId id) {
      const Lanes& side = get(id);
      return !side.uniform || (side.opaque != 0 && side.has(LaneFacts::kVarying));
    };
    LaneFacts facts = condition.facts();
    if (facts.has(LaneFacts::kVarying) || differs(value.operands[1]) || differs(value.operands[2]))
      facts.flags |= LaneFacts::kVarying;
    return set_uniform(result, 0, facts);
  }
  copy_lanes(result, get(value.operands[holds != 0 ? 1 : 2]));
  if (holds != 0 && holds != kAllLanes) result.blend(get(value.operands[2]), ~holds);
  result.opaque |= condition.opaque;
  result.assumed |= condition.assumed;
  if (result.uniform && condition.uniform) result.source = either(result.source, condition.source);
  if (condition.opaque != 0) result.flags |= (condition.flags & kOpaqueFlags) | LaneFacts::kVarying;
}

}  // namespace sassscope
// NOLINTEND(misc-no-recursion)
