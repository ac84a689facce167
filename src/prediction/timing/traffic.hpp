// How much of what blocks touch comes from DRAM. A trace tells which sectors a block touches for the first time. How
// often other blocks touch the same follows from the range that the launch covers in each buffer, and whether L2 still
// has them, from the footprint of the blocks in between.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/gpus/machine.hpp"
#include "prediction/execution/grid_sample.hpp"

namespace sassscope::prediction {

struct BufferTraffic {
  double read_share = 0;        // Of the sectors that a block is the first to read, those that come from DRAM.
  double write_share = 0;       // The same for those that go there.
  double ideal_read_share = 0;  // The same if the words that a block touches filled their sectors.
  double ideal_write_share = 0;
  double again_share = 0;    // The same for those that it comes back to after they have left L2.
  double halo_share = 0;     // The same for those at the edge of its tile.
  double read_slowdown = 1;  // For short runs of bytes.
  double write_slowdown = 1;
  double sectors = 1;          // That are touched at about the same time,
  double slices = 1;           // and the slices of L2 over which those are spread, however many there are.
  double following_share = 0;  // Of the sectors that are new to an SM, those that another is still fetching.
  double reuse = 1;            // How many blocks read each.
};

struct Traffic {
  std::vector<BufferTraffic> buffers;  // By `Event::buffer`.
  double far_share = 0;                // Of the hits in L2 that would be near if it had room for second copies.
  double written_share = 0;            // Of DRAM's bytes.
};

// Gives tiles their sizes, and accesses their buffer and what is new in them.
Traffic plan_traffic(std::span<BlockTrace> traces, Runner& runner, GridSample& sample, std::uint64_t blocks,
                     std::uint64_t resident_blocks, const MachineModel& machine);

}  // namespace sassscope::prediction
