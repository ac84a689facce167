#include "analysis/flow/waits.hpp"

#include <algorithm>

namespace sassscope {
namespace {

constexpr std::uint32_t kLongestWait = 48;  // Instructions. One that backs off reads a clock, and sleeps.

constexpr unsigned kMostCountingSteps = 4;  // That count attempts or lengthen a pause. More are a search.

std::uint32_t size_of(const Cfg& cfg, const Loop& cycle) {
  std::uint32_t size = 0;
  for (const std::uint32_t block : cycle.blocks) size += cfg.blocks()[block].size();
  return size;
}

// Whether an iteration reads what the one before it wrote.
bool carries_values(std::span<const Instruction> code, const Cfg& cfg, const Loop& cycle) {
  std::vector<Slot> written;
  std::vector<Slot> read_first;
  const auto read = [&](Slot slot) {
    if (std::ranges::count(written, slot) == 0) read_first.push_back(slot);
  };
  for (const std::uint32_t block : cycle.blocks) {
    for (const Instruction& each : code.subspan(cfg.blocks()[block].begin, cfg.blocks()[block].size())) {
      for_each_read(each, read);
      for_each_write(each, [&](Slot slot) { written.push_back(slot); });
    }
  }
  return std::ranges::find_first_of(read_first, written) != read_first.end();
}

}  // namespace

bool does_work(const Instruction& instruction, const Semantics& semantics) {
  const Operation operation = instruction.operation;
  return !instruction.known() || operation == Operation::Store || operation == Operation::AsyncCopy ||
         operation == Operation::Matrix || operation == Operation::Surface || instruction.flow == Flow::Call ||
         instruction.flow == Flow::IndirectCall || semantics.arithmetic(instruction) != 0;
}

bool is_wait(std::span<const Instruction> code, const Cfg& cfg, const Semantics& semantics, const Loop& cycle) {
  if (size_of(cfg, cycle) > kLongestWait || cycle.irreducible) return false;
  if (std::ranges::all_of(cycle.latches, [&](std::uint32_t latch) {
        return semantics.idiom(code[cfg.blocks()[latch].end - 1]) == Idiom::EachLaneBranch;
      })) {
    return true;
  }
  bool polls = false;
  unsigned accesses = 0;
  for (const std::uint32_t block : cycle.blocks) {
    for (const Instruction& each : code.subspan(cfg.blocks()[block].begin, cfg.blocks()[block].size())) {
      if (does_work(each, semantics) || each.operation == Operation::Barrier) return false;
      const Idiom idiom = semantics.idiom(each);
      if (idiom == Idiom::Poll || idiom == Idiom::RegisterBudget) {
        polls = true;
      } else if (each.space != MemorySpace::None && each.space != MemorySpace::Constant) {
        ++accesses;
      }
    }
  }
  // If every iteration starts alike, only another thread can end it: it spins on a flag or a lock.
  return polls ? accesses == 0 : accesses == 1 && !carries_values(code, cfg, cycle);
}

bool polls_flag(std::span<const Instruction> code, const Cfg& cfg, const Semantics& semantics, const Loop& cycle) {
  if (size_of(cfg, cycle) > kLongestWait || cycle.irreducible) return false;
  std::vector<Slot> written;
  std::vector<Slot> addresses;
  std::vector<Slot> from_flag;
  bool decides = false;
  unsigned steps = 0;
  for (const std::uint32_t block : cycle.blocks) {
    for (const Instruction& each : code.subspan(cfg.blocks()[block].begin, cfg.blocks()[block].size())) {
      if (does_work(each, semantics)) return false;
      const bool is_integer = each.operation >= Operation::IntegerAdd && each.operation <= Operation::Shift;
      steps += is_integer && each.operation != Operation::IntegerCompare ? 1 : 0;
      const bool loads = each.space != MemorySpace::None && each.space != MemorySpace::Constant;
      if (loads && semantics.idiom(each) != Idiom::OrderedAccess) return false;
      bool depends = loads;
      for_each_read(each, [&](Slot slot) {
        depends = depends || std::ranges::count(from_flag, slot) != 0;
        if (loads) addresses.push_back(slot);
      });
      decides = decides || (depends && each.flow != Flow::Next);
      for_each_write(each, [&](Slot slot) {
        written.push_back(slot);
        std::erase(from_flag, slot);
        if (depends) from_flag.push_back(slot);
      });
    }
  }
  const bool only_counts =
      steps <= kMostCountingSteps && std::ranges::find_first_of(addresses, written) == addresses.end();
  return decides && (only_counts || !carries_values(code, cfg, cycle));
}

}  // namespace sassscope
