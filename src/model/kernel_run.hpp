// What a recording says of the kernels in a module that it keeps.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/kernel.hpp"
#include "model/launch.hpp"

namespace sassscope {

// How often one instruction ran in one launch.
struct ExecutedInstruction {
  std::uint32_t address = 0;
  std::uint64_t warps = 0;
  std::uint64_t threads = 0;  // Those whose guard held.
  // Sums over the warps. Empty where they were not measured, or where the instruction has none.
  std::optional<std::uint64_t> sectors;  // Of a global access.
  std::optional<std::uint64_t> ideal_sectors;
  std::optional<std::uint64_t> wavefronts;  // Of a shared access.
  std::optional<std::uint64_t> ideal_wavefronts;
  std::optional<std::uint64_t> divergent;  // How often a warp's lanes took different sides of a branch.
};

// Being picked, or passed over for another warp, is no waiting.
inline bool is_waiting(std::string_view reason) { return reason != "selected" && reason != "not_selected"; }

struct StallSamples {
  std::string reason;  // As in the counters' ids, without "stall_": "long_scoreboard". "selected" is no stall.
  std::uint64_t samples = 0;
};

// How often a warp was found at one instruction, which it was about to issue.
struct SampledInstruction {
  std::uint32_t address = 0;
  std::vector<StallSamples> stalls;  // The most common first.

  [[nodiscard]] std::uint64_t samples() const;
};

// Where a pointer points, without its address.
struct BufferPlace {
  std::uint64_t allocation = 0;  // From 1. Equal numbers within a launch are one allocation.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  // Of the allocation.
};

// Some bytes of a parameter that can reach an address or a branch. It has a value or a buffer.
struct RecordedArgument {
  std::uint32_t parameter = 0;
  std::optional<std::uint32_t> member_offset;  // Empty for the whole parameter.
  std::uint32_t bytes = 4;                     // 1, 2, 4 or 8.
  std::optional<std::uint64_t> value;          // The bits.
  std::optional<BufferPlace> buffer;
};

struct KernelRun {
  std::optional<std::uint32_t> block_size;
  std::optional<std::uint32_t> dynamic_shared_bytes;
  std::optional<Dim3> block;
  std::optional<Dim3> grid;
  std::optional<double> median_ns;
  // By address, without what never ran. Empty if instructions were not counted.
  std::vector<ExecutedInstruction> executed;
  std::vector<SampledInstruction> sampled;  // By address, without what was never sampled.
  std::vector<RecordedArgument> arguments;
  // The kernel's other groups of launches, which took less time. They have no others themselves.
  std::vector<KernelRun> others;

  [[nodiscard]] ExecutedInstruction executed_at(std::uint32_t address) const;
  [[nodiscard]] const SampledInstruction* sampled_at(std::uint32_t address) const;  // Or null.
  // A pointer gets a made-up address, which keeps its alignment and its distance from others in its allocation.
  [[nodiscard]] Launch launch() const;
};

// Only the kernels that ran.
struct ModuleRuns {
  std::string name;  // The module's, within the recording.
  std::map<std::string, KernelRun, std::less<>> by_symbol;
  bool has_every_launch = true;  // Nsight Compute profiles only some, so the module's other kernels may have run too.
  std::string device;            // The model of GPU that they ran on, or empty.
};

// Null unless the kernel comes from a recording, and ran or may have run.
const KernelRun* run_of(const Kernel& kernel);

}  // namespace sassscope
