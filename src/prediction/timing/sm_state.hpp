// What the simulation of an SM knows of its warps, schedulers and blocks. Times are in cycles.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "prediction/timing/block_barriers.hpp"
#include "prediction/timing/constant_lines.hpp"
#include "prediction/timing/fitted.hpp"
#include "prediction/timing/issue_costs.hpp"
#include "prediction/timing/queue.hpp"

namespace sassscope::prediction {

inline constexpr double kParked = HUGE_VAL;

// When each of the last few groups of asynchronous work is done.
class Groups {
 public:
  void commit(double done) { times_[++count_ % times_.size()] = done; }
  [[nodiscard]] double all_but(std::uint32_t pending) const {
    return pending >= count_ || pending >= times_.size() ? 0 : times_[(count_ - pending) % times_.size()];
  }

 private:
  std::array<double, 16> times_{};
  std::uint32_t count_ = 0;
};

struct WarpState {
  std::uint32_t index = 0;  // Of its next instruction.
  std::uint32_t end = 0;    // Of that instruction's segment.
  const std::uint32_t* segment = nullptr;
  const std::uint32_t* last_segment = nullptr;
  const Event* event = nullptr;
  double issued = 0;
  std::array<double, 8> scoreboards{};
  std::uint32_t block = 0;
  std::uint32_t number = 0;  // In its block.
  std::uint32_t scheduler = 0;
  std::uint32_t seat = 0;
  double loaded = 0;  // When all that it has under way of each kind is done.
  double stored = 0;
  double copied = 0;
  double multiplied = 0;
  std::array<Groups, 6> groups;  // By scoreboard.
  Groups products;
};

struct Scheduler {
  double next = kParked;
  std::vector<double> ready;  // By seat, the oldest warp first.
  std::vector<std::uint32_t> warps;
  std::uint32_t last = kNoIndex;  // The warp.
  double free = 0;
  std::array<double, kUnitCount> units{};
  std::array<double, 2> banks{};
  Queue tensor;
  ConstantLines constants;
  std::array<double, kQueuedAccesses> queued{};
  std::uint32_t accesses = 0;
  bool multipliers_turn = false;

  // When the queue to the memory system is empty.
  [[nodiscard]] double last_queued() const { return std::ranges::max(queued); }

  // Where FP32 has two pipes, its instructions take turns on them, and one of the two is the multiplier.
  [[nodiscard]] std::size_t unit_for(const IssueCost& cost) const {
    const bool multiplies = cost.unit == Unit::Fp32 && (multipliers_turn || !cost.has_two_pipes);
    return static_cast<std::size_t>(multiplies ? Unit::Multiplier : cost.unit);
  }

  // When its unit, the register banks and the queue to the memory system can take the instruction.
  [[nodiscard]] double earliest(const IssueCost& cost, bool follows_itself) const {
    if (cost.is_removed) return 0;
    if (cost.pipe == Pipe::Memory || cost.pipe == Pipe::Shuffle || cost.pipe == Pipe::SpecialRegister)
      return queued[accesses % kQueuedAccesses];
    if (cost.pipe == Pipe::GroupTensor) return tensor.free - kProductBacklog;
    const auto& reads = follows_itself ? cost.reads_after_reuse : cost.reads;
    if (reads[0] + reads[1] == 0) return units[unit_for(cost)];
    return std::max({units[unit_for(cost)], banks[0] + std::min<double>(reads[0] - kReadWindow, 0),
                     banks[1] + std::min<double>(reads[1] - kReadWindow, 0)});
  }

  void occupy(const IssueCost& cost, bool follows_itself, double now) {
    const auto& reads = follows_itself ? cost.reads_after_reuse : cost.reads;
    for (std::size_t bank = 0; bank < reads.size(); ++bank) banks[bank] = std::max(banks[bank], now) + reads[bank];
    if (cost.unit != Unit::None) units[unit_for(cost)] = now + (cost.has_two_pipes ? 2 * cost.interval : cost.interval);
    multipliers_turn = multipliers_turn != cost.has_two_pipes;
  }
};

struct BlockState {
  BlockBarriers barriers;
  std::uint32_t live = 0;
  double ends = 0;
  std::unordered_map<std::uint32_t, Queue> words;  // That compare-and-swap loops update.
};

}  // namespace sassscope::prediction
