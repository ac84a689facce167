#include "analysis/values/warp_walk.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "analysis/flow/loop_entry.hpp"
#include "analysis/flow/rejoin.hpp"

// NOLINTBEGIN(misc-no-recursion): loops nest no deeper than LoopForest::kMaxDepth.
namespace sassscope {
namespace {

void stay_uncertain(WarpPath& path, std::uint32_t until, const Cfg& cfg) {
  const auto rank = [&cfg](std::uint32_t block) { return block == kNoIndex ? kNoIndex : cfg.rank(block); };
  if (!path.uncertain_until || rank(*path.uncertain_until) < rank(until)) path.uncertain_until = until;
}

LaneMask lanes_that_differ(const Lanes& a, const Lanes& b) {
  if (a.uniform && b.uniform) return a.words[0] != b.words[0] ? kAllLanes : 0;
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) mask |= a[lane] != b[lane] ? kLaneBits[lane] : 0;
  return mask;
}

bool have_equal_distances(const Lanes& a, const Lanes& b, LaneMask lanes) {
  if (a.uniform && b.uniform) return true;
  const auto first = static_cast<unsigned>(std::countr_zero(lanes));
  for (unsigned lane = first; lane < kLanes; ++lane) {
    if ((lanes & kLaneBits[lane]) != 0 && a[lane] - b[lane] != a[first] - b[first]) return false;
  }
  return true;
}

// The address of a load that gives equal data to the lanes whose addresses are equal.
std::optional<ValueId> plain_load_address(const Program& program, const Value& value) {
  const Instruction& load = program.code[value.number];
  if (value.op != Op::Loaded || (load.space != MemorySpace::Global && load.space != MemorySpace::Shared)) return {};
  const Requests requests = program.semantics.requests(load);
  if (requests.count != 1 || requests.slots[0].kind != RequestKind::Load) return {};
  return program.values.split_offset(program.values.address(value.number, requests.slots[0])).first;
}

// Whether what comes around a loop to `merge` is a multiple or a fraction, as the stride of a tree is.
bool is_scaled(const Values& values, ValueId source, const Value& merge) {
  const Value& next = values[values.split_offset(source).first];
  const bool doubles = next.op == Op::Add && next.operands[0] == next.operands[1];
  const bool shifts = next.op >= Op::ShiftLeft && next.op <= Op::ShiftRightSigned;
  return next.depth >= merge.depth && !is_predicate(merge.slot()) &&
         (doubles || shifts || next.op == Op::Multiply || next.op == Op::Or);
}

}  // namespace

Warp warp_of(const Dim3& block, std::uint32_t number) {
  Warp warp;
  const std::uint32_t threads = block[0] * block[1] * block[2];
  const std::uint32_t first = number * kLanes;
  Dim3 thread = {first % block[0], first / block[0] % block[1], first / (block[0] * block[1])};
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (std::size_t axis = 0; axis < thread.size(); ++axis) warp.thread[axis][lane] = thread[axis];
    for (std::size_t axis = 0; ++thread[axis] == block[axis] && axis != 2; ++axis) thread[axis] = 0;
  }
  if (threads - first < kLanes) warp.lanes = (1U << (threads - first)) - 1;
  return warp;
}

WarpPath narrowed(WarpPath path, const Lanes& condition, bool holds, std::uint32_t rejoin, const Cfg& cfg) {
  const LaneMask all = path.lanes;
  path.lanes &= (holds ? condition.holds() : ~condition.holds()) | condition.opaque;
  if ((all & condition.opaque) != 0 && condition.has(LaneFacts::kVarying)) stay_uncertain(path, rejoin, cfg);
  if (path.lanes == 0) {
    path.lanes = all & condition.assumed;
    ++path.speculations;
  }
  return path;
}

WarpWalk::WarpWalk(const Program& program, std::vector<ValueId> wanted, const LaneValues::Constants& constants)
    : program_(program), blocks_(program.cfg.blocks().size()) {
  const std::span<const Loop> loops = program.forest.loops();
  for (std::uint32_t loop = 0; loop < loops.size(); ++loop) {
    const LoopEntry entry = find_loop_entry(program, loop);
    blocks_[loops[loop].header].never_runs = entry.never;
    if (entry.deciding_passes != 0)
      blocks_[loops[loops[loop].parent].header].deciding_passes = static_cast<std::uint8_t>(entry.deciding_passes);
  }
  find_conditions(wanted);
  find_slice(std::move(wanted), constants);
  std::ranges::stable_sort(merges_, {}, &Merge::block);
  for (std::uint32_t at = 0; at < merges_.size(); ++at) {
    BlockState& state = blocks_[merges_[at].block];
    if (state.merge_count++ == 0) state.first_merge = at;
  }
  arriving_.resize(merges_.size());
}

