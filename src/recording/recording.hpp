// What a profiler measured, in terms that hold for any vendor and tool. What the tool did not record is empty.
// The members' names are also the keys of our own recordings: see native/native.cpp before renaming one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "model/kernel_run.hpp"
#include "model/target.hpp"
#include "recording/durations.hpp"

namespace sassscope {

// In a recording's file, and in JSON.
inline std::string_view name_of(Vendor vendor) {
  return vendor == Vendor::Nvidia ? "nvidia" : vendor == Vendor::Amd ? "amd" : "apple";
}

}  // namespace sassscope

namespace sassscope::recording {

struct Metric {
  std::string id;           // A shared id (shared_metrics.hpp), or else the tool's own name.
  std::string source_name;  // The tool's name for it, or a formula over the tool's names.
  std::string unit;
  std::optional<double> average;  // Over the launches, or over time where the tool samples.
  std::optional<double> maximum;
};

// Of one launch.
struct Work {
  double amount = 0;
  bool counted = false;  // By the hardware. Otherwise the user or the experiment declared it.
};

using Extent = std::array<std::uint64_t, 3>;

// A kernel in a module that a recording of ours keeps.
struct KeptKernel {
  std::string module;  // The file's name within the recording.
  std::string symbol;
};

// The launches of one kernel, or of one Metal label. Our own recordings have one for each group of a kernel's launches
// with the same launch configuration and arguments.
struct Workload {
  std::string name;  // The symbol, or else the name that the tool gives.
  std::string demangled;
  std::string label;  // If set, what people see: an experiment's name for it, or what distinguishes it from a namesake.
  std::string arch;   // "sm_90", "gfx942", or empty.

  std::optional<std::uint64_t> launches;  // The first one too.
  std::optional<double> first_launch_ns;  // If set, that launch is in neither `durations` nor `metrics`.
  std::optional<Durations> durations;

  // Of the first launch, or in our own recordings of the launch configuration that took the most time.
  std::optional<Extent> grid;  // In blocks.
  std::optional<Extent> block;
  bool shape_varies = false;  // Other launches had another grid or block.
  std::optional<std::uint64_t> dynamic_shared_bytes;
  std::optional<std::uint64_t> static_shared_bytes;
  std::optional<std::uint64_t> registers;
  std::optional<double> theoretical_occupancy;  // From 0 to 1.

  std::optional<Work> flops;
  std::optional<Work> bytes;  // To and from device memory.

  std::vector<Metric> metrics;  // Those with shared ids, in the order of their table, and then the tool's own.

  // The first is the kernel that the figures describe. Others ran with it, or may have run in its place.
  std::vector<KeptKernel> code;
  std::vector<ExecutedInstruction> executed;  // Of the first, by address. What never ran is left out.
  std::vector<SampledInstruction> sampled;    // Likewise.
  std::vector<RecordedArgument> arguments;    // Of the first, in the order of their bytes. Empty if they vary.

  [[nodiscard]] const std::string& shown_name() const {
    return !label.empty() ? label : demangled.empty() ? name : demangled;
  }
  [[nodiscard]] const Metric* find_metric(std::string_view id) const {
    const auto found = std::ranges::find(metrics, id, &Metric::id);
    return found == metrics.end() ? nullptr : &*found;
  }
  [[nodiscard]] std::optional<double> average_of(std::string_view id) const {
    const Metric* metric = find_metric(id);
    return metric == nullptr ? std::nullopt : metric->average;
  }
  [[nodiscard]] std::optional<double> median_ns() const { return durations ? durations->median_ns : std::nullopt; }
  // Of all launches, the first too.
  [[nodiscard]] std::optional<double> total_ns() const {
    return durations ? durations->total_ns + first_launch_ns.value_or(0) : first_launch_ns;
  }
};

// The most that the device was measured to do, per second.
struct Peaks {
  double fp32_flops = 0;
  double fp64_flops = 0;
  double dram_bytes = 0;
  std::uint64_t sm_count = 0;
};

struct Recording {
  std::string source;  // The path, as the user gave it.
  Blob file;           // If it keeps code. A pipe cannot be opened again for that.
  std::string tool;    // "SASSScope", "Nsight Compute"
  std::optional<Vendor> vendor;
  std::string device;  // The model of GPU, or empty. Never a host's name or a serial number.
  std::optional<Peaks> peaks;
  bool from_trace = false;  // Read just now from a trace of Instruments, so the options for those applied.

  // Whole sentences.
  std::vector<std::string> notes;     // How to read the figures.
  std::vector<std::string> warnings;  // Why to doubt them.

  // Parts that could not be read, each as an `Error` would put it. What was whole is shown, and the status is 2.
  std::vector<std::string> damage;
  bool partial = false;  // The program or the file ended early.
  std::uint64_t dropped_records = 0;

  std::vector<Workload> workloads;  // In the order of their first launches.
};

// What the user can tell the readers where a file leaves it open.
enum class DecimalMark : std::uint8_t { Unknown, Point, Comma };

struct ReadOptions {
  DecimalMark decimal = DecimalMark::Unknown;
  std::string process;      // The name or pid of the target in an Instruments trace.
  bool by_encoder = false;  // A Metal launch is an encoder, and not a command buffer.
};

}  // namespace sassscope::recording
