#include "gate/gated_occupancy.hpp"
#include "base/text/rounding.hpp"

#include <array>

namespace sassscope {
namespace {

std::optional<Occupancy> occupancy_in_blocks(const Kernel& outline, Launch launch, std::uint32_t threads) {
  launch.block_size = threads;
  return find_occupancy(outline, launch);
}

}  // namespace

void set_outline_registers(GatedKernel& kernel, std::optional<std::uint32_t> registers) {
  Kernel outline = *kernel.outline;
  outline.resources.registers = registers;
  kernel.outline = std::make_shared<const Kernel>(outline);
}

void record_occupancy(GatedKernel& kernel) {
  const std::optional<Occupancy> occupancy = find_occupancy(*kernel.outline, *kernel.launch);
  if (!occupancy) return;
  kernel.record.figures[Figure::Occupancy] = rounded(occupancy->fraction, 6);
  kernel.record.occupancy_best_case = occupancy->best_case;
}

void inherit_launch(GatedKernel& kernel, const Launch& earlier, LaunchInheritance when) {
  if (kernel.outline->kind != KernelKind::Kernel || earlier == Launch()) return;
  Launch given = *kernel.record.launch;
  given.complete_from(earlier);
  Launch whole = given;
  whole.complete_from(*kernel.launch);
  if (when == LaunchInheritance::IfItStillFits) {
    const std::optional<Occupancy> occupancy = find_occupancy(*kernel.outline, whole);
    if (occupancy && occupancy->blocks_per_sm == 0) return;
  }
  kernel.record.launch = given;
  kernel.launch = whole;
  record_occupancy(kernel);
}

void inherit_launches(const Partners& partners, LaunchInheritance when) {
  for (std::size_t i = 0; i < partners.after.size(); ++i)
    inherit_launch(*partners.after[i], *partners.before[i]->launch, when);
}

std::span<const std::uint32_t> usual_block_sizes() {
  static constexpr std::array<std::uint32_t, 4> kSizes = {256, 128, 512, 1024};  // The most common first.
  return kSizes;
}

std::span<const std::uint32_t> every_block_size() {
  static constexpr auto kSizes = [] {
    std::array<std::uint32_t, SmLimits::kMaxBlockSize / SmLimits::kWarpSize> sizes{};
    for (std::uint32_t i = 0; i < sizes.size(); ++i) sizes.at(i) = (i + 1) * SmLimits::kWarpSize;
    return sizes;
  }();
  return kSizes;
}

std::optional<double> occupancy_with_figures(const GatedKernel& kernel, const KernelRecord& figures,
                                             std::uint32_t threads) {
  const std::optional<double> registers = figures.figures[Figure::Registers];
  if (!registers) return std::nullopt;
  Kernel outline = *kernel.outline;
  Resources& resources = outline.resources;
  resources.registers = static_cast<std::uint32_t>(*registers);
  if (resources.allocated_registers) resources.allocated_registers = resources.registers;
  resources.shared_bytes = static_cast<std::uint32_t>(figures.figures[Figure::Shared].value_or(0));
  const std::optional<Occupancy> occupancy = occupancy_in_blocks(outline, *kernel.launch, threads);
  return occupancy ? std::optional(occupancy->fraction) : std::nullopt;
}

WorstOccupancy worst_occupancy(const GatedKernel& kernel) {
  WorstOccupancy worst;
  for (const std::uint32_t threads : every_block_size()) {
    const std::optional<Occupancy> occupancy = occupancy_in_blocks(*kernel.outline, *kernel.launch, threads);
    if (occupancy && occupancy->blocks_per_sm != 0 && occupancy->fraction < worst.fraction) {
      worst = {occupancy->fraction, threads};
    }
  }
  return worst;
}

}  // namespace sassscope
