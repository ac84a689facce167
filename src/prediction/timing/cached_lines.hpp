// Which lines one SM has in L1 and in its share of L2, and from that, what each of its requests asks of L2 and DRAM.
#pragma once

#include <cstdint>
#include <vector>

#include "prediction/execution/access_shapes.hpp"
#include "prediction/execution/block_run.hpp"
#include "prediction/timing/issue_costs.hpp"
#include "prediction/timing/line_table.hpp"

namespace sassscope::prediction {

struct Demand {
  // Of L2. A store that joins an earlier one adds only what that one lacked, and may complete its partial lines.
  double lines = 0;
  double sectors = 0;
  double partial_lines = 0;
  double fetches = 0;      // Of sectors, by a copy past L1, which may fetch one twice.
  double fresh_lines = 0;  // That L2 has to make room for.
  // Of DRAM, in sectors.
  double untouched = 0;   // Those that the SM has never asked for.
  double prefetched = 0;  // Of those, the ones that came to L2 with a neighbor.
  double opening = 0;     // Of those, the ones in a page of DRAM that it has not just read.
  double halves = 0;      // Of those, the ones in half a line, less those that complete such a line.
  double forgotten = 0;   // Those that it had before, but so long ago that they have left L2 too.
  double wasted = 0;      // The time that DRAM loses to fetching parts of lines, as so many sectors.
  double awaited = 0;     // Those that it has to wait for.
  // What it waits for besides.
  double refresh = 0;  // The longest wait for a bank of DRAM that is being refreshed.
  double flushed = 0;  // Lines whose last store is still under way.
  double pending = 0;  // When the last of the lines that are on their way arrives.
};

struct Issuer {
  std::uint32_t warp = 0;    // It tells stack frames apart.
  std::uint32_t rivals = 0;  // The other schedulers that have accesses waiting.
};

class CachedLines {
 public:
  CachedLines(const AccessShapes& shapes, double l1_bytes, double l2_bytes);

  Demand look_up(double now, const Event& event, const IssueCost& cost, Issuer issuer);
  // When the lines of the last load arrive, and when those of the last store leave.
  void set_arrival(double time);
  void set_departure(double time);
  void fill_l2(double lines) { l2_clock_ += static_cast<float>(lines); }

 private:
  struct Line {
    std::uint8_t in_l1 = 0;  // Sectors.
    std::uint8_t in_l2 = 0;
    std::uint8_t touched = 0;  // Those that were ever read or written.
    float l1_age = 0;          // The clocks below, when it was last touched.
    float l2_age = 0;
    float written_age = 0;
    std::uint32_t store_age = 0;
    std::uint32_t writer = 0;  // The warp.
    Coverage unsent;           // What waits in L1 to be written.
    Coverage written;          // What L2 has been sent.
    double arrives = 0;
    double departs = 0;
    double dirty_until = 0;  // Until then, a load has to wait for a store of part of it.
    double closes = 0;       // Until then, a read of its other half goes with the last one.
  };

  unsigned keep_in_l1(Line& line, double luck, bool allocates);
  void read(double now, std::uint64_t number, unsigned missing, const IssueCost& cost, Line& line, Demand& demand);
  [[nodiscard]] bool can_join(double now, const Line& line, double lines, const IssueCost& cost, Issuer issuer) const;
  void write(Coverage part, bool joins, Line& line, Demand& demand);

  const AccessShapes& shapes_;
  LineTable<Line> lines_;
  LineTable<double> pages_closing_;
  std::vector<Line*> missed_;
  float l1_lines_;
  float l2_lines_;
  float l1_clock_ = 0;             // Lines that came into L1.
  float l2_clock_ = 0;             // Lines that came into L2.
  std::uint32_t store_clock_ = 0;  // Lines that came into L1's queue of stores.
};

}  // namespace sassscope::prediction