void WarpWalk::find_conditions(std::vector<ValueId>& wanted) {
  const Cfg& cfg = program_.cfg;
  for (const std::uint32_t block : cfg.order(0)) {
    const std::uint32_t index = cfg.blocks()[block].end - 1;
    const Instruction& last = program_.code[index];
    BlockState& state = blocks_[block];
    const Operand* target = last.flow == Flow::Next || cfg.blocks()[block].ends_in_call ? nullptr : last.code_address();
    if (const std::uint32_t at = target == nullptr ? kNoIndex : index_at(program_.code, target->value);
        at != kNoIndex) {
      if (std::ranges::count(cfg.successors(block), cfg.block_of(at)) != 0) state.target = cfg.block_of(at);
    }
    const bool ends = last.flow == Flow::Exit || last.flow == Flow::Return || last.flow == Flow::Trap;
    if (!last.conditional() || (state.target == kNoIndex && !ends) || last.flow == Flow::IndirectBranch) continue;
    const bool rare = program_.semantics.idiom(last) == Idiom::RarelyTakenBranch || repeats_wait(block, state.target);
    state.condition = rare ? program_.values.constant(0) : program_.values.condition(index);
    if (state.condition) wanted.push_back(*state.condition);
  }
}

// A warp goes through a cycle that is no loop once, as if it had nothing to wait for.
bool WarpWalk::repeats_wait(std::uint32_t from, std::uint32_t to) const {
  if (to == kNoIndex || !program_.cfg.descends_from(from, to)) return false;
  const std::uint32_t loop = program_.forest.loop_of(to);
  return loop == kNoIndex || program_.forest.loops()[loop].header != to;
}

void WarpWalk::find_slice(std::vector<ValueId> wanted, const LaneValues::Constants& constants) {
  Values& values = program_.values;
  std::vector<std::uint8_t> seen;
  slice_.reserve(2 * values.size());
  std::vector<std::pair<ValueId, std::uint8_t>> opaque;
  LaneValues::LoadAddresses loads;
  // `wanted` is a stack with room to spare, so that operands go onto it without a branch.
  std::size_t top = wanted.size();
  const auto want = [&](ValueId id) {
    wanted.resize(std::max(wanted.size(), top + 1));
    wanted[top++] = id;
  };
  while (top != 0) {
    const ValueId id = wanted[--top];
    if (id >= seen.size()) seen.resize(2 * values.size());
    if (std::exchange(seen[id], 1) != 0) continue;
    slice_.push_back(id);
    if (top + 3 > wanted.size()) wanted.resize(2 * top + 3);
    if (const Value& made = values[id]; made.op >= Op::ConstantWord) {
      const unsigned count = operand_count(made.op);
      const std::array<ValueId, 3> operands = made.operands;
      const std::uint8_t* const is_seen = seen.data();
      ValueId* const stack = wanted.data();
      for (unsigned at = 0; at < operands.size(); ++at) {
        stack[top] = operands[at];
        top += static_cast<std::size_t>(at < count) & static_cast<std::size_t>(is_seen[operands[at]] == 0) &
               static_cast<std::size_t>(values[operands[at]].op != Op::Constant);
      }
      continue;
    }
    const Value value = values[id];
    if (value.op == Op::Loaded || value.op == Op::Unknown) {
      if (const std::optional<ValueId> address = plain_load_address(program_, value)) {
        want(loads.emplace_back(value.number, *address).second);
      } else {
        opaque.emplace_back(id, LaneValues::opaque_flags(program_, id));
      }
    }
    if (value.op != Op::Merged) continue;
    const auto first_source = static_cast<std::uint32_t>(sources_.size());
    for (const std::uint32_t from : program_.cfg.predecessors(value.number)) {
      sources_.push_back(program_.cfg.reachable(from) ? values.incoming(id, from) : id);
      want(sources_.back());
    }
    const std::optional<Recurrence> recurrence = values.recurrence(id);
    const bool steps = recurrence && values.constant_of(recurrence->step);
    const bool keeps_distances =
        steps || (recurrence && (LaneValues::opaque_flags(program_, recurrence->step) & LaneFacts::kVarying) == 0);
    merges_.push_back({value.number, id, first_source, steps, keeps_distances});
    const auto scales = [&](ValueId source) { return is_scaled(values, source, value); };
    if (!recurrence && std::ranges::any_of(std::span(sources_).subspan(first_source), scales)) {
      blocks_[value.number].irregular = true;
    }
  }
  values_.emplace(program_, constants);
  for (const auto& [id, flags] : opaque) values_->set_opaque(id, flags);
  values_->set_load_addresses(std::move(loads));
}

std::uint32_t WarpWalk::rejoin_of(std::uint32_t block) {
  if (rejoins_.empty()) rejoins_ = find_rejoins(program_.code, program_.cfg);
  return rejoins_[block];
}

