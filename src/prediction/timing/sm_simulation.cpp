#include "prediction/timing/sm_simulation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/work_watch.hpp"
#include "model/gpus/sm_limits.hpp"
#include "prediction/timing/curve.hpp"
#include "prediction/timing/fitted.hpp"
#include "prediction/timing/instruction_cache.hpp"
#include "prediction/timing/sm_state.hpp"

namespace sassscope::prediction {
namespace {

using results::Bound;

class Sm {
 public:
  Sm(const Setting& setting, std::span<const BlockTrace> blocks)
      : setting_(setting),
        machine_(setting.machine),
        costs_(setting.costs),
        traces_(blocks),
        block_warps_(static_cast<std::uint32_t>(blocks.front().warps.size())),
        memory_(setting),
        code_(costs_.size()),
        blocks_(setting.resident_blocks),
        warps_(blocks_.size() * block_warps_),
        arrival_interval_(value_at(machine_.pipes.barrier_latency, 2) - value_at(machine_.pipes.barrier_latency, 1)),
        barrier_latency_(value_at(machine_.pipes.barrier_latency, 1) - arrival_interval_),
        start_interval_(std::max(machine_.starts.block_ns * setting.clock_ghz * setting.sharers,
                                 value_at(machine_.starts.block_cycles, block_warps_))) {
    result_.waits.resize(costs_.size());
    for (std::uint32_t block = 0; block < blocks_.size(); ++block) vacancies_.emplace_back(0, block);
  }

  Simulation run() && {
    while (true) {
      Scheduler& first = *std::ranges::min_element(schedulers_, {}, &Scheduler::next);
      if (next_start_ <= first.next && next_start_ != kParked) {
        start_block();
      } else if (first.next != kParked) {
        take_turn(first);
      } else if (!release_all()) {
        break;
      }
    }
    sum_up();
    return std::move(result_);
  }

 private:
  void plan_start() {
    const bool can_start = result_.starts.size() < traces_.size() && !vacancies_.empty();
    const double handed_out = result_.starts.size() < blocks_.size()
                                  ? kWarpStart * block_warps_ * static_cast<double>(result_.starts.size())
                                  : starts_.free;
    next_start_ = can_start ? std::max(std::ranges::min(vacancies_).first, handed_out) : kParked;
  }

  void start_block() {
    check_work();
    const double now = next_start_;
    const auto vacancy = std::ranges::min_element(vacancies_);
    const std::uint32_t block = vacancy->second;
    vacancies_.erase(vacancy);
    const BlockTrace& trace = traces_[result_.starts.size()];
    result_.starts.push_back({now, result_.instructions});
    // The first wave starts almost at once, though no launch is over sooner than its blocks can be handed out.
    starts_.serve(result_.starts.size() <= blocks_.size() ? -HUGE_VAL : now, start_interval_, kStartPatience);
    blocks_[block] = {BlockBarriers(block_warps_), block_warps_};
    for (std::uint32_t number = 0; number < block_warps_; ++number) {
      const std::uint32_t id = block * block_warps_ + number;
      const WarpTrace& own = trace.warps[number];
      Scheduler& scheduler = schedulers_[id % schedulers_.size()];
      WarpState& warp = warps_[id] = {.segment = own.segments.data(),
                                      .last_segment = &own.segments.back(),
                                      .event = own.events.data(),
                                      .issued = now,
                                      .block = block,
                                      .number = number,
                                      .scheduler = static_cast<std::uint32_t>(id % schedulers_.size()),
                                      .seat = static_cast<std::uint32_t>(scheduler.warps.size())};
      scheduler.warps.push_back(id);
      scheduler.ready.push_back(kParked);
      open_segment(warp);
      make_ready(warp, now);
    }
    plan_start();
  }

  void open_segment(WarpState& warp) const {
    const Range range = setting_.script.segments[*warp.segment & ~WarpTrace::kDiverges].instructions;
    warp.index = range.begin;
    warp.end = range.end;
  }

