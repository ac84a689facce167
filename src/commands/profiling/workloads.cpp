#include "commands/profiling/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "inputs/selection.hpp"
#include "recording/shared_metrics.hpp"

namespace sassscope {
namespace {

std::optional<std::string> if_recorded(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

bool has_wide_gap(const recording::Metric& metric) {
  constexpr double kWideRatio = 1.25;
  constexpr double kFewestPoints = 10;  // Or GB/s. It keeps 0.1 against 0.3 quiet.
  if (!metric.average || !metric.maximum) return false;
  return *metric.maximum > kWideRatio * *metric.average && *metric.maximum - *metric.average >= kFewestPoints;
}

std::vector<std::string> workload_flags(const recording::Workload& workload) {
  constexpr double kNotableDrift = 0.05;
  constexpr double kBriefKernelNs = 20000;
  std::vector<std::string> flags;
  // Launches of different shapes are expected to differ.
  if (workload.shape_varies) return flags;
  if (const double drift = workload.durations ? workload.durations->drift.value_or(0) : 0;
      std::abs(drift) > kNotableDrift) {
    std::string_view cause = drift > 0 ? "Heat may be lowering the clock." : "The GPU may still be warming up.";
    if (workload.median_ns() < kBriefKernelNs)
      cause = "In so short a kernel, its data or its neighbors are the likely cause.";
    flags.push_back(fmt::format("The duration drifts: the last third of the launches is {} {} than the first third. {}",
                                percent(std::abs(drift)), drift > 0 ? "slower" : "faster", cause));
  }
  std::vector<std::string> gaps;
  for (const recording::SharedMetric& shared : recording::shared_metrics()) {
    const recording::Metric* metric = shared.headline ? workload.find_metric(shared.id) : nullptr;
    if (metric == nullptr || !has_wide_gap(*metric)) continue;
    gaps.push_back(fmt::format("{} ({} against {} {})", shared.title, readable_figure(metric->average.value_or(0)),
                               readable_figure(metric->maximum.value_or(0)), shared.unit));
  }
  if (!gaps.empty()) {
    flags.push_back(fmt::format("There is a wide gap between the average and the maximum of {}: the work is uneven.",
                                join_as_prose(gaps)));
  }
  return flags;
}

}  // namespace

const MetricReading* WorkloadResult::find_metric(std::string_view id) const {
  const auto found = std::ranges::find_if(metrics, [id](const auto& metric) { return metric.first == id; });
  return found == metrics.end() ? nullptr : &found->second;
}

std::optional<double> WorkloadResult::average_of(std::string_view id) const {
  const MetricReading* metric = find_metric(id);
  return metric == nullptr ? std::nullopt : metric->avg;
}

RecordingResult describe_recording(const recording::Recording& recording) {
  RecordingResult result{.source = recording.source,
                         .tool = recording.tool,
                         .vendor = recording.vendor,
                         .device = if_recorded(recording.device),
                         .partial = recording.partial,
                         .dropped_records = recording.dropped_records,
                         .notes = recording.notes,
                         .warnings = recording.warnings,
                         .damage = recording.damage};
  if (const auto& peaks = recording.peaks)
    result.peaks = DevicePeaks{peaks->fp32_flops, peaks->fp64_flops, peaks->dram_bytes};
  return result;
}

WorkloadResult describe_workload(recording::Workload workload, const recording::Recording& recording,
                                 RecordedCode code) {
  constexpr double kGigaInTera = 1000;
  constexpr double kSaturatedUnit = 0.85;
  if (code.work && !recording::add_executed_work(*code.work, workload)) code.work->tensor_flops.reset();
  WorkloadResult result{.name = workload.name,
                        .demangled = workload.demangled,
                        .label = if_recorded(workload.label),
                        .source = recording.source,
                        .tool = recording.tool,
                        .arch = if_recorded(workload.arch),
                        .launches = workload.launches,
                        .duration_ns = workload.median_ns(),
                        .first_launch_ns = workload.first_launch_ns,
                        .durations = workload.durations,
                        .grid = workload.grid,
                        .block = workload.block,
                        .registers = workload.registers,
                        .static_shared_bytes = workload.static_shared_bytes,
                        .dynamic_shared_bytes = workload.dynamic_shared_bytes,
                        .theoretical_occupancy = workload.theoretical_occupancy,
                        .flags = workload_flags(workload),
                        .details = {{.shown_name = workload.shown_name()}}};
  result.details.total_ns = workload.total_ns();
  if (workload.grid) result.shape_varies = workload.shape_varies;
  if (const auto& work = workload.flops)
    std::tie(result.flops, result.flops_counted) = std::pair(work->amount, work->counted);
  if (const auto& work = workload.bytes)
    std::tie(result.bytes, result.bytes_counted) = std::pair(work->amount, work->counted);
  result.tflops = ratio_to(ratio_to(result.flops, result.duration_ns), kGigaInTera);
  result.gb_per_s = ratio_to(result.bytes, result.duration_ns);
  if (recording.vendor == Vendor::Nvidia)
    result.roofline = recording::place_on_roofline(workload, recording.peaks, code.work);
  // More warps would only hide latency, and a kernel that keeps a unit this busy has none left to hide.
  if (result.roofline && result.roofline->share_of_bound >= kSaturatedUnit)
    std::erase_if(code.findings, [](const LeadingFinding& each) { return contains(each.id, "occupancy"); });
  result.details.code = std::move(code);
  result.metrics.reserve(workload.metrics.size());
  for (recording::Metric& metric : workload.metrics) {
    result.metrics.emplace_back(
        std::move(metric.id),
        MetricReading{metric.average, metric.maximum, std::move(metric.unit), std::move(metric.source_name)});
  }
  return result;
}

bool any_name_matches(std::initializer_list<std::string_view> names, std::string_view pattern) {
  return std::ranges::any_of(names, [pattern](std::string_view name) { return KernelName(name).matches(pattern); });
}

std::optional<double> ratio_to(std::optional<double> value, std::optional<double> base) {
  return value && base && *base != 0 ? std::optional(*value / *base) : std::nullopt;
}

std::string readable_figure(double value) {
  constexpr double kLargestWithCommas = 1e15;
  const double size = std::abs(value);
  if (!(size < kLargestWithCommas) || (size < 0.1 && size != 0)) return fmt::format("{:.2g}", value);
  if (size >= 1000 || value == std::round(value)) return with_commas(static_cast<std::int64_t>(std::llround(value)));
  return fmt::format("{:.{}f}", value, size < 10 ? 2 : 1);
}

}  // namespace sassscope
