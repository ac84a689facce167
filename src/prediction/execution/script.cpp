#include "prediction/execution/script.hpp"

#include <algorithm>

#include "analysis/flow/waits.hpp"
#include "model/launch.hpp"
#include "prediction/execution/slice.hpp"
#include "prediction/execution/step_writer.hpp"

namespace sassscope::prediction {
namespace {

constexpr std::uint64_t kFewestIndices = 1024;
constexpr std::uint64_t kMostIndices = 1U << 22U;  // Most tables that data indexes fit in L2.
constexpr std::size_t kMostLoopsWithBounds = 256;  // Each takes a pass over the whole kernel.

Segment::End end_of(const Instruction& last, const Block& block) {
  if (block.ends_in_call) return Segment::End::Call;
  switch (last.flow) {
    case Flow::Next:
      return Segment::End::Next;
    case Flow::IndirectBranch:
      return Segment::End::Table;
    case Flow::Return:
      return Segment::End::Return;
    case Flow::Exit:
    case Flow::Trap:
      return Segment::End::Exit;
    default:
      return Segment::End::Branch;
  }
}

// Gives the first segment of each block.
std::vector<std::uint32_t> write_segments(const PredictedLaunch& launch, Constants& constants, Script& script) {
  const Program& program = launch.program;
  const std::uint64_t threads = std::min(volume(*launch.words.grid), kMostIndices) * volume(*launch.words.block);
  StepWriter writer(script, constants, static_cast<std::uint32_t>(std::clamp(threads, kFewestIndices, kMostIndices)));
  std::vector<std::uint32_t> firsts;
  for (std::uint32_t number = 0; number < program.cfg.blocks().size(); ++number) {
    const Block& block = program.cfg.blocks()[number];
    const std::uint32_t loop = script.cycles.loop_of(number);
    firsts.push_back(static_cast<std::uint32_t>(script.segments.size()));
    for (std::uint32_t index = block.begin, begin = index; index != block.end; ++index) {
      Dispatch dispatch;
      program.semantics.dispatch(program.code[index], dispatch);
      writer.add(index, dispatch);
      const bool gathers = dispatch.action == Action::GatherMarked || dispatch.action == Action::GatherAll;
      if (!gathers && index + 1 != block.end) continue;
      script.segments.push_back(
          {.instructions = {begin, index + 1},
           .steps = {begin, index + 1},
           .end = gathers ? Segment::End::Gather : end_of(program.code[index], block),
           .block = number,
           .loop = loop,
           .heads_loop = begin == block.begin && loop != kNoIndex && script.cycles.loops()[loop].header == number,
           .rare = launch.frequency.rare[number]});
      begin = index + 1;
    }
  }
  return firsts;
}

void link_segments(const std::vector<std::uint32_t>& firsts, Script& script) {
  const Program& program = script.program;
  const auto segment_at = [&](std::int64_t address) {
    const std::uint32_t index = index_at(program.code, address);
    return index == kNoIndex ? kNoIndex : firsts[program.cfg.block_of(index)];
  };
  for (Segment& segment : script.segments) {
    const Instruction& last = program.code[segment.instructions.end - 1];
    const std::uint32_t callee = program.cfg.blocks()[segment.block].callee;
    if (segment.end == Segment::End::Call && callee != kNoIndex) {
      segment.target = firsts[program.cfg.routines()[callee].first_block];
    } else if (segment.end == Segment::End::Branch && last.code_address() != nullptr) {
      segment.target = segment_at(last.code_address()->value);
    } else if (segment.end == Segment::End::Table) {
      const auto table = std::ranges::find(program.notes.jump_tables, last.address, &CodeNotes::JumpTable::address);
      if (table != program.notes.jump_tables.end()) {
        std::ranges::transform(table->targets, std::back_inserter(segment.table), segment_at);
      } else {
        for (const std::uint32_t next : program.cfg.successors(segment.block)) segment.table.push_back(firsts[next]);
      }
    }
  }
}

// Whether a loop's counter cannot be followed through it by its step alone.
bool is_rough(const Calculation& calculation) {
  const Op op = calculation.op;
  return !calculation.on_predicates && (op == Op::And || op == Op::Or || op == Op::Xor || op == Op::ShiftRight ||
                                        op == Op::MultiplyHigh || op == Op::MultiplyHighSigned);
}

template <typename Visit>
void for_each_step_in(const Script& script, std::uint32_t loop, const Visit& visit) {
  for (std::uint32_t number = 0; number < script.segments.size(); ++number) {
    if (!script.in_loop(loop, number)) continue;
    for (const Step& step : part_of(script.steps, script.segments[number].steps)) visit(step, script.segments[number]);
  }
}

// Data that is loaded before a loop and bounds it gets the values that make the loop's range `trips` long. Two words
// from one place are taken as its two ends, as in a sparse matrix's row offsets.
void assume_bounds(std::uint32_t loop, Script& script) {
  const Program& program = script.program;
  const Slice exits = slice_of(script, Goal::Exits, loop, true);
  std::vector<std::pair<Calculation*, ValueId>> bounds;
  for (const Step& step : script.steps) {
    for (std::uint32_t at = step.calculations.begin; at != step.calculations.end; ++at) {
      Calculation& calculation = script.calculations[at];
      if (!exits.calculations[at] || !is_typical(calculation) || calculation.number == Calculation::kZero) continue;
      if (calculation.limit <= 2 || calculation.number == Calculation::kSuccess) continue;
      const ValueId place = calculation.op == Op::Loaded ? program.values.address(step.index) : kNoIndex - at;
      bounds.emplace_back(&calculation,
                          calculation.op == Op::Loaded ? program.values.split_offset(place).first : place);
    }
  }
  for (const auto& [calculation, base] : bounds) {
    const bool is_pair = std::ranges::count(bounds, base, &std::pair<Calculation*, ValueId>::second) == 2;
    const bool is_set = calculation->number == Calculation::kLength || calculation->number == Calculation::kOffset;
    if (is_set && !script.loops[loop].trips_given) continue;
    calculation->number = is_pair ? Calculation::kOffset : Calculation::kLength;
    calculation->limit = script.loops[loop].trips;
  }
}

void describe_loop(const PredictedLaunch& launch, std::uint32_t number, const Slice& needed, Script& script) {
  const Program& program = script.program;
  LoopScript& loop = script.loops[number];
  loop.closing = program.cfg.blocks()[std::ranges::max(script.cycles.loops()[number].latches)].end - 1;
  const Slice exits = slice_of(script, Goal::Exits, number);
  const Slice control = slice_of(script, Goal::Control, number);
  bool retries = is_wait(program.code, program.cfg, program.semantics, script.cycles.loops()[number]);
  const std::uint32_t own = program.forest.loop_of(script.cycles.loops()[number].header);
  loop.watches.begin = static_cast<std::uint32_t>(script.watches.size());
  for_each_step_in(script, number, [&](const Step& step, const Segment& segment) {
    const Instruction& instruction = program.code[step.index];
    loop.has_inner_loops = loop.has_inner_loops || program.forest.loop_of(segment.block) != own;
    loop.has_global_accesses |= step.action == Action::Access && instruction.space != MemorySpace::Shared;
    for (std::uint32_t at = step.assignments.begin; at != step.assignments.end; ++at) {
      const WordIndex to = script.assignments[at].to;
      if (needed.assignments[at] && !is_predicate(to)) loop.carried.push_back(to);
      if (script.assignments[at].guess == kNoIndexOfWord) continue;
      if (needed.assignments[at]) loop.floats.push_back(to);
      loop.exit_on_floats = loop.exit_on_floats || exits.assignments[at];
    }
    for (std::uint32_t at = step.calculations.begin; at != step.calculations.end; ++at) {
      Calculation& calculation = script.calculations[at];
      if (exits.calculations[at] && is_typical(calculation)) {
        loop.exit_on_data = true;
        loop.compares_and_swaps = loop.compares_and_swaps || calculation.number == Calculation::kSuccess;
        retries = retries || instruction.operation == Operation::Atomic ||
                  launch.frequency.idioms[step.index] == Idiom::OrderedAccess;
      }
      const bool tests = calculation.op == Op::Equal || calculation.op == Op::Less || calculation.op == Op::LessSigned;
      if (segment.loop != number || !control.calculations[at] || !(tests || is_rough(calculation))) continue;
      calculation.watch = static_cast<std::uint32_t>(script.watches.size());
      script.watches.push_back({at, number, exits.calculations[at]});
    }
  });
  loop.watches.end = static_cast<std::uint32_t>(script.watches.size());
  std::ranges::sort(loop.carried);
  loop.carried.erase(std::unique(loop.carried.begin(), loop.carried.end()), loop.carried.end());
  const std::optional<std::uint32_t> given =
      launch.given_trips && !retries ? launch.given_trips(loop.closing) : std::nullopt;
  loop.trips_given = given.has_value();
  loop.trips = given.value_or(retries ? 1 : static_cast<std::uint32_t>(Frequency::kAssumedTrips));
  loop.retries = retries;
  if (!loop.exit_on_data && !retries && number < kMostLoopsWithBounds) assume_bounds(number, script);
}

// Leaves out what nothing needs, so that a warp passes over arithmetic at no cost.
void keep_only(const Slice& needed, Script& script) {
  const std::vector<Calculation> calculations = std::exchange(script.calculations, {});
  const std::vector<Assignment> assignments = std::exchange(script.assignments, {});
  const std::vector<Step> steps = std::exchange(script.steps, {});
  const auto keep = [](Range range, const std::vector<bool>& kept, const auto& from, auto& to) {
    const auto begin = static_cast<std::uint32_t>(to.size());
    for (std::uint32_t at = range.begin; at != range.end; ++at) {
      if (kept[at]) to.push_back(from[at]);
    }
    return Range{begin, static_cast<std::uint32_t>(to.size())};
  };
  for (Segment& segment : script.segments) {
    const auto begin = static_cast<std::uint32_t>(script.steps.size());
    for (Step step : part_of(steps, segment.steps)) {
      step.calculations = keep(step.calculations, needed.calculations, calculations, script.calculations);
      step.assignments = keep(step.assignments, needed.assignments, assignments, script.assignments);
      const bool ends = segment.end != Segment::End::Next && step.index + 1 == segment.instructions.end;
      if (ends || step.action != Action::None || step.assignments.begin != step.assignments.end)
        script.steps.push_back(step);
    }
    segment.steps = {begin, static_cast<std::uint32_t>(script.steps.size())};
  }
  for (std::uint32_t at = 0; at < script.calculations.size(); ++at) {
    if (script.calculations[at].watch != kNoIndex) script.watches[script.calculations[at].watch].calculation = at;
  }
}

}  // namespace

Script::Script(const PredictedLaunch& launch, Constants& constants)
    : program(launch.program), cycles(program.cfg), loops(cycles.loops().size()) {
  link_segments(write_segments(launch, constants, *this), *this);
  guess_floats_of_data(*this);
  const Slice needed = slice_of(*this, Goal::Everything);
  for (std::uint32_t loop = 0; loop < loops.size(); ++loop) describe_loop(launch, loop, needed, *this);
  keep_only(needed, *this);
  unset = needed.inputs;
}

}  // namespace sassscope::prediction
