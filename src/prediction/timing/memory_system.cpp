#include "prediction/timing/memory_system.hpp"

#include <bit>
#include <cmath>

#include "model/gpus/sm_limits.hpp"
#include "prediction/timing/curve.hpp"
#include "prediction/timing/fitted.hpp"

namespace sassscope::prediction {
namespace {

// The driver gives shared memory one of a few sizes, and L1 has the rest.
double l1_bytes_beside(const Setting& setting) {
  constexpr std::uint64_t kStep = 32 * 1024;
  const std::uint64_t needed = setting.resident_blocks * (setting.block_shared_bytes + 1024);
  const std::uint64_t shared = (needed + kStep - 1) / kStep * kStep;
  return std::max(static_cast<double>(setting.machine.l1.bytes) - static_cast<double>(shared), kStep / 2.0);
}

}  // namespace

MemorySystem::MemorySystem(const Setting& setting)
    : setting_(setting),
      machine_(setting.machine),
      lines_(setting.shapes, l1_bytes_beside(setting), static_cast<double>(machine_.l2.bytes) / setting.sharers),
      updating_(setting.traffic.buffers.size()),
      // The SMs of a cluster share a link to L2. Larger clusters fall behind, unless later blocks go to the others.
      l2_sharers_(setting.sharers * (1 + kClusterImbalance / std::max(setting.waves, 1.0))) {
  const MachineModel::Dram& rates = machine_.dram;
  // Turning between reads and writes costs most when they are as many.
  const double written = setting.traffic.written_share;
  const double turning =
      2 / (rates.copy_bandwidth / rates.read_bandwidth + rates.copy_bandwidth / rates.write_bandwidth);
  mixing_ = 4 * written * (1 - written);
  // About half of DRAM's latency passes at the SM's clock.
  dram_latency_ = rates.latency * (1 + setting.clock_ghz / machine_.clock_ghz) / 2;
  const double cycles = kDramCost * setting.clock_ghz * setting.sharers * (1 + mixing_ * (turning - 1));
  read_cycles_per_byte_ = cycles / rates.read_bandwidth;
  write_cycles_per_byte_ = cycles / rates.write_bandwidth;
  const MachineModel::Curve& curve = rates.read_by_bytes_in_flight;
  const auto latency_at = [&](std::size_t at) {
    return curve.x[at] * machine_.sm_count / curve.y[at] * setting.clock_ghz;
  };
  for (std::size_t at = 0; at < curve.x.size(); ++at) {
    loads_.push_back(curve.y[at] / rates.read_bandwidth);
    latencies_.push_back(std::max(0.0, latency_at(at) - latency_at(0)) * (kReadQueue + kMixedQueue * mixing_) +
                         kMixedLatency * mixing_ * std::sqrt(std::min(loads_.back(), 0.25)));
  }
}

// An access to shared memory holds up all that come after it, also those to global memory.
MemorySystem::Served MemorySystem::pass(double now, double interval, double latency) {
  const double front = std::max(machine_.l1.instruction_interval, interval);
  const double taken = tags.serve(std::max(now, banks.free - kBankBacklog), front) - front;
  shared_cycles += interval;
  return {taken + 1, use_banks(taken, interval) - interval + latency};
}

// Matrix products and copies past L1 use the banks later than they issue, so other accesses can overtake them.
double MemorySystem::use_banks(double now, double passes) {
  return std::max(prompt_banks_.serve(now, passes), banks.serve(now, passes) - kBankSlack);
}

double MemorySystem::feed_product(double now, double wavefronts) {
  shared_cycles += wavefronts;
  return banks.serve(now, wavefronts);
}

// A request is done with the slowest of its lines.
double MemorySystem::varied(double latency, double deviation, double lines) {
  const std::uint32_t random = scramble(++draws_);
  const double normal = ((random & 0xFFFFU) + (random >> 16U)) * (std::sqrt(6.0) / 0x10000) - std::sqrt(6.0);
  const double slowest = 2 - 2 / std::sqrt(std::max(lines, 1.0));
  return latency + deviation * (slowest + normal * (1 - slowest / 4));
}

// Reads and writes meet in L2's slices, and on the way there, where a read takes one packet for each line.
double MemorySystem::use_l2(Queue& direction, double now, double cycles, double packets) {
  const double own = cycles * l2_sharers_;
  const double sent =
      uplink_.serve(now, kPacketCost * packets / machine_.l2.sectors_per_cycle * l2_sharers_, kL2Patience);
  return std::max({sent, direction.serve(now, own, kL2Patience), l2.serve(now, kBothWays * own, kL2Patience)});
}

double MemorySystem::load() const { return std::min(kMostLoad, recent_busy_ / kLoadHorizon); }

double MemorySystem::queued() const { return interpolate(loads_, latencies_, load()); }

double MemorySystem::use_dram(double now, double sectors, double cycles) {
  dram_bytes += sectors * kSectorBytes;
  if (now > recent_since_) recent_busy_ *= std::exp((std::exchange(recent_since_, now) - now) / kLoadHorizon);
  recent_busy_ += cycles;
  return dram.serve(now, cycles, kDramPatience);
}

double MemorySystem::read(double now, const Demand& demand, const BufferTraffic& buffer, double from_dram) {
  owed_sectors_ += from_dram;
  owed_halves_ += from_dram * demand.halves / std::max(demand.untouched, 1.0);
  awaited_sectors_ += demand.awaited;
  owed_waste_ += demand.wasted * buffer.again_share;
  if (demand.sectors == 0) return now;
  const MachineModel::L2& rates = machine_.l2;
  const double bytes = std::max(demand.sectors, demand.fetches) * kSectorBytes;
  l2_bytes += bytes;
  const double asked = requests.serve(now, demand.lines * machine_.l1.request_interval);
  const bool is_shared = buffer.reuse > kManyReaders && demand.sectors >= 2 * demand.lines;
  const double carried = is_shared ? kSharedLineCost * std::lerp(bytes, demand.lines * kLineBytes, kUnusedSectorCost) +
                                         kFetchedSectorCost * from_dram * kSectorBytes
                                   : bytes;
  const double cycles =
      std::max(kReadCost * carried / rates.read_bytes_per_cycle, demand.lines / rates.sectors_per_cycle);
  const double found = std::max(use_l2(l2_reads, now, cycles, demand.lines),
                                fills.serve(now, kFillCost * bytes / machine_.l1.fill_bytes_per_cycle));
  // Half of the lines have their home in the far half of L2, and the near one may have no copy.
  const double uncopied = std::lerp(kFarShare * setting_.traffic.far_share, 1.0,
                                    kPrefetchedShare * buffer.read_share * demand.prefetched / demand.sectors);
  const double far = kFarLatency * (1 - std::pow(1 - std::min(uncopied, 1.0) / 2, demand.lines));
  double done = std::max(asked, found) + varied(rates.latency + far, rates.latency_deviation, demand.lines);
  if (demand.untouched > demand.prefetched && scramble(++draws_) * 0x1p-32 < buffer.following_share)
    done = std::max(done, now + varied(dram_latency_ + queued(), kDramSpread * dram_latency_, demand.lines));
  // Lines come from DRAM whole or not at all.
  if (demand.awaited == 0 || awaited_sectors_ < 0.999 * demand.sectors / demand.lines) return done;
  return std::max(done, fetch(now, demand, buffer, std::max(asked, found)));
}

// Gives the time at which DRAM's sectors arrive, for a request that has passed L2's queues at `found`.
double MemorySystem::fetch(double now, const Demand& demand, const BufferTraffic& buffer, double found) {
  const double sectors = std::min(awaited_sectors_, std::max(demand.sectors, awaited_sectors_ / 4));
  const double own = owed_sectors_ * sectors / awaited_sectors_;
  const double halves = std::clamp(owed_halves_, 0.0, std::max(own, 0.0));
  awaited_sectors_ -= sectors;
  owed_sectors_ -= own;
  owed_halves_ -= halves;
  const double waiting = queued();
  const double slowdown = std::max(buffer.read_slowdown, 1 + kHalfLineCost * halves / std::max(own, 1.0));
  const double served =
      use_dram(now, own, (own * slowdown + std::exchange(owed_waste_, 0)) * kSectorBytes * read_cycles_per_byte_);
  const double opening =
      kOpenLatency * demand.opening / std::max(demand.untouched, 1.0) * std::sqrt(std::min(4 * load(), 1.0));
  // The measured latency includes the mean wait for a refresh.
  const double refresh = demand.refresh - kRefreshCycles * kRefreshCycles / kRefreshPeriod / 2;
  const double latency = dram_latency_ + std::max(waiting + opening + refresh, std::max(served, found) - now);
  const double deviation = kDramSpread * dram_latency_ + (kQueueSpread + kMixedSpread * mixing_) * waiting;
  return now + varied(latency, deviation, demand.lines * sectors / demand.sectors);
}

// Gives the time at which L2 has it.
double MemorySystem::write(double now, const Demand& demand, const BufferTraffic& buffer, double to_dram) {
  const MachineModel::L2& rates = machine_.l2;
  const double bytes = demand.sectors * kSectorBytes;
  l2_bytes += bytes;
  const double sent = stores.serve(
      now, (bytes + kPartialStoreCost * kSectorBytes * demand.partial_lines) / machine_.l1.store_bytes_per_cycle);
  const double cycles =
      std::max(kWriteCost * (bytes + kSectorBytes * demand.partial_lines) / rates.write_bytes_per_cycle,
               (kLineWriteCost * demand.lines + kPartialWriteCost * demand.partial_lines) / rates.sectors_per_cycle);
  double taken = std::max(sent, use_l2(l2_writes, now, cycles, demand.sectors + demand.partial_lines));
  if (const double paid = to_dram * buffer.write_slowdown + demand.wasted * buffer.again_share; paid != 0)
    taken = std::max(taken, use_dram(now, to_dram, paid * kSectorBytes * write_cycles_per_byte_) - kWriteBacklog);
  return taken;
}

// Updates take turns at each slice of L2, and those of floats at each sector too.
double MemorySystem::update(double now, const Event& event, const IssueCost& cost) {
  const AccessShape& shape = setting_.shapes.shapes[event.detail];
  const BufferTraffic& buffer = setting_.traffic.buffers[event.buffer];
  const MachineModel::L2& rates = machine_.l2;
  const double returns = cost.scheduling.write_barrier != Scheduling::kNoBarrier ? kReturnCost : 1;
  const double apart = (shape.lines.end - shape.lines.begin) / std::max(1.0, 1.0 * shape.sectors.count) - 0.25;
  const double at_slice = (1 + kLoneUpdateCost * apart) * slice_interval();
  const double repeats = 1 + kRepeatCost * (1 - 1.0 * shape.sectors.count / shape.updates);
  const double anywhere = repeats * std::max(returns / rates.atomic_sectors_per_cycle, at_slice * kSliceCollisions);
  const double in_buffer = std::max(at_slice * (1 / buffer.slices + kSliceCollisions),
                                    cost.updates_floats ? rates.atomic_address_interval / buffer.sectors : 0);
  const double updates = shape.updates * setting_.sharers;
  // The slices of different buffers work side by side, so only the busiest counts.
  const double busiest = std::ranges::max(updating_);
  const double added = (updating_[event.buffer] += updates * in_buffer) - busiest;
  return atomics.serve(now, std::max(updates * anywhere, added), kL2Patience);
}

// Of the sectors of a load that come from DRAM, those that it waits for. Of a block's warps that share a sector, the
// one that comes first waits, whichever the trace has it new for.
double MemorySystem::awaited(const Demand& demand, const Event& event, const BufferTraffic& buffer, double from_dram) {
  constexpr double kMostEarly = 256;
  constexpr double kLeastReuse = 1.1;  // With more, the first to come may be another SM.
  if (buffer.reuse <= kLeastReuse) {
    const double early = std::clamp(demand.untouched - event.new_sectors, -early_sectors_, kMostEarly - early_sectors_);
    early_sectors_ += early;
    from_dram = std::max(0.0, from_dram + early * buffer.read_share);
  }
  return from_dram * (1 - demand.prefetched / std::max(demand.untouched, 1.0));
}

MemorySystem::Served MemorySystem::access(double now, const Event& event, const IssueCost& cost, Issuer issuer) {
  const MachineModel::L1& l1 = machine_.l1;
  const AccessShape& shape = setting_.shapes.shapes[event.detail];
  const double wavefronts = cost.is_ideal ? shape.wavefronts.ideal : shape.wavefronts.count;
  if (shape.space == MemorySpace::None) return {pass(now, 1, 0).taken, now};
  if (shape.space == MemorySpace::Shared) {
    const double cycles = event.kind == RequestKind::Atomic ? wavefronts * l1.shared_atomic_interval : wavefronts;
    return pass(now, cycles, l1.shared_latency + 2 * (cycles - 1));
  }
  // Lanes that are further apart than a wide access reaches still take their own sectors, though only once.
  const bool stays_apart = cost.widening != 0 && shape.sectors.count > cost.widening * shape.sectors.ideal;
  if (stays_apart && cost.is_absorbed) return {now, now};
  const BufferTraffic& buffer = setting_.traffic.buffers[event.buffer];
  const bool writes = event.kind == RequestKind::Store || event.kind == RequestKind::Atomic;
  double lines = shape.lines.end - shape.lines.begin;
  double passes = std::max<double>(shape.bank_passes, wavefronts);
  if (event.kind == RequestKind::Copy && !cost.bypasses_l1) passes += kCopyPasses;
  const bool copies_past_l1 = event.kind == RequestKind::Copy && cost.bypasses_l1;
  if (copies_past_l1) passes = kFillPasses * std::lerp(1.0 * shape.wavefronts.ideal, wavefronts, kBypassConflicts);
  if (lines > 1) passes += kSplitPasses;
  double dram_sectors =
      writes ? event.new_sectors * buffer.write_share
             : (event.new_sectors - event.halo_sectors) * buffer.read_share + event.halo_sectors * buffer.halo_share;
  if (event.kind == RequestKind::Atomic) dram_sectors *= 2;  // It is read, and written back.
  Demand demand;
  if (cost.is_ideal && !stays_apart && shape.sectors.count > shape.sectors.ideal) {
    const double fresh = event.new_words * 4.0 / kSectorBytes;
    lines = passes = std::ceil(shape.sectors.ideal / 4.0);
    demand.sectors = writes ? shape.sectors.ideal : std::min<double>(std::round(fresh), shape.sectors.ideal);
    demand.lines = std::ceil(demand.sectors / 4);
    dram_sectors = fresh * (writes ? buffer.ideal_write_share : buffer.ideal_read_share);
    demand.awaited = dram_sectors;
  } else {
    demand = lines_.look_up(std::max(now, tags.free), event, cost, issuer);
    if (shape.has_uneven_lines) lines += kTagCollisions * std::sqrt(lines);
    if (copies_past_l1) {
      demand.fetches = shape.sectors.count;  // Each of its wavefronts is a request of its own.
      demand.lines = std::max(demand.lines, wavefronts);
    }
    const double again = std::max(0.0, demand.forgotten - (writes ? event.new_sectors : 0)) * buffer.again_share;
    demand.awaited = writes ? 0 : awaited(demand, event, buffer, dram_sectors) + again;
    dram_sectors += again;
    lines_.fill_l2(demand.fresh_lines * buffer.again_share);
    passes += kFlushPasses * demand.flushed;
    if (!writes && demand.pending > std::max(now, tags.free)) passes += kPendingPasses;
  }
  const double looked_up = std::max(kGlobalInterval * l1.instruction_interval, lines * l1.tag_interval);
  const double taken = tags.serve(std::max(now, banks.free - kBankBacklog), looked_up);
  const double start =
      (copies_past_l1 ? banks.serve(taken - looked_up, passes) : use_banks(taken - looked_up, passes)) - 1;
  if (!writes) {
    const double fetched = read(taken - looked_up, demand, buffer, dram_sectors);
    lines_.set_arrival(fetched);
    return {taken, std::max({std::max(start, taken) + l1.latency, demand.pending, fetched})};
  }
  double stored = write(taken, demand, buffer, dram_sectors);
  if (event.kind == RequestKind::Atomic) {
    stored = std::max(stored, update(taken, event, cost));
  } else if (shape.space == MemorySpace::Global) {
    const double each = kStoreSliceCost * slice_interval() / buffer.slices * setting_.sharers;
    stored = std::max(stored, slices_.serve(taken, demand.sectors * each, kL2Patience));
  }
  lines_.set_departure(stored);
  tags.free = std::max(tags.free, stored - kStoreBacklog);
  return {std::max(taken, start), stored + kStoreLatency * machine_.l2.latency};
}

MemorySystem::Served MemorySystem::bulk_copy(double now, const Event& event) {
  const BufferTraffic& buffer = setting_.traffic.buffers[event.buffer];
  const double bytes = event.multicast ? event.detail / 2.0 : event.detail;
  Demand demand{.lines = std::ceil(bytes / kLineBytes), .sectors = std::ceil(bytes / kSectorBytes)};
  const double latency = machine_.l1.bulk_copy_latency;
  const double fresh = event.new_sectors * demand.sectors;
  demand.awaited = fresh * buffer.read_share;
  demand.untouched = fresh;
  banks.busy += demand.lines;
  lines_.fill_l2(event.new_sectors * demand.lines * buffer.again_share);
  if (event.address == 0) return {now, now + latency + demand.lines};
  if (event.action == Action::BulkStore) return {now, write(now, demand, buffer, fresh * buffer.write_share) + latency};
  return {now, read(now, demand, buffer, fresh * buffer.read_share) + latency};
}

}  // namespace sassscope::prediction
