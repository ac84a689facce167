// The occupancy of a gated kernel, at its own launch and at the others that an unknown block size leaves open.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "gate/gate.hpp"

namespace sassscope {

// Other kernels that share its outline keep theirs.
void set_outline_registers(GatedKernel& kernel, std::optional<std::uint32_t> registers);

// Sets the record's figure from the kernel's outline and launch.
void record_occupancy(GatedKernel& kernel);

// Takes the parts of `earlier` that no option or rule gave.
void inherit_launch(GatedKernel& kernel, const Launch& earlier, LaunchInheritance when);
void inherit_launches(const Partners& partners, LaunchInheritance when);

// 128, 256, 512 and 1,024.
std::span<const std::uint32_t> usual_block_sizes();
// Each whole number of warps.
std::span<const std::uint32_t> every_block_size();

// What `kernel` would have in blocks of `threads`, with the registers and shared memory of `figures`.
std::optional<double> occupancy_with_figures(const GatedKernel& kernel, const KernelRecord& figures,
                                             std::uint32_t threads);

struct WorstOccupancy {
  double fraction = 1;
  std::uint32_t threads = 0;
};

// Over the block sizes with which the kernel can launch.
WorstOccupancy worst_occupancy(const GatedKernel& kernel);

}  // namespace sassscope