  void make_ready(WarpState& warp, double time) {
    for (unsigned waits = costs_[warp.index].scheduling.wait_mask; waits != 0; waits &= waits - 1)
      time = std::max(time, warp.scoreboards[std::countr_zero(waits)]);
    Scheduler& scheduler = schedulers_[warp.scheduler];
    scheduler.ready[warp.seat] = time;
    scheduler.next = std::min(scheduler.next, std::max(time, scheduler.free));
  }

  void take_turn(Scheduler& scheduler) {
    const double now = now_ = scheduler.next;
    const auto tries = [&](std::uint32_t seat) {
      if (scheduler.ready[seat] > now) return false;
      const std::uint32_t id = scheduler.warps[seat];
      scheduler.ready[seat] = scheduler.earliest(costs_[warps_[id].index], id == scheduler.last);
      if (scheduler.ready[seat] > now) return false;
      issue(scheduler, id, now);
      return true;
    };
    if (scheduler.last != kNoIndex && tries(warps_[scheduler.last].seat)) return;
    double next = kParked;
    for (std::uint32_t seat = 0; seat < scheduler.ready.size(); ++seat) {
      if (tries(seat)) return;
      next = std::min(next, scheduler.ready[seat]);
    }
    scheduler.next = next;
  }

  void issue(Scheduler& scheduler, std::uint32_t id, double now) {
    WarpState& warp = warps_[id];
    const IssueCost& cost = costs_[warp.index];
    result_.waits[warp.index] += now - std::exchange(warp.issued, now);
    result_.instructions += cost.is_removed ? 0 : 1;
    const bool follows_itself = std::exchange(scheduler.last, id) == id;
    if (cost.is_removed) {
      if (has_event(cost.action)) ++warp.event;
      return advance(warp, now);
    }
    scheduler.next = scheduler.free =
        now + std::min(cost.stall, 1.0F) + (cost.pipe == Pipe::WideMultiply ? kWideIssue : 0);
    scheduler.occupy(cost, follows_itself, now);
    unit_cycles_[static_cast<std::size_t>(cost.unit)] += cost.interval;
    if (cost.action == Action::None && cost.pipe != Pipe::Shuffle && cost.pipe != Pipe::GroupTensor &&
        cost.pipe != Pipe::Constant) {
      // A special register is read by way of the queue to the memory system.
      const double start = cost.pipe == Pipe::SpecialRegister ? std::max(now, scheduler.last_queued()) : now;
      hold_scoreboards(warp, cost, start + std::min<double>(cost.latency, kOperandRead), start + cost.latency);
      return advance(warp, now + cost.stall);
    }
    act(scheduler, warp, cost, now);
  }

  static void hold_scoreboards(WarpState& warp, const IssueCost& cost, double read, double written) {
    double& reading = warp.scoreboards[cost.scheduling.read_barrier];
    reading = std::max(reading, read);
    double& writing = warp.scoreboards[cost.scheduling.write_barrier];
    writing = std::max(writing, written);
    if (cost.scheduling.write_barrier < warp.groups.size()) warp.groups[cost.scheduling.write_barrier].commit(writing);
  }

  void enqueue(Scheduler& scheduler, WarpState& warp, const IssueCost& cost, MemorySystem::Served served) {
    scheduler.queued[scheduler.accesses++ % kQueuedAccesses] = served.taken;
    hold_scoreboards(warp, cost, served.taken + kOperandRead, served.done);
  }

