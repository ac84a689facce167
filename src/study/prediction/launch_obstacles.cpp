#include "study/prediction/launch_obstacles.hpp"

#include <fmt/core.h>

#include "analysis/flow/stubs.hpp"
#include "base/text.hpp"
#include "container/listing/listed_cubin.hpp"
#include "model/gpus/compatibility.hpp"
#include "model/gpus/machine.hpp"
#include "study/kernel_study.hpp"

namespace sassscope {
namespace {

// Each of these gives the reason, or nothing.

std::string missing_part_of_launch(const KernelStudy& study) {
  const Launch& launch = study.launch();
  std::vector<std::string> options = launch.options_missing_for_prediction();
  if (study.kernel.limits.required_threads) std::erase(options, "--block-size");
  if (options.empty()) return {};
  if (!launch.gpu.machine && !launch.gpu.text.empty())
    return fmt::format("there is no machine file for its GPU, {}: give {}", launch.gpu.text, join_as_prose(options));
  const std::string_view what = launch.source == BlockSizeSource::Recording && !launch.grid
                                    ? "the recording has no single launch configuration for it"
                                    : "its launch is not known";
  return fmt::format("{}: give {}", options.size() == 1 && !launch.gpu.machine ? "no GPU was named" : what,
                     join_as_prose(options));
}

std::string mismatch_of_code(const KernelStudy& study, const MachineModel& gpu) {
  const Kernel& kernel = study.kernel;
  const std::string target = Target{gpu.sm}.name();
  if (kernel.module->format() != ImageFormat::Cubin) {
    return fmt::format(
        "there is only PTX for it, for {}, and a prediction requires machine code: compile it for {}, the architecture "
        "of "
        "the {}",
        kernel.target.name(), target, gpu.name);
  }
  if (runs_cubin(gpu.sm, kernel.target)) return {};
  return fmt::format("its code is for {}, which the {} does not run: the architecture of that GPU is {}",
                     kernel.target.name(), gpu.name, target);
}

std::string refusal_of_dimensions(const KernelStudy& study) {
  constexpr std::uint32_t kMostThreadsInZ = 64;
  constexpr std::uint32_t kMostBlocksInCluster = 16;
  const LaunchLimits& limits = study.kernel.limits;
  const Launch& launch = study.launch();
  const Dim3 block = *study.launch_words().block;
  if (block[2] > kMostThreadsInZ)
    return fmt::format("a block has at most {} threads in z, and this one has {}", kMostThreadsInZ, block[2]);
  if (limits.required_threads && block != limits.required_threads) {
    return fmt::format("it requires blocks of {} threads, and not of {}", dimensions_text(*limits.required_threads),
                       dimensions_text(block));
  }
  if (limits.max_threads && volume(block) > volume(*limits.max_threads)) {
    return fmt::format("its launch bounds allow {} in a block, and this one has {}",
                       counted(volume(*limits.max_threads), "thread"), with_commas(volume(block)));
  }
  if (!limits.cluster || volume(*limits.cluster) == 0) return {};
  const Dim3& cluster = *limits.cluster;
  if (volume(cluster) > kMostBlocksInCluster)
    return fmt::format("a cluster has at most {} blocks, and its clusters are {}", kMostBlocksInCluster,
                       dimensions_text(cluster));
  for (std::size_t axis = 0; axis < cluster.size(); ++axis) {
    if (launch.grid->at(axis) % cluster.at(axis) == 0) continue;
    return fmt::format("a grid of {} blocks does not divide into its clusters of {}", dimensions_text(*launch.grid),
                       dimensions_text(cluster));
  }
  return {};
}

std::string refusal_of_resources(const Occupancy& occupancy, const SmLimits& limits) {
  if (occupancy.blocks_per_sm != 0) return {};
  if (occupancy.limiter == Limiter::SharedMemory) {
    return fmt::format("a block needs {} bytes of shared memory, and can have {}",
                       with_commas(occupancy.block_shared_bytes), with_commas(limits.block_shared_bytes));
  }
  if (occupancy.limiter != Limiter::Registers)
    return fmt::format("a block of {} does not fit an SM, for its {}", counted(occupancy.block_size, "thread"),
                       name_of(occupancy.limiter));
  return fmt::format("{} with {} each need more than the {} registers that a block can have",
                     counted(occupancy.block_size, "thread"), counted(occupancy.remarks.registers, "register"),
                     with_commas(limits.block_registers));
}

}  // namespace

std::optional<PredictionObstacle> find_launch_obstacle(const KernelStudy& study) {
  using Kind = PredictionObstacle::Kind;
  const Kernel& kernel = study.kernel;
  if (kernel.target.vendor != Vendor::Nvidia) {
    return {{Kind::OtherCode, fmt::format("its code is for {}, and the timing model covers only NVIDIA GPUs",
                                          kernel.target.vendor == Vendor::Amd ? "an AMD GPU, " + kernel.target.name()
                                                                              : "Apple's GPUs")}};
  }
  if (kernel.kind != KernelKind::Kernel)
    return {{Kind::NoLaunch, "it is a device function, which has no launch of its own"}};
  const MachineModel* gpu = study.launch().gpu.machine.get();
  if (std::string why = gpu == nullptr ? "" : mismatch_of_code(study, *gpu); !why.empty())
    return {{Kind::OtherCode, why}};
  if (std::string why = missing_part_of_launch(study); gpu == nullptr || !why.empty()) return {{Kind::NoLaunch, why}};
  const std::optional<SmLimits> limits = SmLimits::of(Target{gpu->sm});
  if (!limits || !study.decodable()) return {{Kind::Other, "there is no decoder for " + kernel.target.name()}};
  if (is_listed_cubin(kernel.module->bytes()) && !kernel.resources.barriers) {
    return {{Kind::Other, "a listing leaves out its parameters and launch bounds, so this requires the binary"}};
  }
  if (!study.occupancy()) return {{Kind::Other, "the image does not say how many registers it uses"}};

  std::string why = refusal_of_dimensions(study);
  if (why.empty()) why = refusal_of_resources(*study.occupancy(), *limits);
  if (!why.empty()) return {{Kind::Refused, fmt::format("the {} would refuse the launch: {}", gpu->name, why)}};
  if (classify_stub(study.program(), study.calls()) != Stub::Traps) return std::nullopt;
  return {{Kind::Refused, fmt::format("its code for {} can only trap, as a guard on the architecture leaves a kernel",
                                      kernel.target.name())}};
}

}  // namespace sassscope