void WarpWalk::forget() {
  opaque_flags_ = 0;
  for (Lanes& each : arriving_) set_uniform(each, 0);
}

void WarpWalk::run(const Warp& warp, WalkLimits& limits, WarpVisitor& visitor) {
  limits_ = &limits;
  visitor_ = &visitor;
  values().start(warp);
  for (BlockState& state : blocks_) state.waiting = {};
  const std::uint32_t entry = program_.cfg.order(0).front();
  for (std::uint32_t at = 0; at < blocks_[entry].merge_count; ++at) {
    static_cast<LaneFacts&>(arriving_[blocks_[entry].first_merge + at]) = {.opaque = kAllLanes};
  }
  blocks_[entry].waiting.lanes = warp.lanes;
  run_blocks(program_.cfg.order(0));
}

void WarpWalk::run_blocks(std::span<const std::uint32_t> blocks) {
  const LoopForest& forest = program_.forest;
  limits_->work -= std::ssize(blocks) / 4;
  for (const std::uint32_t block : blocks) {
    if (blocks_[block].waiting.lanes == 0) continue;
    const std::uint32_t loop = forest.loop_of(block);
    if (loop == round_.loop) {
      run_block(block);
    } else if (forest.loops()[loop].header == block && forest.loops()[loop].parent == round_.loop) {
      run_loop(loop);
    }
  }
}

void WarpWalk::run_loop(std::uint32_t loop) {
  const Loop& shape = program_.forest.loops()[loop];
  BlockState& header = blocks_[shape.header];
  const LaneMask entered = header.waiting.lanes;
  const Round outer = std::exchange(round_, {.loop = loop, .speculations = header.waiting.speculations});
  std::uint32_t most = header.irregular ? limits_->other_iterations : limits_->counted_iterations;
  // No pass of a triangular nest stands for the others, so it is followed until it ends by itself.
  if (header.deciding_passes != 0) most = std::max(most, header.deciding_passes + 1U);
  if (round_.speculations != 0) most = std::min(most, header.irregular ? 8U : 1U);
  for (std::uint32_t iteration = 1; header.waiting.lanes != 0 && !round_.last; ++iteration) {
    round_.last =
        iteration >= most || limits_->work <= 0 || header.merge_count == 0 || (round_.opaque_exit && iteration > 2);
    round_.parked = outer.parked | (entered & ~header.waiting.lanes);
    run_blocks(shape.blocks);
  }
  if (most == 1 && header.waiting.lanes != 0) probe_loop(loop);
  header.waiting = {};
  if (round_.cut || round_.opaque_exit) {
    for (const Merge& merge : std::span(merges_).subspan(header.first_merge, header.merge_count)) {
      Lanes& value = values().merge(merge.id);
      (round_.opaque_exit ? value.opaque : value.assumed) = kAllLanes;
      value.flags |= round_.opaque_exit.value_or(0);
      value.low_bits = 0;
      if (round_.opaque_exit && !value.uniform && !merge.keeps_distances) value.flags |= LaneFacts::kVarying;
    }
    for (const std::uint32_t block : shape.blocks) values().merges_changed(block);
  }
  round_ = outer;
}

// One iteration does not stand for the others if data steers the next, as in a binary search. A second one shows that.
void WarpWalk::probe_loop(std::uint32_t loop) {
  const Loop& shape = program_.forest.loops()[loop];
  const BlockState& header = blocks_[shape.header];
  bool steered = false;
  for (std::uint32_t at = header.first_merge; at < header.first_merge + header.merge_count; ++at) {
    const LaneMask turned = arriving_[at].opaque & ~values().of(merges_[at].id, kAllLanes).opaque;
    steered = steered || ((turned & header.waiting.lanes) != 0 && arriving_[at].has(LaneFacts::kData));
  }
  if (!steered || probed_loop_ != kNoIndex || limits_->work <= 0) return;
  probed_loop_ = loop;
  run_blocks(shape.blocks);
  probed_loop_ = kNoIndex;
}

