#include "analysis/resources/mix.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/cost/fma_depth.hpp"

namespace sassscope {
namespace {

void count_access(const Instruction& instruction, std::uint32_t count, std::vector<Mix::Access>& accesses) {
  const Mix::Access access{instruction.operation == Operation::Store, instruction.space, instruction.access_bytes};
  const auto kind = [](const Mix::Access& entry) { return std::tuple(entry.store, entry.space, entry.bytes); };
  auto place = std::ranges::lower_bound(accesses, kind(access), {}, kind);
  if (place == accesses.end() || kind(*place) != kind(access)) place = accesses.insert(place, access);
  place->count += count;
}

// Returns whether the instruction is of a class that `Mix` counts.
bool count_class(const Instruction& instruction, std::uint32_t count, Mix& mix) {
  if (instruction.operation == Operation::Load || instruction.operation == Operation::Store) {
    count_access(instruction, count, mix.accesses);
  } else if (instruction.flow == Flow::Branch || instruction.flow == Flow::IndirectBranch) {
    mix.branches += count;
  } else if (instruction.operation == Operation::Barrier) {
    mix.barriers += count;
  } else {
    if (!instruction.known()) mix.unknown += count;
    return false;
  }
  return true;
}

// Some instruction sets tell only by their arithmetic that an operation is packed.
std::uint32_t elements_of(const Instruction& instruction, const Semantics& semantics) {
  const bool packable = instruction.precision == Precision::Half && instruction.operation <= Operation::FloatAdd;
  const std::uint32_t each = instruction.operation == Operation::FloatFma ? 2 : 1;
  return std::max<std::uint32_t>(instruction.elements, packable ? semantics.arithmetic(instruction) / each : 0);
}

// Instructions that count alike.
struct AlikeGroup {
  std::uint64_t key = 0;
  const Instruction* first = nullptr;
  std::uint32_t count = 0;
};

// All that `count_mix` looks at.
std::uint64_t alike_key(const Instruction& instruction, const Semantics& semantics) {
  std::uint64_t key = instruction.opcode;
  const auto add = [&key](auto... bytes) { ((key = key << 8U | static_cast<std::uint8_t>(bytes)), ...); };
  const unsigned guard = instruction.guard.index | (instruction.guard.inverted ? 8U : 0U);
  add(instruction.operation, instruction.space, instruction.access_bytes, instruction.flow,
      elements_of(instruction, semantics), ((guard + 1) >> 4U) | (instruction.co_issued ? 2U : 0U));
  return key;
}

// Telling classes apart takes branches that are hard to predict, so it is done once for each group. Now and then two
// groups have the same key.
void group_alike(std::span<const Instruction> code, const Semantics& semantics, std::vector<AlikeGroup>& groups) {
  constexpr unsigned kPlaceBits = 9;
  std::array<std::uint32_t, std::size_t{1} << kPlaceBits> places{};
  groups.assign(1, {.key = UINT64_MAX});  // Where an empty place points.
  for (const Instruction& instruction : code) {
    const std::uint64_t key = alike_key(instruction, semantics);
    std::uint32_t& place = places[(key * 0x9E3779B97F4A7C15U) >> (64 - kPlaceBits)];
    if (groups[place].key != key) {
      place = static_cast<std::uint32_t>(groups.size());
      groups.push_back({key, &instruction});
    }
    ++groups[place].count;
  }
  groups.erase(groups.begin());
}

}  // namespace

std::uint32_t Mix::count_of(std::string_view opcode) const {
  const auto found = std::ranges::find(opcodes, opcode, &Opcode::name);
  return found == opcodes.end() ? 0 : found->count;
}

std::uint32_t Mix::loads() const {
  std::uint32_t total = 0;
  for (const Access& access : accesses)
    total += !access.store && access.space != MemorySpace::Constant ? access.count : 0;
  return total;
}

std::uint32_t Mix::stores() const {
  std::uint32_t total = 0;
  for (const Access& access : accesses) total += access.store ? access.count : 0;
  return total;
}

Mix count_mix(std::span<const Instruction> code, const Cfg& cfg, const LoopForest& forest, const Semantics& semantics,
              const std::function<std::string_view(std::uint16_t opcode)>& mnemonic) {
  thread_local std::vector<AlikeGroup> groups;
  group_alike(code, semantics, groups);
  std::ranges::sort(groups, {}, &AlikeGroup::key);
  Mix mix;
  thread_local std::vector<Mix::Opcode> opcodes;
  opcodes.clear();
  bool has_chains = false;
  for (std::optional<std::uint16_t> last_opcode; const auto& [key, first, count] : groups) {
    if (std::exchange(last_opcode, first->opcode) != first->opcode) opcodes.push_back({mnemonic(first->opcode)});
    opcodes.back().count += count;
    has_chains |= lengthens_fma_chain(*first);
    (first->co_issued ? mix.dual_issued : mix.instructions) += count;
    if (first->guard.never() && first->known()) continue;  // ptxas pads with loads that never run.
    mix.operations[static_cast<std::size_t>(first->operation)] += count * elements_of(*first, semantics);
    if (!count_class(*first, count, mix)) opcodes.back().classified = false;
  }
  // Names differ within a letter or two, so this is quicker than memcmp.
  std::ranges::sort(opcodes, std::ranges::lexicographical_compare, &Mix::Opcode::name);
  mix.opcodes = opcodes;
  if (mix.unknown == 0) mix.fma_chain_depth = has_chains ? fma_chain_depth(code, cfg, forest, semantics) : 0;
  return mix;
}

}  // namespace sassscope
