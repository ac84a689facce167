// The way from one SM's schedulers to DRAM, as a row of queues. Each serves in order, so when a request is done is
// known as it issues. Of L2 and DRAM the SM has the share that it has of the launch's work.
#pragma once

#include <algorithm>
#include <cstdint>

#include "prediction/timing/cached_lines.hpp"
#include "prediction/timing/issue_costs.hpp"
#include "prediction/timing/queue.hpp"
#include "prediction/timing/traffic.hpp"

namespace sassscope::prediction {

// One launch on one SM.
struct Setting {
  const Script& script;
  const AccessShapes& shapes;
  const std::vector<IssueCost>& costs;
  const Traffic& traffic;
  const MachineModel& machine;
  std::uint32_t resident_blocks = 0;
  std::uint64_t block_shared_bytes = 0;
  double clock_ghz = 0;
  double sharers = 1;  // The launch's work over this SM's.
  double waves = 1;
};

class MemorySystem {
 public:
  struct Served {
    double taken = 0;  // It has left its scheduler's queue, and its operands are read.
    double done = 0;
  };

  explicit MemorySystem(const Setting& setting);

  Served access(double now, const Event& event, const IssueCost& cost, Issuer issuer);
  Served bulk_copy(double now, const Event& event);
  // For shuffles, mbarriers and the like.
  Served pass(double now, double interval, double latency);
  // Gives the time at which shared memory has delivered a matrix product's operands.
  double feed_product(double now, double wavefronts);

  Queue tags;
  Queue banks;
  double shared_cycles = 0;  // Of the banks' busy time.
  Queue requests;
  Queue fills;
  Queue stores;
  Queue l2;
  Queue l2_reads;
  Queue l2_writes;
  Queue atomics;
  Queue dram;
  double l2_bytes = 0;
  double dram_bytes = 0;

 private:
  double read(double now, const Demand& demand, const BufferTraffic& buffer, double from_dram);
  double fetch(double now, const Demand& demand, const BufferTraffic& buffer, double found);
  double awaited(const Demand& demand, const Event& event, const BufferTraffic& buffer, double from_dram);
  [[nodiscard]] double slice_interval() const { return machine_.l2.atomic_line_interval * kSectorBytes / kLineBytes; }
  double write(double now, const Demand& demand, const BufferTraffic& buffer, double to_dram);
  double update(double now, const Event& event, const IssueCost& cost);
  double use_banks(double now, double passes);
  // DRAM's recent share of its bandwidth, and what that adds to its latency.
  [[nodiscard]] double load() const;
  [[nodiscard]] double queued() const;
  double use_dram(double now, double sectors, double cycles);
  double use_l2(Queue& direction, double now, double cycles, double packets);
  double varied(double latency, double deviation, double lines);

  const Setting& setting_;
  const MachineModel& machine_;
  CachedLines lines_;
  Queue prompt_banks_;  // Without the work that others can overtake.
  Queue slices_;
  Queue uplink_;
  std::vector<double> updating_;  // By buffer, the time that atomics have taken at its slices.
  double dram_latency_ = 0;
  double l2_sharers_ = 0;
  double mixing_ = 0;  // 1 if DRAM writes as much as it reads, and 0 if it does only one.
  double read_cycles_per_byte_ = 0;
  double write_cycles_per_byte_ = 0;
  std::vector<double> loads_;  // DRAM's latency grows by `latencies_` at these shares of its bandwidth.
  std::vector<double> latencies_;
  double recent_busy_ = 0;
  double recent_since_ = 0;
  double owed_sectors_ = 0;     // Fractions of sectors that this SM has yet to fetch from DRAM,
  double awaited_sectors_ = 0;  // and to wait for.
  double early_sectors_ = 0;    // That one warp has waited for, although the trace has them as new for another.
  double owed_halves_ = 0;
  double owed_waste_ = 0;
  std::uint32_t draws_ = 0;
};

}  // namespace sassscope::prediction
