#include "analysis/cost/frequency.hpp"

#include <algorithm>

#include "analysis/flow/prefetch.hpp"
#include "analysis/flow/waits.hpp"
#include "model/by_form.hpp"

namespace sassscope {
namespace {

constexpr double kRareShare = 1e-4;
constexpr double kBlockProductSlots = 128;      // One thread starts the product for a whole block.
constexpr double kMostRuns = 1e30;              // Keeps sums finite, however deep the loops.
constexpr std::uint32_t kLongestWaitLoop = 12;  // Instructions.

// The successor of `block` that a rare condition leads to, or kNoIndex.
std::uint32_t rare_successor(const Program& program, const Frequency& frequency, std::uint32_t block) {
  const auto successors = program.cfg.successors(block);
  const std::uint32_t last = program.cfg.blocks()[block].end - 1;
  const Instruction& branch = program.code[last];
  if (successors.size() != 2 || branch.flow != Flow::Branch) return kNoIndex;
  const std::uint32_t taken = successors[0] == block + 1 ? successors[1] : successors[0];
  if (frequency.idioms[last] == Idiom::RarelyTakenBranch) return taken;
  if (branch.guard.index == Guard::kTrue) return kNoIndex;
  const std::uint32_t test = program.definitions.nearest_write(last, slot_of(branch.guard));
  if (test == kNoIndex || frequency.idioms[test] != Idiom::LargeAngleCheck) return kNoIndex;
  return branch.guard.inverted ? block + 1 : taken;
}

std::vector<bool> find_rare_blocks(const Program& program, const Frequency& frequency, std::span<const Call> calls) {
  const Cfg& cfg = program.cfg;
  std::vector<bool> rare(cfg.blocks().size());
  for (const Call& call : calls) {
    const std::uint32_t block = cfg.block_of(call.index);
    if (call.helper.rare && block != 0 && !program.code[call.index].conditional()) rare[block] = true;
  }
  for (std::uint32_t routine = 0; routine < cfg.routines().size(); ++routine) {
    if (program.semantics.helper(routine_symbol(program, routine)).rare) {
      rare[cfg.routines()[routine].first_block] = true;
    }
  }
  for (const std::uint32_t block : cfg.order()) {
    const Instruction& last = program.instructions_of(block).back();
    const std::uint32_t above = program.dominators.parent(block);
    if (above != kNoIndex && (rare[above] || (last.flow == Flow::Trap && !last.conditional()))) rare[block] = true;
    const std::uint32_t next = rare_successor(program, frequency, block);
    if (next == kNoIndex) continue;
    // A block that the usual path joins is not rare.
    const auto only_way_in = [&](std::uint32_t from) { return from == block || cfg.rank(from) >= cfg.rank(next); };
    if (cfg.rank(next) > cfg.rank(block) && cfg.predecessors(next).size() <= 2 &&
        std::ranges::all_of(cfg.predecessors(next), only_way_in)) {
      rare[next] = true;
    }
  }
  return rare;
}

// Of the cycles that `is_wait` and `polls_flag` leave as loops, a short one around a barrier, a fence or a wait.
bool only_waits(const Program& program, const Loop& loop) {
  std::uint32_t size = 0;
  bool waits = false;
  for (const std::uint32_t block : loop.blocks) {
    size += program.cfg.blocks()[block].size();
    if (size > kLongestWaitLoop) return false;
    for (const Instruction& instruction : program.instructions_of(block)) {
      if (does_work(instruction, program.semantics)) return false;
      waits = waits || (instruction.operation >= Operation::Barrier && instruction.operation <= Operation::Wait);
    }
  }
  return waits;
}

// A loop around a wait that reads nothing but flags looks for a result of another block, as the look-back of a scan
// does. It mostly finds one at once.
bool looks_back(const Program& program, const Frequency& frequency, const Loop& loop) {
  if (!loop.has_waits) return false;
  bool loads = false;
  for (const std::uint32_t block : loop.blocks) {
    for (std::uint32_t index = program.cfg.blocks()[block].begin; index < program.cfg.blocks()[block].end; ++index) {
      const Instruction& each = program.code[index];
      if (each.operation == Operation::Matrix || each.operation == Operation::AsyncCopy) return false;
      if (each.space == MemorySpace::None || each.space == MemorySpace::Constant || each.space == MemorySpace::Local)
        continue;
      if (each.operation != Operation::Load || frequency.idioms[index] != Idiom::OrderedAccess) return false;
      loads = true;
    }
  }
  return loads;
}

double expected_trips(const Program& program, const Frequency& frequency, const Loop& loop, const TripCount& count) {
  const auto trips = static_cast<double>(count.trips);
  if (count.kind == TripCount::Kind::Exact || count.kind == TripCount::Kind::Likely) return trips;
  if (only_waits(program, loop) || looks_back(program, frequency, loop)) return 1;
  return count.kind == TripCount::Kind::AtMost ? std::min(trips, Frequency::kAssumedTrips) : Frequency::kAssumedTrips;
}

// Runs for each call of the block's routine.
void spread_within_routines(const Program& program, Frequency& frequency) {
  const auto loops = program.forest.loops();
  const auto share_of_passes = [&](std::uint32_t loop, std::uint32_t block) {
    const std::vector<std::uint32_t>& latches = loops[loop].latches;
    return program.dominators.dominates(block, latches.front()) || program.dominators.dominates(block, latches.back())
               ? 1.0
               : 0.5;
  };
  std::vector<double> passes(loops.size());
  for (std::uint32_t i = 0; i < loops.size(); ++i) {
    const Loop& loop = loops[i];
    const double entries =
        loop.parent == kNoIndex ? 1 : passes[loop.parent] * share_of_passes(loop.parent, loop.header);
    passes[i] = std::min(kMostRuns, entries * expected_trips(program, frequency, loop, frequency.trips[i]));
  }
  for (const std::uint32_t block : program.cfg.order()) {
    const std::uint32_t loop = program.forest.loop_of(block);
    frequency.repeats[block] = loop != kNoIndex;
    frequency.runs[block] = loop == kNoIndex ? 1 : passes[loop] * share_of_passes(loop, block);
    if (frequency.rare[block]) frequency.runs[block] *= kRareShare;
  }
}

// Callees follow their callers in the code, so one pass will do. A call backwards is recursion, and adds nothing.
void spread_into_callees(const Program& program, Frequency& frequency) {
  struct Entry {
    double runs = 0;
    bool repeats = false;
    bool usual = false;
  };
  std::vector<Entry> entries(program.cfg.routines().size());
  for (const std::uint32_t block : program.cfg.order()) {
    const Block& here = program.cfg.blocks()[block];
    if (const Entry& entry = entries[here.routine]; entry.runs != 0) {
      frequency.runs[block] = std::min(kMostRuns, frequency.runs[block] * entry.runs);
      frequency.repeats[block] = frequency.repeats[block] || entry.repeats;
      frequency.rare[block] = frequency.rare[block] || !entry.usual;
    }
    if (here.callee == kNoIndex || here.callee <= here.routine) continue;
    Entry& callee = entries[here.callee];
    callee.runs += frequency.runs[block];
    callee.repeats = callee.repeats || frequency.repeats[block];
    callee.usual = callee.usual || !frequency.rare[block];
  }
}

void sum_work(const Program& program, Frequency& frequency) {
  frequency.total_work = 0;
  for (const std::uint32_t block : program.cfg.order()) {
    frequency.work[block] = frequency.work_of_run[block] * frequency.runs[block];
    frequency.total_work += frequency.work[block];
  }
}

void find_idioms_and_work(const Program& program, Frequency& frequency) {
  struct Facts {
    std::uint32_t sixteenths = 0;  // Its work is a whole number of them.
    bool may_have_idiom = false;
  };
  const Semantics& semantics = program.semantics;
  const auto read = [&semantics](const Instruction& each) {
    return Facts{static_cast<std::uint32_t>(16 * work_of(each, semantics)), semantics.may_have_idiom(each)};
  };
  auto& forms = FormTable<decltype(read)>::of_this_thread();
  frequency.idioms.resize(program.code.size());
  frequency.work_of_run.reserve(program.cfg.blocks().size());
  for (const Block& block : program.cfg.blocks()) {
    std::uint64_t sixteenths = 0;
    for (std::uint32_t index = block.begin; index < block.end; ++index) {
      const Instruction& instruction = program.code[index];
      prefetch_instruction<1>(program.code, index + 24);
      forms.prefetch(program.code, index + 8);
      // Its guard is no part of its form.
      const Facts facts = instruction.guard.never() ? read(instruction) : forms.find(instruction, read);
      sixteenths += facts.sixteenths;
      if (facts.may_have_idiom) frequency.idioms[index] = semantics.idiom(instruction);
    }
    frequency.work_of_run.push_back(static_cast<double>(sixteenths) / 16);
  }
}

}  // namespace

double work_of(const Instruction& instruction, const Semantics& semantics) {
  switch (instruction.guard.never() ? Operation::Nop : instruction.operation) {
    case Operation::FloatFma:
    case Operation::FloatMultiply:
    case Operation::FloatAdd:
      return instruction.precision == Precision::Double ? 4 : 2;
    case Operation::Transcendental:
      return 4;
    case Operation::Matrix:
      if (semantics.shape_operand(instruction) != nullptr) return kBlockProductSlots;
      return std::max(8.0, semantics.arithmetic(instruction) / 16.0);
    case Operation::Load:
    case Operation::Store:
    case Operation::Atomic:
    case Operation::AsyncCopy:
    case Operation::Texture:
    case Operation::Surface:
      if (instruction.space == MemorySpace::Constant) return 1;
      return instruction.space == MemorySpace::Shared ? 2 : 6;
    default:
      return 1;
  }
}

Frequency estimate_frequency(const Program& program, std::span<const Call> calls) {
  Frequency frequency;
  find_idioms_and_work(program, frequency);
  for (std::uint32_t loop = 0; loop < program.forest.loops().size(); ++loop) {
    frequency.trips.push_back(count_trips(program, loop));
  }
  const std::size_t blocks = program.cfg.blocks().size();
  frequency.rare = find_rare_blocks(program, frequency, calls);
  frequency.runs.resize(blocks);
  frequency.repeats.resize(blocks);
  frequency.work.resize(blocks);
  spread_within_routines(program, frequency);
  spread_into_callees(program, frequency);
  sum_work(program, frequency);
  return frequency;
}

// Per warp that started. A block that never ran keeps a trace, since a call in it costs registers all the same.
void take_counts(const Program& program, const std::function<double(std::uint32_t)>& warps_at, Frequency& frequency) {
  constexpr double kUsualShare = 0.01;
  const double started = program.code.empty() ? 0 : warps_at(0);
  if (started == 0) return;
  frequency.measured = true;
  for (const std::uint32_t block : program.cfg.order()) {
    const double warps = warps_at(program.cfg.blocks()[block].begin);
    frequency.runs[block] = warps == 0 ? kRareShare : warps / started;
    if (frequency.runs[block] >= kUsualShare) frequency.rare[block] = false;
  }
  sum_work(program, frequency);
}

}  // namespace sassscope
