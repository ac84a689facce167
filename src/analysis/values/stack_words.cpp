#include "analysis/values/stack_words.hpp"

#include <algorithm>
#include <utility>

#include "analysis/resources/spills.hpp"

namespace sassscope {
namespace {

constexpr std::int64_t kStackWordBytes = 4;
constexpr std::uint32_t kMostInstructionsSearched = 1U << 15U;  // It keeps the cost linear in the code's size.

// The registers that an access moves. Null unless it moves whole words.
const Operand* moved_words(const Instruction& access) {
  const auto operands = access.operands();
  const auto data = std::ranges::find_if(
      operands, [](const Operand& each) { return each.role == OperandRole::Value && each.is_register(); });
  if (data == operands.end() || access.access_bytes % kStackWordBytes != 0) return nullptr;
  const bool whole = std::max(data->reads, data->writes) * kStackWordBytes == access.access_bytes;
  return whole || data->has(Operand::kFixed) ? &*data : nullptr;
}

}  // namespace

// Is shown the changes before a load, the nearest first.
struct StackWords::Search {
  std::int64_t offset = 0;
  bool is_private = false;  // The compiler marked it as a spill, so no pointer leads there.
  bool certain = false;
  std::vector<StackStore> stores;

  // Whether the search ends here on this path.
  bool ends_at(const Change& change, const Instruction& instruction) {
    if (change.kind != Change::Kind::AtOffset) {
      certain = certain && is_private && change.kind == Change::Kind::Anywhere;
      return change.kind == Change::Kind::MovesPointer;
    }
    if (change.offset >= offset + kStackWordBytes || change.offset + change.bytes <= offset) return false;
    const Operand* data = instruction.operation == Operation::Store ? moved_words(instruction) : nullptr;
    const bool copies = data != nullptr && (offset - change.offset) % kStackWordBytes == 0;
    if (copies) {
      const auto word = static_cast<Slot>((offset - change.offset) / kStackWordBytes);
      stores.push_back(
          {change.index, data->has(Operand::kFixed) ? std::nullopt : std::optional<Slot>(slot_of(*data) + word)});
    }
    const bool replaces = copies && instruction.guard.always();
    certain = certain && replaces && stores.size() == 1;
    return replaces;
  }
};

void StackWords::list_changes(Slot stack_pointer) {
  first_change_.reserve(cfg_.blocks().size() + 1);
  for (const Block& block : cfg_.blocks()) {
    first_change_.push_back(static_cast<std::uint32_t>(changes_.size()));
    for (std::uint32_t index = block.begin; index < block.end; ++index) {
      const Instruction& each = code_[index];
      if (each.guard.never()) continue;
      const Operand* result = result_of(each);
      const bool is_local = each.space == MemorySpace::Local;
      if (result != nullptr && stack_pointer - slot_of(*result) < result->writes) {
        changes_.push_back({index, Change::Kind::MovesPointer});
      } else if (each.flow == Flow::Call || each.flow == Flow::IndirectCall) {
        changes_.push_back({index, Change::Kind::Calls});
      } else if ((is_local || each.space == MemorySpace::Generic) && each.operation != Operation::Load) {
        const std::optional<std::int64_t> start = is_local ? stack_offset(each, stack_pointer) : std::nullopt;
        changes_.push_back(
            {index, start ? Change::Kind::AtOffset : Change::Kind::Anywhere, each.access_bytes, start.value_or(0)});
      }
    }
  }
  first_change_.push_back(static_cast<std::uint32_t>(changes_.size()));
}

StackWords::Search StackWords::search(std::uint32_t load, Slot slot, bool only_if_certain) {
  const Instruction& access = code_[load];
  if (access.space != MemorySpace::Local || access.operation != Operation::Load) return {};
  const std::optional<Slot> stack_pointer = semantics_.calling_convention().stack_pointer;
  const Operand* data = moved_words(access);
  const std::uint32_t home = cfg_.block_of(load);
  if (!stack_pointer || data == nullptr || slot - slot_of(*data) >= data->writes || !cfg_.reachable(home)) return {};
  const std::optional<std::int64_t> start = stack_offset(access, *stack_pointer);
  if (!start) return {};
  if (first_change_.empty()) list_changes(*stack_pointer);

  // An instruction set that guesses its spills (AMD) has several frame pointers, so equal offsets prove nothing.
  Search found{.offset = *start + kStackWordBytes * (slot - slot_of(*data)),
               .is_private = notes_.spills_marked && std::ranges::binary_search(notes_.spills, access.address),
               .certain = !notes_.spills_guessed};
  std::vector<bool> seen(cfg_.blocks().size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> blocks{{home, load}};  // Each with where its search starts.
  std::uint32_t searched = 0;
  while (!blocks.empty() && searched < kMostInstructionsSearched && (found.certain || !only_if_certain)) {
    const auto [block, end] = blocks.back();
    blocks.pop_back();
    // Around a loop, the load's own block is searched only as far as the load, where the search began.
    const bool is_back = block == home && end > load;
    std::uint32_t first = is_back ? load : cfg_.blocks()[block].begin;
    bool ended = false;
    const std::span own = std::span(changes_).first(first_change_[block + 1]).subspan(first_change_[block]);
    for (auto at = std::ranges::lower_bound(own, end, {}, &Change::index); at != own.begin() && !ended;) {
      if ((--at)->index < first) break;
      ended = found.ends_at(*at, code_[at->index]);
      if (ended) first = at->index;
    }
    searched += end - first;
    if (ended || is_back) continue;
    if (block == cfg_.routines()[cfg_.blocks()[block].routine].first_block) found.certain = false;
    for (const std::uint32_t source : cfg_.predecessors(block)) {
      if (!cfg_.reachable(source) || seen[source]) continue;
      seen[source] = true;
      blocks.emplace_back(source, cfg_.blocks()[source].end);
    }
  }
  found.certain = found.certain && blocks.empty() && found.stores.size() == 1;
  return found;
}

std::vector<StackStore> StackWords::stores(std::uint32_t load, Slot slot) { return search(load, slot, false).stores; }

std::optional<StackStore> StackWords::certain_store(std::uint32_t load, Slot slot) {
  const Search found = search(load, slot, true);
  return found.certain ? std::optional(found.stores.front()) : std::nullopt;
}

}  // namespace sassscope