void WarpWalk::run_block(std::uint32_t block) {
  BlockState& state = blocks_[block];
  WarpPath path = std::exchange(state.waiting, {});
  if (path.uncertain_until == block) path.uncertain_until.reset();
  for (std::uint32_t at = state.first_merge; at < state.first_merge + state.merge_count; ++at) {
    // Lanes that left the loop before the warp first came here have no value to keep.
    const bool keeps = round_.parked != 0 && values().is_of_this_warp(merges_[at].id);
    Lanes& value = values().merge(merges_[at].id);
    if (keeps) {
      const LaneFacts before = arriving_[at];
      arriving_[at].blend(value, round_.parked);
      if (merges_[at].keeps_distances && !before.has(LaneFacts::kVarying)) {
        arriving_[at].flags &= ~LaneFacts::kVarying;
        arriving_[at].low_bits = std::min(before.low_bits, value.low_bits);
      }
    }
    copy_lanes(value, arriving_[at]);
    if (merges_[at].steps) value.flags |= LaneFacts::kSteps;
    // The last iteration that is followed also stands for the later ones, which may take other branches.
    if (merges_[at].steps && round_.last && value.uniform) value.assumed = kAllLanes;
  }
  values().merges_changed(block);
  limits_->work -= 1 + state.merge_count + static_cast<std::int64_t>(visitor_->enter(block, path));
  if (state.condition) return leave(block, path, *state.condition);
  const std::span<const std::uint32_t> successors = program_.cfg.successors(block);
  if (successors.size() > 1) opaque_flags_ = 0;
  for (const std::uint32_t next : successors) send(block, next, path);
}

bool WarpWalk::leaves_loop(std::uint32_t to) const {
  return round_.loop != kNoIndex && (to == kNoIndex || !program_.forest.contains(round_.loop, to));
}

void WarpWalk::leave(std::uint32_t block, const WarpPath& path, ValueId condition) {
  const Cfg& cfg = program_.cfg;
  const Lanes& holds = values().of(condition, path.lanes);
  const bool opaque = (holds.opaque & path.lanes) != 0;
  if (opaque) {
    opaque_flags_ = holds.flags & (LaneFacts::kData | LaneFacts::kVarying);
  } else {
    visitor_->branch(block, path, holds.holds() & path.lanes, (holds.assumed & path.lanes) == 0);
  }
  const bool falls_through = std::ranges::count(cfg.successors(block), block + 1) != 0;
  const std::array<std::uint32_t, 2> sides = {falls_through ? block + 1 : kNoIndex, blocks_[block].target};
  const std::uint32_t rejoin = opaque ? rejoin_of(block) : kNoIndex;
  for (const bool taken : {false, true}) {
    const std::uint32_t to = sides[taken ? 1 : 0];
    WarpPath side = narrowed(path, holds, taken, rejoin, cfg);
    if (leaves_loop(to) && to != kNoIndex) {
      const std::uint32_t header = program_.forest.loops()[round_.loop].header;
      if (opaque) round_.opaque_exit = opaque_flags_;
      const bool would_stay = side.lanes != path.lanes || side.speculations != path.speculations;
      if (round_.last && would_stay && program_.values[condition].depth > cfg.rank(header)) {
        round_.cut = true;
        side = path;
      }
    }
    if (to != kNoIndex && side.lanes != 0) send(block, to, side);
  }
}

// A path with fewer speculations displaces one with more. Where two equal paths bring the same lane, nothing says
// which of them it took.
void WarpWalk::send(std::uint32_t from, std::uint32_t to, const WarpPath& path) {
  const Cfg& cfg = program_.cfg;
  BlockState& state = blocks_[to];
  if (state.never_runs || (probed_loop_ != kNoIndex && !program_.forest.contains(probed_loop_, to))) return;
  if (cfg.rank(to) <= cfg.rank(from) && (path.speculations > round_.speculations || repeats_wait(from, to))) return;
  if (state.waiting.lanes != 0 && state.waiting.speculations < path.speculations) return;
  const bool first = state.waiting.lanes == 0 || path.speculations < state.waiting.speculations;
  const LaneMask twice = first ? 0 : state.waiting.lanes & path.lanes;
  const std::span<const std::uint32_t> predecessors = cfg.predecessors(to);
  const auto edge = static_cast<std::size_t>(std::ranges::lower_bound(predecessors, from) - predecessors.begin());
  for (std::uint32_t at = state.first_merge; at < state.first_merge + state.merge_count; ++at) {
    const Lanes& value = values().of(sources_[merges_[at].first_source + edge], path.lanes);
    Lanes& arriving = arriving_[at];
    if (first) {
      copy_lanes(arriving, value);
    } else {
      const LaneMask unsure = twice == 0 ? 0 : twice & (value.opaque | lanes_that_differ(arriving, value));
      if (unsure != 0 && !have_equal_distances(arriving, value, twice)) arriving.flags |= LaneFacts::kVarying;
      arriving.blend(value, path.lanes & ~twice);
      arriving.opaque |= unsure;
      if (unsure != 0) {
        arriving.flags |= opaque_flags_ | (value.opaque != 0 ? value.flags : 0);
        arriving.low_bits = 0;
      }
    }
    if (round_.cut && leaves_loop(to)) arriving.assumed = kAllLanes;
  }
  if (first) {
    state.waiting = path;
    return;
  }
  state.waiting.lanes |= path.lanes;
  if (path.uncertain_until) stay_uncertain(state.waiting, *path.uncertain_until, cfg);
}

}  // namespace sassscope
// NOLINTEND(misc-no-recursion)
