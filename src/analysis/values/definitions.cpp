#include "analysis/values/definitions.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <utility>

#include "analysis/flow/prefetch.hpp"
#include "analysis/values/slot_plan.hpp"
#include "model/by_form.hpp"

namespace sassscope {
namespace {

// Frontiers can take quadratic room. Past this many entries for each block, a needless merge does no harm.
constexpr std::size_t kFrontiersPerBlock = 64;
constexpr std::size_t kMostDefinitionsSearched = 256;

// How many of the sorted items are below `bound`. It has no branches, which would be mispredicted half the time.
template <typename Item, typename Key>
std::uint32_t count_below(std::span<const Item> items, std::uint32_t bound, const Key& key) {
  if (items.empty()) return 0;
  std::size_t last = 0;
  for (std::size_t count = items.size(); count > 1; count -= count / 2) {
    last += count / 2 & -static_cast<std::size_t>(key(items[last + count / 2]) < bound);
  }
  return static_cast<std::uint32_t>(last) + (key(items[last]) < bound ? 1 : 0);
}

}  // namespace

Definitions::Definitions(std::span<const Instruction> code, const Cfg& cfg, const Dominators& dominators,
                         const Semantics& semantics)
    : code_(code),
      cfg_(cfg),
      dominators_(dominators),
      convention_(semantics.calling_convention()),
      makes_calls_(cfg.routines().size()) {
  list_slots();
  sort_writes();
  for (const std::uint32_t block : cfg.order()) {
    if (!cfg.blocks()[block].ends_in_call) continue;
    calling_blocks_.push_back(block);
    makes_calls_[cfg.blocks()[block].routine] = true;
  }
}

void Definitions::list_slots() {
  constexpr std::size_t kUsualSlots = 4;
  std::vector<std::uint32_t> last_of_slot(kMachineSlots + 1);  // The first is for writes that do not count.
  std::uint32_t used = 0;
  std::uint32_t write = 1;
  slot_starts_.resize(2 * code_.size() + 1);
  stretches_.reserve(cfg_.blocks().size());
  const auto make_room = [&](std::size_t more) {
    if (used + more > slots_.size()) {
      slots_.resize(std::max(used + used / 2, static_cast<std::uint32_t>(kUsualSlots * code_.size())) + more);
      last_writes_.resize(slots_.size());
    }
    if (write + more <= writer_of_.size()) return;
    writer_of_.resize(std::max<std::size_t>(write, code_.size()) * 3 / 2 + more);
    slot_of_write_.resize(writer_of_.size());
  };
  static constexpr SlotPlan kNoPlan;
  auto& plans = FormTable<PlanSlots>::of_this_thread();
  for (std::uint32_t block = 0; block < cfg_.blocks().size(); ++block) {
    const Block range = cfg_.blocks()[block];
    const std::span<const std::uint32_t> from = cfg_.predecessors(block);
    const bool goes_on =
        from.size() == 1 && from[0] + 1 == block && !cfg_.blocks()[from[0]].ends_in_call && cfg_.reachable(block);
    stretches_.push_back(goes_on ? stretches_.back() : Stretch{block, write});
    for (std::uint32_t i = range.begin; i < range.end; ++i) {
      const Instruction& instruction = code_[i];
      prefetch_instruction<3>(code_, i + 10);
      plans.prefetch(code_, i + 4);
      const SlotPlan& plan = instruction.form != 0 ? plans.find(instruction) : kNoPlan;
      if (!plan.is_whole || used + SlotPlan::kRoom > slots_.size() || write + SlotPlan::kRoom > writer_of_.size())
          [[unlikely]] {
        std::size_t count = SlotPlan::kRoom;
        const auto note = [&](Slot slot) {
          ++count;
          if (slot >= last_of_slot.size() - 1) last_of_slot.resize(std::size_t{slot} + 2);
        };
        for_each_read(instruction, note);
        for_each_write(instruction, note);
        make_room(count);
      }
      std::uint32_t* const last = last_of_slot.data();
      const auto put_read = [slots = slots_.data(), last_writes = last_writes_.data(), last](std::size_t at, Slot slot)
                                __attribute__((always_inline)) {
                                  slots[at] = slot;
                                  last_writes[at] = last[slot + 1];
                                };
      const auto put_write = [&](std::uint32_t at, Slot slot, bool counts) __attribute__((always_inline)) {
        put_read(used + at, slot);
        last[(slot + 1) & -static_cast<Slot>(counts)] = write + at;
        writer_of_[write + at] = i;
        slot_of_write_[write + at] = slot;
      };
      std::uint32_t writes = plan.write_count;
      if (plan.is_whole) {
        put_read(used, slot_of(instruction.guard));
        used += instruction.guard.index != Guard::kTrue ? 1 : 0;
        for (std::size_t at = 0; at < plan.reads.size(); ++at) put_read(used + at, plan.reads[at].slot_in(instruction));
        used += plan.read_count;
        for (std::uint32_t at = 0; at < plan.writes.size(); ++at)
          put_write(at, plan.writes[at].slot_in(instruction), at < writes);
      } else {
        for_each_read(instruction, [&](Slot slot) { put_read(used++, slot); });
        for_each_write(instruction, [&](Slot slot) { put_write(writes++, slot, true); });
      }
      slot_starts_[2 * i + 1] = used;
      used += writes;
      write += writes;
      slot_starts_[2 * i + 2] = used;
    }
  }
  make_room(kSlotsSearched);
  writer_of_.resize(write);
  starts_.resize(last_of_slot.size());
}

void Definitions::sort_writes() {
  const auto count = static_cast<std::uint32_t>(writer_of_.size());
  for (std::uint32_t write = 1; write < count; ++write) ++starts_[slot_of_write_[write]];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  writers_.resize(count - 1);
  writes_.resize(count - 1);
  for (std::uint32_t write = count; --write != 0;) {
    const std::uint32_t at = --starts_[slot_of_write_[write]];
    writers_[at] = writer_of_[write];
    writes_[at] = write;
  }
  slot_of_write_ = std::vector<Slot>();
  site_ranges_.resize(starts_.size());
}

// The last write of `slot` before instruction `end`, or 0.
std::uint32_t Definitions::last_write_below(Slot slot, std::uint32_t end) const {
  const std::uint32_t below = slot < slot_count() ? count_below(writers(slot), end, std::identity()) : 0;
  return below == 0 ? 0 : writes_[starts_[slot] + below - 1];
}

bool Definitions::is_written(Slot slot, std::uint32_t begin, std::uint32_t end) const {
  const std::uint32_t write = last_write_below(slot, end);
  return write != 0 && writer_of_[write] >= begin;
}

// Of the registers that a callee outside this code changes, a compiler reads only the results.
bool Definitions::call_may_write(const Block& block, Slot slot) const {
  const bool is_result = slot >= convention_.first_argument && slot <= convention_.last_result;
  if (block.callee == kNoIndex) return is_result;
  const auto begin_of = [this](std::uint32_t routine) {
    return cfg_.blocks()[cfg_.routines()[routine].first_block].begin;
  };
  if (makes_calls_[block.callee]) {
    return is_result ||
           is_written(slot, begin_of(std::min(block.callee, 1U)), static_cast<std::uint32_t>(code_.size()));
  }
  return is_written(slot, begin_of(block.callee), cfg_.blocks()[cfg_.routines()[block.callee].end_block - 1].end);
}

void Definitions::find_frontiers() const {
  const auto blocks = static_cast<std::uint32_t>(cfg_.blocks().size());
  first_frontier_.assign(blocks, kNoIndex);
  frontier_kinds_.assign(blocks, kNoIndex);
  frontiers_.reserve(2 * std::size_t{blocks});
  pending_.resize(std::size_t{blocks} + 1);
  sites_.reserve(writes_.size());
  sites_up_to_.resize(writer_of_.size());
  keys_.resize(cfg_.order().size() / 32 + 1);
  last_write_.resize(cfg_.order().size());
  for (const std::uint32_t join : cfg_.order()) {
    if (frontiers_.size() > kFrontiersPerBlock * cfg_.blocks().size()) {
      always_merging_.push_back(join);
      continue;
    }
    for (std::uint32_t above : cfg_.predecessors(join)) {
      for (; above != dominators_.parent(join) && cfg_.reachable(above); above = dominators_.parent(above)) {
        std::uint32_t& first = first_frontier_[above];
        if (first != kNoIndex && frontiers_[first].block == join) break;
        frontiers_.push_back({join, std::exchange(first, static_cast<std::uint32_t>(frontiers_.size()))});
        frontier_kinds_[above] = frontiers_.back().next == kNoIndex ? join : blocks + above;
      }
    }
  }
}

// No block is pending twice.
void Definitions::find_sites(Slot slot) const {
  std::uint32_t lowest = kNoIndex;
  std::uint32_t highest = 0;
  std::size_t pending = 0;
  // Returns whether the block had no key yet.
  const auto set_key = [&](std::uint32_t key) __attribute__((always_inline)) {
    const std::uint64_t before = keys_[key / 64];
    keys_[key / 64] = before | std::uint64_t{1} << (key % 64);
    lowest = std::min(lowest, key);
    highest = std::max(highest, key);
    return (before >> (key % 64 & ~1U) & 3U) == 0;
  };
  const auto mark = [&](std::uint32_t block, bool written) __attribute__((always_inline)) {
    pending_[pending] = block;
    pending += set_key(2 * cfg_.rank(block) + (written ? 1 : 0)) ? 1 : 0;
  };
  std::uint32_t last_kind = kNoIndex;
  for (std::uint32_t at = starts_[slot], end = starts_[slot + 1]; at < end; ++at) {
    const std::uint32_t block = cfg_.block_of(writers_[at]);
    const std::uint32_t rank = cfg_.rank(block);
    if (rank == kNoIndex) continue;
    set_key(2 * rank + 1);
    last_write_[rank] = writes_[at];
    pending_[pending] = block;
    pending += std::exchange(last_kind, frontier_kinds_[block]) != frontier_kinds_[block] ? 1 : 0;
  }
  std::optional<std::uint32_t> callee;
  bool may_write = false;
  for (const std::uint32_t block : calling_blocks_) {
    const Block& caller = cfg_.blocks()[block];
    if (std::exchange(callee, caller.callee) != caller.callee) may_write = call_may_write(caller, slot);
    if (!may_write) continue;
    mark(block, true);
    last_write_[cfg_.rank(block)] = kNoIndex;
  }
  for (const std::uint32_t block : always_merging_) mark(block, false);
  while (pending != 0) {
    const std::uint32_t block = pending_[--pending];
    for (std::uint32_t at = first_frontier_[block]; at != kNoIndex; at = frontiers_[at].next) {
      mark(frontiers_[at].block, false);
    }
  }
  site_ranges_[slot].begin = static_cast<std::uint32_t>(sites_.size());
  for (std::uint32_t word = lowest / 64; word <= highest / 64; ++word) {
    for (std::uint64_t bits = std::exchange(keys_[word], 0); bits != 0; bits &= bits - 1) {
      const std::uint32_t key = 64 * word + static_cast<std::uint32_t>(std::countr_zero(bits));
      Site& site = sites_.emplace_back();
      site.key = key;
      site.write = last_write_[key / 2];
      sites_up_to_[(key % 2 != 0 && site.write != kNoIndex) ? site.write : 0] =
          static_cast<std::uint32_t>(sites_.size()) - site_ranges_[slot].begin;
    }
  }
  sites_up_to_[0] = 0;
  site_ranges_[slot].end = static_cast<std::uint32_t>(sites_.size());
}

// Valid until the next call.
inline std::span<const Definitions::Site> Definitions::sites_of(Slot slot) const {
  if (slot >= slot_count()) return {};
  if (first_frontier_.empty()) find_frontiers();
  if (site_ranges_[slot].begin == kNoIndex) find_sites(slot);
  return std::span(sites_).first(site_ranges_[slot].end).subspan(site_ranges_[slot].begin);
}

// A block's dominators have lower ranks, and the nearest has the highest.
void Definitions::search_start(std::uint32_t block, Slot slot, std::uint32_t near) const {
  SiteRange& range = site_ranges_[std::min(slot, slot_count())];
  const auto answer = [&](Definition::Kind kind, std::uint32_t place, std::uint32_t number = 0) {
    range.asked_block = block;
    range.answer.kind = kind;
    range.answer.place = place;
    range.answer.number = number;
  };
  if (!cfg_.reachable(block)) return answer(Definition::Kind::Entry, block);
  const std::uint32_t entry = cfg_.routines()[cfg_.blocks()[block].routine].first_block;
  const std::span<const Site> sites = sites_of(slot);
  const std::uint32_t bound = 2 * cfg_.rank(block) + 1;
  std::uint32_t count = sites.empty() ? 0 : sites_up_to_[near];
  const auto is_below = [&](std::uint32_t at) { return at < sites.size() && sites[at].key < bound; };
  count += is_below(count) ? 1 : 0;
  if (is_below(count) || (count != 0 && !is_below(count - 1)))
    count = count_below(sites, bound, [](const Site& site) { return site.key; });
  while (count != 0 && sites[count - 1].key / 2 >= cfg_.rank(entry)) {
    const Site site = sites[--count];
    const std::uint32_t above = cfg_.order()[site.key / 2];
    if (!dominators_.dominates(above, block)) continue;
    if (site.key % 2 == 0) return answer(Definition::Kind::Merge, above, range.begin + count);
    if (site.write == kNoIndex) return answer(Definition::Kind::Call, above);
    return answer(Definition::Kind::Write, writer_of_[site.write], site.write);
  }
  answer(Definition::Kind::Entry, entry);
}

Definition Definitions::after(std::uint32_t index, Slot slot) const {
  const std::uint32_t block = cfg_.block_of(index);
  const Block& range = cfg_.blocks()[block];
  if (range.ends_in_call && index + 1 == range.end && call_may_write(range, slot))
    return {Definition::Kind::Call, block};
  return from_last_write(last_write_below(slot, index + 1), slot, index);
}

std::vector<std::uint32_t> Definitions::reaching_writes(std::uint32_t index, Slot slot, std::size_t most) const {
  std::vector<std::uint32_t> found_writes;
  std::vector<Definition> queue = {before(index, slot)};
  const auto add = [&queue](Definition found) {
    if (queue.size() < kMostDefinitionsSearched && std::ranges::count(queue, found) == 0) queue.push_back(found);
  };
  for (std::size_t next = 0; next < queue.size() && found_writes.size() < most; ++next) {
    const Definition each = queue[next];
    if (each.kind == Definition::Kind::Write) {
      found_writes.push_back(each.place);
      if (!code_[each.place].guard.always()) add(before(each.place, slot));
    } else if (each.kind == Definition::Kind::Merge) {
      for (const std::uint32_t source : cfg_.predecessors(each.place)) add(after(cfg_.blocks()[source].end - 1, slot));
    }
  }
  return found_writes;
}

std::uint32_t Definitions::nearest_write(std::uint32_t index, Slot slot) const {
  if (const Definition own = before(index, slot); own.kind == Definition::Kind::Write) return own.place;
  const std::vector<std::uint32_t> found_writes = reaching_writes(index, slot, 1);
  return found_writes.empty() ? kNoIndex : found_writes.front();
}

}  // namespace sassscope
