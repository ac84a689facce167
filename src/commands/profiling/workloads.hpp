// Recordings and their workloads as `counters`, `profile` and `run` report them.
#pragma once

#include <optional>
#include <sassscope/results/members.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "commands/profiling/recorded_code.hpp"
#include "recording/recording.hpp"
#include "recording/roofline.hpp"

namespace sassscope {

struct MetricReading {
  std::optional<double> avg;
  std::optional<double> max;
  std::string unit;
  std::string source_name;
};

// A workload's figures over those of its base.
struct WorkloadRatios {
  struct OfMetric {
    std::optional<double> avg;
    std::optional<double> max;
  };

  std::optional<double> duration;
  results::ByName<OfMetric> metrics;  // The shared ones that both have.
};

// `recording::Workload` tells the meaning of the members that it has too.
struct WorkloadResult {
  struct Details {
    std::size_t recording = 0;  // Its index among the recordings.
    std::string shown_name;
    std::optional<double> total_ns;
    RecordedCode code;
  };

  std::string name;
  std::string demangled;
  std::optional<std::string> label;
  std::string source;
  std::string tool;
  std::optional<std::string> arch;
  std::optional<std::uint64_t> launches;
  std::optional<double> duration_ns;  // The median.
  std::optional<double> first_launch_ns;
  std::optional<recording::Durations> durations;
  std::optional<recording::Extent> grid;
  std::optional<recording::Extent> block;
  std::optional<bool> shape_varies;
  std::optional<std::uint64_t> registers;
  std::optional<std::uint64_t> static_shared_bytes;
  std::optional<std::uint64_t> dynamic_shared_bytes;
  std::optional<double> theoretical_occupancy;
  std::optional<double> flops;
  std::optional<bool> flops_counted;
  std::optional<double> bytes;
  std::optional<bool> bytes_counted;
  std::optional<double> tflops;  // This and the next are at the median duration.
  std::optional<double> gb_per_s;
  std::optional<recording::RooflinePlace> roofline;
  std::vector<std::string> flags;  // Sentences on a drifting duration, and on a maximum far above its average.
  results::ByName<MetricReading> metrics;
  results::Omittable<std::size_t> base;  // The index of the workload that `ratios` are against.
  results::Omittable<WorkloadRatios> ratios;
  results::Unlisted<Details> details;

  [[nodiscard]] const MetricReading* find_metric(std::string_view id) const;
  [[nodiscard]] std::optional<double> average_of(std::string_view id) const;
  [[nodiscard]] std::optional<double> total_ns() const { return details.total_ns; }
  // Counted bytes have their rate among the metrics.
  [[nodiscard]] std::optional<double> declared_gb_per_s() const {
    return bytes_counted == false ? gb_per_s : std::nullopt;
  }
};

struct DevicePeaks {
  double fp32_flops_per_second = 0;
  double fp64_flops_per_second = 0;
  double dram_bytes_per_second = 0;
};

// See `recording::Recording`.
struct RecordingResult {
  std::string source;
  std::string tool;
  std::optional<Vendor> vendor;
  std::optional<std::string> device;
  bool partial = false;
  std::uint64_t dropped_records = 0;
  std::optional<DevicePeaks> peaks;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::vector<std::string> damage;
};

RecordingResult describe_recording(const recording::Recording& recording);
WorkloadResult describe_workload(recording::Workload workload, const recording::Recording& recording,
                                 RecordedCode code);

// As -k does, on a workload's symbol, its demangled name and its label.
bool any_name_matches(std::initializer_list<std::string_view> names, std::string_view pattern);

// Empty if either is, or if `base` is 0.
std::optional<double> ratio_to(std::optional<double> value, std::optional<double> base);

// "0.0042", "55.5", "2,541", "39,845,888"
std::string readable_figure(double value);

}  // namespace sassscope
