// Havlak's method, "Nesting of Reducible and Irreducible Loops": visit headers from the inside out, walk backwards
// from their latches, and let each finished loop stand in for all its blocks.
#include "analysis/flow/loops.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <ranges>

#include "analysis/flow/waits.hpp"

namespace sassscope {
namespace {

bool has_cycle(const Cfg& cfg) {
  return std::ranges::any_of(cfg.order(), [&cfg](std::uint32_t block) {
    return std::ranges::any_of(cfg.successors(block),
                               [&](std::uint32_t next) { return cfg.rank(next) <= cfg.rank(block); });
  });
}

class Nesting {
 public:
  explicit Nesting(const Cfg& cfg)
      : cfg_(cfg),
        enclosing_(cfg.blocks().size(), kNoIndex),
        stand_in_(cfg.blocks().size()),
        side_entries_(cfg.blocks().size()) {
    std::iota(stand_in_.begin(), stand_in_.end(), 0U);
    for (const std::uint32_t block : std::views::reverse(cfg.order())) gather(block);
  }

  // The header of the innermost loop around `block`, not counting a loop that `block` heads.
  [[nodiscard]] std::uint32_t enclosing(std::uint32_t block) const { return enclosing_[block]; }
  [[nodiscard]] bool has_side_entries(std::uint32_t header) const { return !side_entries_[header].empty(); }

 private:
  std::uint32_t find(std::uint32_t block) {
    while (stand_in_[block] != block) block = stand_in_[block] = stand_in_[stand_in_[block]];
    return block;
  }

  void reach(std::uint32_t header, std::uint32_t source) {
    if (!cfg_.reachable(source)) return;
    const std::uint32_t member = find(source);
    if (member == header) return;
    if (!cfg_.descends_from(member, header)) {
      side_entries_[header].push_back(member);
      return;
    }
    stand_in_[member] = enclosing_[member] = header;
    work_.push_back(member);
  }

  void gather(std::uint32_t header) {
    for (const std::uint32_t source : cfg_.predecessors(header)) {
      if (cfg_.descends_from(source, header)) reach(header, source);
    }
    while (!work_.empty()) {
      const std::uint32_t member = work_.back();
      work_.pop_back();
      for (const std::uint32_t source : cfg_.predecessors(member)) reach(header, source);
      for (const std::uint32_t source : side_entries_[member]) reach(header, source);
    }
  }

  const Cfg& cfg_;
  std::vector<std::uint32_t> enclosing_;
  std::vector<std::uint32_t> stand_in_;
  std::vector<std::vector<std::uint32_t>> side_entries_;
  std::vector<std::uint32_t> work_;
};

}  // namespace

LoopForest::LoopForest(const Cfg& cfg) : loop_of_(cfg.blocks().size(), kNoIndex) {
  if (!has_cycle(cfg)) return;
  const Nesting nesting(cfg);
  for (const std::uint32_t block : cfg.order()) {
    const std::uint32_t around = nesting.enclosing(block) == kNoIndex ? kNoIndex : loop_of_[nesting.enclosing(block)];
    loop_of_[block] = around;
    const auto is_latch = [&](std::uint32_t source) { return cfg.descends_from(source, block); };
    const std::uint32_t depth = around == kNoIndex ? 1 : loops_[around].depth + 1;
    if (depth <= kMaxDepth && std::ranges::any_of(cfg.predecessors(block), is_latch)) {
      loop_of_[block] = static_cast<std::uint32_t>(loops_.size());
      Loop& loop = loops_.emplace_back();
      loop.header = block;
      loop.parent = around;
      loop.depth = depth;
      loop.irreducible = nesting.has_side_entries(block);
      std::ranges::copy_if(cfg.predecessors(block), std::back_inserter(loop.latches), is_latch);
    }
    for (std::uint32_t each = loop_of_[block]; each != kNoIndex; each = loops_[each].parent) {
      loops_[each].blocks.push_back(block);
    }
  }
}

LoopForest::LoopForest(const Cfg& cfg, std::span<const Instruction> code, const Semantics& semantics)
    : LoopForest(cfg) {
  std::vector<bool> is_outer(loops_.size());
  for (const Loop& loop : loops_) {
    if (loop.parent != kNoIndex) is_outer[loop.parent] = true;
  }
  std::vector<std::uint32_t> numbers(loops_.size());
  std::uint32_t kept = 0;
  for (std::uint32_t old = 0; old < loops_.size(); ++old) {
    Loop& loop = loops_[old];
    if (loop.parent != kNoIndex) loop.parent = numbers[loop.parent];
    if (is_outer[old] || !(is_wait(code, cfg, semantics, loop) || polls_flag(code, cfg, semantics, loop))) {
      if (kept != old) loops_[kept] = std::move(loop);
      numbers[old] = kept++;
      continue;
    }
    numbers[old] = loop.parent;
    for (std::uint32_t outer = loop.parent; outer != kNoIndex; outer = loops_[outer].parent)
      loops_[outer].has_waits = true;
  }
  if (kept == loops_.size()) return;
  loops_.resize(kept);
  for (std::uint32_t& loop : loop_of_) {
    if (loop != kNoIndex) loop = numbers[loop];
  }
}

}  // namespace sassscope