  void access(Scheduler& scheduler, WarpState& warp, const IssueCost& cost, const Event& event, double now) {
    for (double& bank : scheduler.banks) bank += kResultCycles * cost.result_words;
    Issuer issuer{warp.block * block_warps_ + warp.number};
    for (const Scheduler& other : schedulers_)
      issuer.rivals += &other != &scheduler && other.last_queued() > now ? 1 : 0;
    MemorySystem::Served served = memory_.access(now, event, cost, issuer);
    // Warps that update one word fail until the one before them has succeeded.
    if (event.swaps) {
      const double turn = blocks_[warp.block].words[event.place].serve(now, kSwapInterval) - kSwapInterval;
      served.done = std::max(served.done, turn);
    }
    if (event.kind == RequestKind::Copy) {
      warp.copied = std::max(warp.copied, served.done);
    } else if (event.kind != RequestKind::Load && event.address != 0) {
      warp.stored = std::max(warp.stored, served.done);
    } else if (event.address != 0) {
      served.done = warp.loaded = std::max(warp.loaded, served.done);  // A warp's loads return in order.
    }
    enqueue(scheduler, warp, cost, served);
  }

  // The SM's constant cache serves one address at a time.
  void read_constants(WarpState& warp, const IssueCost& cost, double addresses, double now) {
    const double served = constants_.serve(now, addresses * kConstantInterval) - kConstantInterval;
    const double start = std::max(served, now + (addresses - 1) * kConstantReplay);
    hold_scoreboards(warp, cost, start + kOperandRead, start + cost.latency);
  }

  double read_uniformly(Scheduler& scheduler, const WarpState& warp, const Event& event, double now) {
    const bool is_refilled = result_.starts.size() > blocks_.size();
    const double ready =
        scheduler.constants.read(event.place, warp.block * block_warps_ + warp.number, is_refilled, now);
    const bool can_evict = scheduler.warps.size() >= kConstantLines;
    if (can_evict && scheduler.constants.has_drifted() && ready > now) result_.thrashing_constant = warp.index;
    return ready;
  }

  void multiply(Scheduler& scheduler, WarpState& warp, const IssueCost& cost, double now) {
    const double fed = memory_.feed_product(now, kProductPasses * cost.shared_wavefronts);
    for (double& bank : scheduler.banks) bank += kProductBanks * cost.interval;
    scheduler.tensor.free = std::max(scheduler.tensor.serve(now, cost.interval), fed);
    warp.multiplied = scheduler.tensor.free + cost.latency;
    if (cost.ends_group) warp.products.commit(warp.multiplied);
  }

