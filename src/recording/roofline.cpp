#include "recording/roofline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "recording/bounds.hpp"
#include "recording/shared_metrics.hpp"

namespace sassscope::recording {
namespace {

using results::Bound;

constexpr double kNotableTensorShare = 0.01;
// Hopper also loads constants through the tensor pipe, so a lesser share does not contradict counts without a product.
constexpr double kMostlyTensor = 0.5;

std::optional<double> per_second(std::optional<double> amount, double nanoseconds) {
  return amount && nanoseconds > 0 ? std::optional(*amount * 1e9 / nanoseconds) : std::nullopt;
}

template <typename Table>
double looked_up(const Table& table, std::string_view key) {
  const auto* const found = std::ranges::find(table, key, &Table::value_type::first);
  return found == table.end() ? 0 : found->second;
}

// Operations for each cycle and SM, from NVIDIA's whitepapers. 0 if it is not known.
double tensor_peak_per_cycle(std::string_view arch, std::string_view type) {
  using Entry = std::pair<std::string_view, double>;
  constexpr auto kDenseHalves = std::to_array<Entry>(
      {{"sm_75", 1024}, {"sm_80", 2048}, {"sm_86", 1024}, {"sm_89", 1024}, {"sm_90", 4096}, {"sm_120", 1024}});
  constexpr auto kFactors = std::to_array<Entry>(
      {{"FP16", 1}, {"BF16", 1}, {"TF32", 0.5}, {"FP8", 2}, {"INT8", 2}, {"FP4", 4}, {"INT4", 4}, {"FP64", 1.0 / 16}});
  constexpr std::string_view kSparse = "sparse ";
  arch = arch.substr(0, arch.find_last_of("0123456789") + 1);
  if (type == "FP64" && arch != "sm_80" && arch != "sm_90") return 0;
  const bool sparse = type.starts_with(kSparse);
  return looked_up(kDenseHalves, arch) * looked_up(kFactors, type.substr(sparse ? kSparse.size() : 0)) *
         (sparse ? 2 : 1);
}

std::optional<TensorRate> tensor_rate(const Workload& workload, const ExecutedWork& work,
                                      std::optional<double> sm_count, double nanoseconds) {
  const std::optional<double> rate = per_second(work.tensor_flops, nanoseconds);
  if (!rate) return std::nullopt;
  const double peak = tensor_peak_per_cycle(workload.arch, work.tensor_type) * sm_count.value_or(0) *
                      workload.average_of("clock").value_or(0) * 1e6;
  return TensorRate{work.tensor_type, *rate, peak > 0 ? std::optional(peak) : std::nullopt};
}

// Shared metrics stand first, in the order of their table.
void add_counted_metric(Workload& workload, std::string_view id, double amount) {
  const SharedMetric* shared = find_shared_metric(id);
  if (workload.find_metric(id) != nullptr) return;
  const auto later = std::ranges::find_if(workload.metrics, [shared](const Metric& each) {
    const SharedMetric* other = find_shared_metric(each.id);
    return other == nullptr || other > shared;
  });
  workload.metrics.insert(later, {shared->id, shared->sources.front().name, std::string(shared->unit), amount, amount});
}

bool describes_counted_launches(const ExecutedWork& work, const Workload& workload) {
  constexpr double kSameWork = 0.02;
  constexpr double kSameTime = 1.25;
  // Nsight Compute has this total for each launch, and a workload of its holds launches with any arguments.
  const Metric* own_total = workload.find_metric("inst_executed");
  const Metric* counted = own_total != nullptr ? own_total : workload.find_metric("instructions_executed");
  const auto is_near = [&work](std::optional<double> instructions) {
    return !instructions || std::abs(*instructions - work.instructions) <= kSameWork * work.instructions;
  };
  if (counted == nullptr) return false;
  if (is_near(counted->average) && is_near(counted->maximum)) return true;
  // Kernels on the tensor cores poll their barriers, a different number of times in each pass. So their times decide.
  const Metric* time = workload.find_metric(kCountedDuration);
  if (work.tensor_type.empty() || workload.shape_varies || time == nullptr || !workload.durations) return false;
  const std::optional<double> least = own_total != nullptr ? workload.durations->min_ns : time->average;
  return time->maximum <= kSameTime * least.value_or(0);
}

// The operations that stand for a launch's arithmetic. Empty if much of it was not counted: the FP32 operations of a
// kernel that computes in FP16 or on the tensor cores must not pass for its FLOPs.
std::optional<double> counted_operations(const Workload& workload, const ExecutedWork* work) {
  const std::optional<double> fp32 = work != nullptr ? work->fp32_flops : workload.average_of("fp32_flops");
  const double fp64 = work != nullptr ? work->fp64_flops : workload.average_of("fp64_flops").value_or(0);
  if (work != nullptr && !work->tensor_type.empty()) {
    if (work->tensor_flops.value_or(HUGE_VAL) >= *fp32 + fp64) return work->tensor_flops;
  } else if (workload.average_of("tensor_utilization") >
             100 * (work == nullptr ? kNotableTensorShare : kMostlyTensor)) {
    return std::nullopt;
  }
  if (!fp32 || workload.average_of("fp16_utilization") > 10) return std::nullopt;
  return *fp32 + fp64;
}

}  // namespace

bool counted_launches_are_typical(const Workload& workload) {
  constexpr double kLargestRatio = 1.25;
  const std::optional<double> counted_ns = workload.average_of(kCountedDuration);
  if (!counted_ns || !workload.durations) return true;
  const double ratio = *counted_ns / workload.median_ns().value_or(0);
  return std::max(ratio, 1 / ratio) <= kLargestRatio && !workload.shape_varies;
}

std::optional<Work> counted_flops(const Workload& workload, const ExecutedWork* work) {
  const std::optional<double> operations = counted_operations(workload, work);
  return operations > 0 ? std::optional(Work{*operations, true}) : std::nullopt;
}

bool add_executed_work(const ExecutedWork& work, Workload& workload) {
  if (!describes_counted_launches(work, workload)) return false;
  add_counted_metric(workload, "fp32_flops", work.fp32_flops);
  if (work.fp64_flops > 0) add_counted_metric(workload, "fp64_flops", work.fp64_flops);
  if (work.tensor_flops) add_counted_metric(workload, "tensor_flops", *work.tensor_flops);
  if (workload.flops && !workload.flops->counted) return true;
  workload.flops = counted_launches_are_typical(workload) ? counted_flops(workload, &work) : std::nullopt;
  return true;
}

std::optional<RooflinePlace> place_on_roofline(const Workload& workload, const std::optional<Peaks>& peaks,
                                               const std::optional<ExecutedWork>& work) {
  // Counts belong with the duration of the launches that were counted, and declared work with that of a whole call.
  const std::optional<double> counted_ns = counted_duration(workload);
  const double median_ns = workload.median_ns().value_or(0);
  const double nanoseconds = counted_ns.value_or(median_ns);
  const auto counted_rate = [&](std::string_view id) {
    return per_second(counted_ns ? workload.average_of(id) : std::nullopt, nanoseconds);
  };
  const auto declared_rate = [median_ns](const std::optional<Work>& amount) {
    return per_second(amount && !amount->counted ? std::optional(amount->amount) : std::nullopt, median_ns);
  };
  const Peaks roofs = peaks.value_or(Peaks());
  const bool has_roofs = std::min({roofs.fp32_flops, roofs.fp64_flops, roofs.dram_bytes}) > 0;

  RooflinePlace place;
  std::vector<Demand> demands;
  const auto against_peak = [&](Bound bound, std::string_view what, std::optional<double> measured,
                                std::optional<double> declared, double peak) {
    const std::optional<double> rate = measured ? measured : declared;
    if (!rate || !has_roofs) return rate;
    const double share = *rate / peak;
    demands.push_back({bound, share, fmt::format("{}, at {} of the measured peak", what, percent(share)), !measured});
    place.share_of_roof = std::max(place.share_of_roof.value_or(0), share);
    return rate;
  };
  // FLOPs that were declared for the tensor cores are no load on the FP32 pipe.
  const double tensor_busy = tensor_share(workload, work);
  const bool uses_tensor_cores = tensor_busy > kNotableTensorShare;
  place.bytes_per_second = against_peak(Bound::Dram, "DRAM bandwidth", counted_rate("dram_bytes"),
                                        declared_rate(workload.bytes), roofs.dram_bytes);
  against_peak(Bound::Fp32, "FP32 arithmetic", counted_rate("fp32_flops"),
               uses_tensor_cores ? std::nullopt : declared_rate(workload.flops), roofs.fp32_flops);
  if (const std::optional<double> fp64 = counted_rate("fp64_flops"); fp64 > 0)
    against_peak(Bound::Fp64, "FP64 arithmetic", fp64, {}, roofs.fp64_flops);
  const bool has_counts = work && describes_counted_launches(*work, workload);
  if (counted_ns)
    place.flops_per_second = per_second(counted_operations(workload, has_counts ? &*work : nullptr), nanoseconds);
  const std::optional<double> sm_count = sm_count_of(workload, peaks);
  if (work && counted_ns) place.tensor = tensor_rate(workload, *work, sm_count, nanoseconds);
  // Without a view of every unit, the busiest one that was recorded need not be the bound.
  if (nanoseconds <= 0 || (demands.empty() && !sees_every_unit(workload))) return std::nullopt;
  if (place.tensor ? place.tensor->flops_per_second >= place.flops_per_second : uses_tensor_cores) {
    const std::optional<double> peak = place.tensor ? place.tensor->peak_flops_per_second : std::nullopt;
    const double share = peak ? place.tensor->flops_per_second / *peak : tensor_busy;
    place.share_of_roof = std::max(place.share_of_roof.value_or(0), share);
  }
  if (!place.flops_per_second) place.flops_per_second = declared_rate(workload.flops);
  if (!has_roofs) place.share_of_roof.reset();
  if (place.flops_per_second && place.bytes_per_second > 0) {
    place.flops_per_byte = *place.flops_per_second / *place.bytes_per_second;
  }
  name_bound(workload, sm_count, work, std::move(demands), place);
  return place;
}

}  // namespace sassscope::recording