  void act(Scheduler& scheduler, WarpState& warp, const IssueCost& cost, double now) {
    const Event& event = has_event(cost.action) ? *warp.event++ : no_event_;
    BlockBarriers& barriers = blocks_[warp.block].barriers;
    const double mbarrier_latency = machine_.l1.mbarrier_latency;
    double ready = now + cost.stall;
    Release release;
    bool parks = false;
    // An access with no active lane still passes through its cache.
    const bool is_idle =
        has_event(cost.action) && !event.active && cost.action != Action::Access && cost.pipe != Pipe::Constant;
    switch (is_idle ? Action::MarkLanes : cost.action) {
      case Action::None:
        if (cost.pipe == Pipe::GroupTensor) multiply(scheduler, warp, cost, now);
        if (cost.pipe == Pipe::Constant) read_constants(warp, cost, 1, now);
        if (cost.pipe == Pipe::Shuffle) enqueue(scheduler, warp, cost, memory_.pass(now, cost.interval, cost.latency));
        break;
      case Action::GatherMarked:
        ready += kGatherCycles;
        break;
      case Action::Access:
        access(scheduler, warp, cost, event, now);
        break;
      case Action::ReadConstants:
        if (cost.pipe == Pipe::Constant) read_constants(warp, cost, std::max<double>(event.count, 1), now);
        if (cost.pipe == Pipe::Uniform) ready = std::max(ready, read_uniformly(scheduler, warp, event, now));
        break;
      case Action::Barrier:
      case Action::BarrierArrival:
        parks = cost.action == Action::Barrier;
        release = barriers.arrive(event, warp.number, memory_.pass(now, 1, arrival_interval_).done);
        release.time += barrier_latency_;
        break;
      case Action::GroupBarrier:
        parks = true;
        release = barriers.gather_group(warp.number, now + kGroupSync);
        break;
      case Action::CommitCopies:
        hold_scoreboards(warp, cost, now, std::max(now, warp.copied));
        if (cost.scheduling.write_barrier == Scheduling::kNoBarrier) warp.groups[0].commit(warp.copied);
        break;
      case Action::AwaitScoreboard:
        ready = std::max(ready, warp.groups[cost.number % warp.groups.size()].all_but(cost.pending));
        break;
      case Action::AwaitProducts:
        ready = std::max(ready, warp.products.all_but(cost.pending));
        break;
      case Action::Fence:
        ready = std::max({now + machine_.l2.latency, warp.stored, warp.loaded}) + machine_.l2.latency / 3;
        break;
      case Action::StartPhases:
      case Action::Arrive:
      case Action::ArriveAfterCopies:
        enqueue(scheduler, warp, cost, memory_.pass(now, 1, mbarrier_latency));
        release = barriers.signal(event, warp.number,
                                  cost.action == Action::ArriveAfterCopies ? std::max(now, warp.copied) : now);
        release.time += mbarrier_latency;
        break;
      case Action::AwaitPhase:
        parks = true;
        release = barriers.await_phase(event, warp.number, now);
        release.time += machine_.l1.shared_latency;
        break;
      case Action::BulkLoad:
        release = barriers.signal(event, warp.number, memory_.bulk_copy(now, event).done);
        release.time += mbarrier_latency;
        hold_scoreboards(warp, cost, now + kOperandRead, now);
        break;
      case Action::BulkStore:
        warp.copied = std::max(warp.copied, memory_.bulk_copy(now, event).done);
        break;
      default:
        break;
    }
    const std::uint32_t block = warp.block;
    if (parks) {
      scheduler.ready[warp.seat] = kParked;
    } else {
      advance(warp, ready);
    }
    wake(block, release);
  }

  // NOLINTBEGIN(misc-no-recursion): a warp that ends may release others, which may end.
  void wake(std::uint32_t block, Release release) {
    for (std::uint32_t left = release.warps; left != 0; left &= left - 1) {
      WarpState& warp = warps_[block * block_warps_ + static_cast<std::uint32_t>(std::countr_zero(left))];
      const IssueCost& cost = costs_[warp.index];
      advance(warp,
              std::max(release.time - std::min<double>(cost.deferred, kDeferredCycles), warp.issued + cost.stall));
    }
  }

  void advance(WarpState& warp, double ready) {
    if (++warp.index == warp.end) {
      const bool can_jump = !costs_[warp.index - 1].is_removed;
      if (warp.segment == warp.last_segment) return end_warp(warp, ready);
      const std::uint32_t left = *warp.segment++;
      if ((left & WarpTrace::kDiverges) != 0) ready += machine_.pipes.divergence_cycles;
      if (can_jump && ((left + 1) & ~WarpTrace::kDiverges) != (*warp.segment & ~WarpTrace::kDiverges)) {
        ready += machine_.pipes.branch_cycles;
      }
      open_segment(warp);
    }
    if (warp.index % InstructionCache::kLineInstructions == 0) ready = std::max(ready, code_.fetch(warp.index, ready));
    make_ready(warp, ready);
  }

  void end_warp(WarpState& warp, double time) {
    Scheduler& scheduler = schedulers_[warp.scheduler];
    scheduler.warps.erase(scheduler.warps.begin() + warp.seat);
    scheduler.ready.erase(scheduler.ready.begin() + warp.seat);
    for (std::uint32_t seat = warp.seat; seat < scheduler.warps.size(); ++seat)
      warps_[scheduler.warps[seat]].seat = seat;
    scheduler.last = kNoIndex;
    BlockState& block = blocks_[warp.block];
    block.ends = std::max({block.ends, time, warp.loaded, warp.copied, warp.multiplied, warp.stored - kStoreDrain});
    result_.cycles = std::max({result_.cycles, block.ends, warp.stored});
    if (--block.live == 0) {
      vacancies_.emplace_back(
          block.ends + kRefillCost * machine_.starts.refill_cycles + kWarpRefill * (block_warps_ - 4.0), warp.block);
      return plan_start();
    }
    wake(warp.block, block.barriers.end_warp(time));
  }
  // NOLINTEND(misc-no-recursion)

  bool release_all() {
    std::vector<std::uint32_t> parked;
    for (const Scheduler& scheduler : schedulers_)
      parked.insert(parked.end(), scheduler.warps.begin(), scheduler.warps.end());
    for (BlockState& block : blocks_) block.barriers.clear_waits();
    for (const std::uint32_t id : parked) advance(warps_[id], now_ + 1);
    return !parked.empty();
  }

  void sum_up() {
    const auto busy = [this](Bound bound) -> double& { return result_.busy[static_cast<std::size_t>(bound)]; };
    const auto of_unit = [this](Unit unit) {
      return unit_cycles_[static_cast<std::size_t>(unit)] / SmLimits::kPartitions;
    };
    busy(Bound::Dram) = memory_.dram.busy;
    busy(Bound::L2) = std::max({memory_.l2.busy, memory_.l2_reads.busy, memory_.l2_writes.busy, memory_.fills.busy,
                                memory_.stores.busy, memory_.requests.busy});
    const double l1 = std::max(memory_.tags.busy, memory_.banks.busy);
    const bool mostly_shared = 2 * memory_.shared_cycles > l1;
    busy(Bound::Shared) = mostly_shared ? l1 : memory_.shared_cycles;
    busy(Bound::L1) = std::max(mostly_shared ? l1 - memory_.shared_cycles : l1, constants_.busy);
    busy(Bound::Atomics) = memory_.atomics.busy;
    busy(Bound::Fp32) = of_unit(Unit::Fp32);
    busy(Bound::Fp64) = of_unit(Unit::Fp64);
    busy(Bound::Fp16) = of_unit(Unit::Fp16);
    busy(Bound::Integer) = std::max(of_unit(Unit::Integer), of_unit(Unit::Multiplier));
    busy(Bound::SpecialFunction) = of_unit(Unit::Special);
    busy(Bound::Tensor) = of_unit(Unit::Tensor);
    for (const Scheduler& scheduler : schedulers_) busy(Bound::Tensor) += scheduler.tensor.busy / SmLimits::kPartitions;
    busy(Bound::Issue) = result_.instructions / SmLimits::kPartitions;
    busy(Bound::Launch) = starts_.busy;
    result_.l2_bytes = memory_.l2_bytes;
    result_.dram_bytes = memory_.dram_bytes;
  }

  const Setting& setting_;
  const MachineModel& machine_;
  std::span<const IssueCost> costs_;
  std::span<const BlockTrace> traces_;
  std::uint32_t block_warps_;
  MemorySystem memory_;
  InstructionCache code_;
  std::array<Scheduler, SmLimits::kPartitions> schedulers_;
  std::vector<BlockState> blocks_;
  std::vector<WarpState> warps_;
  std::vector<std::pair<double, std::uint32_t>> vacancies_;  // When each is free for a block.
  double arrival_interval_;
  double barrier_latency_;
  double start_interval_;
  Queue starts_;
  Queue constants_;
  double next_start_ = 0;
  double now_ = 0;
  std::array<double, kUnitCount> unit_cycles_{};
  Event no_event_;
  Simulation result_;
};

}  // namespace

Simulation simulate_sm(const Setting& setting, std::span<const BlockTrace> blocks) { return Sm(setting, blocks).run(); }

}  // namespace sassscope::prediction
