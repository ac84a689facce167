// The thresholds were chosen on an H100 and an H200, with the kernels of tests/gpu/programs/bounds.cu.
#include "recording/bounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "model/kernel_run.hpp"
#include "recording/shared_metrics.hpp"

namespace sassscope::recording {
namespace {

using results::Bound;

constexpr double kBusyShare = 0.6;  // A unit that is this busy counts as the bound.
// Traffic to DRAM keeps L2 about as busy. So L2 counts only where DRAM has something left to give, and L2 has nothing
// left or is much busier.
constexpr double kSaturatedDram = 0.85;
constexpr double kSaturatedL2 = 0.9;
constexpr double kLeadOfL2 = 0.15;
constexpr double kAttainableDram = 0.95;  // Of the pins' rate, where no peak was measured.
// A pipe takes an issue slot for each instruction, so the schedulers count only where they are much busier.
constexpr double kLeadOfIssue = 0.15;
constexpr double kLeadOfUnknownUnit = 0.1;
// Updates of one address follow each other at a third of the atomic unit's rate.
constexpr double kBusySerialAtomics = 0.2;
constexpr double kThrottledPipe = 0.4;
constexpr double kCyclesPerBlockStart = 1.2;
constexpr double kBriefLaunchNs = 5000;  // Starting and draining the GPU is much of a launch this short.
constexpr double kLeastActiveShare = 0.5;
constexpr double kWarpThreads = 32;

constexpr std::string_view kSmActive = "sm__cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kIssueUnit = "sm__issue_active.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kSpecialUnit = "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kAccessIssue = "sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kL1Wavefronts = "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kSharedWavefronts =
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kRequestsToL2 = "l1tex__m_l1tex2xbar_req_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kFillsFromL2 = "l1tex__m_xbar2l1tex_read_sectors.avg.pct_of_peak_sustained_elapsed";
constexpr std::string_view kBusiestSlice = "lts__throughput.max.pct_of_peak_sustained_elapsed";
constexpr std::string_view kBusiestAtomicUnit = "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed";

std::optional<double> share_of(const Workload& workload, std::string_view id) {
  const std::optional<double> percentage = workload.average_of(id);
  return percentage ? std::optional(*percentage / 100) : std::nullopt;
}

// The pipes' shared metrics leave out the cycles in which an SM has no work.
std::optional<double> pipe_share(const Workload& workload, std::string_view id) {
  const Metric* metric = workload.find_metric(id);
  if (metric == nullptr || !metric->average) return std::nullopt;
  const std::string_view source = metric->source_name;
  if (source.ends_with("_elapsed")) return *metric->average / 100;
  const auto whole = share_of(workload, fmt::format("{}_elapsed", source.substr(0, source.rfind('_'))));
  return whole.value_or(*metric->average / 100 * share_of(workload, kSmActive).value_or(1));
}

double blocks_of(const Workload& workload) {
  const Extent grid = workload.shape_varies ? Extent{} : workload.grid.value_or(Extent{});
  return static_cast<double>(grid[0]) * static_cast<double>(grid[1]) * static_cast<double>(grid[2]);
}

// Being picked, or passed over for another warp, is no waiting.
std::string_view most_common_stall(const Workload& workload) {
  constexpr std::string_view kPrefix = "stall_";
  const Metric* most = nullptr;
  for (const Metric& metric : workload.metrics) {
    if (!metric.id.starts_with(kPrefix) || !is_waiting(metric.id.substr(kPrefix.size()))) continue;
    if (most == nullptr || metric.average > most->average) most = &metric;
  }
  return most == nullptr ? "" : std::string_view(most->id).substr(kPrefix.size());
}

bool is_pipe(Bound bound) { return bound >= Bound::Fp32 && bound <= Bound::Tensor; }

class BoundFinder {
 public:
  BoundFinder(const Workload& workload, const std::optional<ExecutedWork>& work, std::vector<Demand> demands,
              RooflinePlace& place)
      : workload_(workload), work_(work), demands_(std::move(demands)), place_(place) {
    add_pipes();
    add_l1();
    add_l2_and_dram();
    if (const std::optional<double> megahertz = workload.average_of("clock"); megahertz > 0 && counted_ns_ > 0) {
      const double per_ns = blocks_of(workload) / counted_ns_.value_or(1);
      const double share = std::min(1.0, per_ns * kCyclesPerBlockStart * 1000 / *megahertz);
      demands_.push_back(
          {Bound::Launch, share, fmt::format("the rate at which blocks start, {:.2g} a nanosecond", per_ns)});
    }
  }

  void decide(std::optional<double> sm_count) {
    const Demand busiest = busiest_unit();
    // Nsight Compute names the share of the busiest of all units, even where it does not record them one by one.
    const double highest = std::max(share("compute_throughput"), share("memory_throughput"));
    if (busiest.declared && busiest.share > 1.05) {
      place_.summary =
          fmt::format("Above the roof of {}: a cache or the tensor cores do some of the declared work.", busiest.words);
    } else if (highest >= kBusyShare && highest > std::max(busiest.share, most_of_any()) + kLeadOfUnknownUnit) {
      place_.summary = fmt::format("Bound by a unit that was not recorded, which is {} busy.", percent(highest));
    } else if (busiest.share >= kBusyShare) {
      name(busiest);
    } else if (const std::optional<Demand> hidden = bound_below_its_peak()) {
      name(*hidden);
    } else {
      explain_idle(busiest, sm_count);
    }
  }

 private:
  [[nodiscard]] double share(std::string_view id) const { return share_of(workload_, id).value_or(0); }
  [[nodiscard]] double most_of_any() const { return std::ranges::max(demands_, {}, &Demand::share).share; }

  void add(Bound bound, std::string_view unit, std::optional<double> busy, std::string_view more = {}) {
    if (busy) demands_.push_back({bound, *busy, fmt::format("{}, {} busy{}", unit, percent(*busy), more)});
  }

  [[nodiscard]] std::string tensor_words() const {
    const std::optional<TensorRate>& rate = place_.tensor;
    if (!rate) return {};
    std::string text = fmt::format(": {:.0f} T{}OP/s in {}", rate->flops_per_second / 1e12,
                                   contains(rate->type, "INT") ? "" : "FL", rate->type);
    if (!rate->peak_flops_per_second) return text;
    return fmt::format("{}, {} of their peak", text, percent(rate->flops_per_second / *rate->peak_flops_per_second));
  }

  // The FMA pipe also works on halves, and one half of it multiplies integers.
  void add_pipes() {
    constexpr double kLeadOfMultiplier = 0.2;
    const std::optional<double> fma = pipe_share(workload_, "fp32_utilization");
    const std::optional<double> halves = pipe_share(workload_, "fp16_utilization");
    const bool mostly_halves = fma && 2 * halves.value_or(0) > *fma;
    add(Bound::Fp16, "the FP16 pipe", halves);
    add(mostly_halves ? Bound::Fp16 : Bound::Fp32, mostly_halves ? "the FP16 pipe" : "the FP32 pipe", fma);
    if (const double multiplier = share(kMultiplierUtilization);
        fma && !mostly_halves && multiplier > *fma + kLeadOfMultiplier)
      add(Bound::Integer, "the pipe that multiplies integers", multiplier);
    add(Bound::Integer, "the integer and logic pipe", pipe_share(workload_, "alu_utilization"));
    add(Bound::Fp64, "the FP64 pipe", pipe_share(workload_, "fp64_utilization"));
    add(Bound::SpecialFunction, "the special-function unit", share_of(workload_, kSpecialUnit));
    add(Bound::Tensor, "the tensor cores", tensor_share(workload_, work_), tensor_words());
    add(Bound::Issue, "instruction issue", share_of(workload_, kIssueUnit));
  }

  // L1 and shared memory are one unit, which serves a wavefront in each cycle.
  void add_l1() {
    constexpr double kShareOfAtomics = 0.4;
    constexpr double kNotableConflicts = 1.5;
    const std::optional<double> wavefronts = share_of(workload_, kL1Wavefronts);
    const std::optional<double> shared = share_of(workload_, kSharedWavefronts);
    if (!wavefronts) return;
    const double busy = std::max(*wavefronts, share(kAccessIssue));
    const ExecutedWork work = work_.value_or(ExecutedWork());
    if (!shared || 2 * *shared < *wavefronts) {
      add(Bound::L1, shared ? "L1" : "L1 and shared memory", busy);
    } else if (work.atomic_wavefronts > kShareOfAtomics * work.wavefronts) {
      add(Bound::Atomics, "atomics in shared memory", busy);
    } else if (work.ideal_wavefronts > 0 && work.wavefronts >= kNotableConflicts * work.ideal_wavefronts) {
      add(Bound::Shared, "shared memory", busy,
          fmt::format(", with {:.2g} times the ideal wavefronts", work.wavefronts / work.ideal_wavefronts));
    } else {
      add(Bound::Shared, "shared memory", busy);
    }
  }

  void add_l2_and_dram() {
    constexpr double kShareOfAtomics = 0.7;
    const std::optional<double> l2 = share_of(workload_, "l2_utilization");
    if (const double atomics = share(kBusiestAtomicUnit); atomics > 0 && atomics >= kShareOfAtomics * l2.value_or(0)) {
      add(Bound::Atomics, "atomics in L2", std::max(atomics, l2.value_or(0)));
    } else {
      add(Bound::L2, "the L2 cache", l2);
    }
    add(Bound::L2, "the path from the SMs to L2",
        std::max(share_of(workload_, kRequestsToL2), share_of(workload_, kFillsFromL2)));
    const std::optional<double> dram = share_of(workload_, "dram_utilization");
    if (dram && std::ranges::count(demands_, Bound::Dram, &Demand::bound) == 0) {
      add(Bound::Dram, "DRAM", dram);
      saturated_dram_ *= kAttainableDram;
    }
  }

  [[nodiscard]] Demand busiest_unit() const {
    const auto dram = std::ranges::find(demands_, Bound::Dram, &Demand::bound);
    const Demand busiest =
        std::ranges::max(demands_, {}, [](const Demand& each) { return each.bound == Bound::Issue ? 0 : each.share; });
    const auto issue = std::ranges::find(demands_, Bound::Issue, &Demand::bound);
    if (dram != demands_.end() && dram->share >= kBusyShare &&
        (busiest.bound == Bound::L2 || busiest.bound == Bound::Launch)) {
      const bool only_follows = busiest.share < std::min(kSaturatedL2, dram->share + kLeadOfL2);
      if (dram->share >= saturated_dram_ || only_follows) return *dram;
    }
    const double lead = busiest.share >= kBusyShare ? kLeadOfIssue : 0;
    return issue != demands_.end() && issue->share > busiest.share + lead ? *issue : busiest;
  }

  // One that holds the kernel up though its average is low.
  [[nodiscard]] std::optional<Demand> bound_below_its_peak() const {
    const double slice = share(kBusiestSlice);
    if (const double atomics = share(kBusiestAtomicUnit);
        atomics >= kBusySerialAtomics && 2 * atomics >= slice && 2 * share("l2_utilization") < slice) {
      return Demand{Bound::Atomics, slice,
                    fmt::format("atomics on few addresses: one slice of L2 is {} busy, and the average {}",
                                percent(slice), percent(share("l2_utilization")))};
    }
    if (slice >= kSaturatedDram)
      return Demand{Bound::L2, slice, fmt::format("one slice of the L2 cache, {} busy", percent(slice))};
    // Some instructions cannot fill their pipe, as products with FP32 sums cannot on a GeForce.
    const Demand pipe =
        std::ranges::max(demands_, {}, [](const Demand& each) { return is_pipe(each.bound) ? each.share : 0; });
    const bool throttled = most_common_stall(workload_) == "math_pipe_throttle";
    return throttled && is_pipe(pipe.bound) && pipe.share >= kThrottledPipe ? std::optional(pipe) : std::nullopt;
  }

  void name(const Demand& demand) {
    place_.bound = demand.bound;
    place_.share_of_bound = demand.share;
    place_.summary = fmt::format("Bound by {}.", demand.words);
  }

  void explain_idle(const Demand& busiest, std::optional<double> sm_count) {
    const double blocks = blocks_of(workload_);
    const Extent block = workload_.block.value_or(Extent{});
    const bool one_warp = blocks == 1 && static_cast<double>(block[0] * block[1] * block[2]) <= kWarpThreads;
    const double active = share_of(workload_, kSmActive).value_or(1);
    const auto say = [this](std::optional<Bound> bound, std::string summary) {
      place_.bound = bound;
      place_.summary = std::move(summary);
    };
    const std::string_view stall = most_common_stall(workload_);
    const std::string stalls = stall.empty() ? "" : fmt::format(" Its warps stall most on {}.", stall);
    if (counted_ns_.value_or(workload_.median_ns().value_or(0)) < kBriefLaunchNs) {
      say(Bound::Launch, "Bound by launch overhead: starting and ending a launch take much of its time.");
    } else if (one_warp) {
      say(Bound::Latency, "Bound by latency: it is a single warp, so nothing runs while that waits." + stalls);
    } else if (blocks > 0 && blocks < sm_count) {
      say(Bound::Size, fmt::format("Too small to fill the GPU: {} for {:.0f} SMs.{}",
                                   counted(static_cast<std::int64_t>(blocks), "block"), sm_count.value_or(0), stalls));
    } else if (!counted_ns_) {
      say({}, fmt::format("Under both roofs, and nearer to {}. Counters would show what limits it.", busiest.words));
    } else if (active < kLeastActiveShare) {
      say(Bound::Size, fmt::format("Too few of its blocks run long to fill the GPU: the SMs have work {} of the time.",
                                   percent(active)));
    } else if (std::ranges::count(demands_, Bound::Dram, &Demand::bound) == 0) {
      say({}, fmt::format("Bound by DRAM, which was not counted, or by latency: the busiest other unit is {}.",
                          busiest.words));
    } else {
      const Demand unit = std::ranges::max(
          demands_, {}, [](const Demand& each) { return each.bound == Bound::Launch ? 0 : each.share; });
      say(Bound::Latency, fmt::format("Bound by latency: the busiest unit is {}.{}", unit.words, stalls));
    }
  }

  const Workload& workload_;
  const std::optional<ExecutedWork>& work_;
  std::vector<Demand> demands_;
  RooflinePlace& place_;
  std::optional<double> counted_ns_ = counted_duration(workload_);
  double saturated_dram_ = kSaturatedDram;
};

}  // namespace

std::optional<double> counted_duration(const Workload& workload) {
  if (const std::optional<double> own = workload.average_of(kCountedDuration)) return own;
  // Nsight Compute's details page has another name for it, and times only the launches that it counts.
  return workload.find_metric("compute_throughput") != nullptr ? workload.median_ns() : std::nullopt;
}

bool sees_every_unit(const Workload& workload) {
  const auto has = [&workload](std::string_view id) { return workload.average_of(id).has_value(); };
  return (has("compute_throughput") && has("memory_throughput")) ||
         (has("l2_utilization") && has("fp32_utilization") && has(kIssueUnit) && has(kSpecialUnit) &&
          has(kL1Wavefronts));
}

double tensor_share(const Workload& workload, const std::optional<ExecutedWork>& work) {
  const double busy = pipe_share(workload, "tensor_utilization").value_or(0);
  // Hopper runs half of its FP16 arithmetic in the tensor pipe.
  const bool multiplies = work && !work->tensor_type.empty();
  return !multiplies && pipe_share(workload, "fp16_utilization") > busy / 2 ? 0 : busy;
}

std::optional<double> sm_count_of(const Workload& workload, const std::optional<Peaks>& peaks) {
  if (peaks && peaks->sm_count != 0) return static_cast<double>(peaks->sm_count);
  const std::optional<double> count = workload.average_of("launch__sm_count");
  return count ? count : workload.average_of("Launch Statistics: # SMs");
}

void name_bound(const Workload& workload, std::optional<double> sm_count, const std::optional<ExecutedWork>& work,
                std::vector<Demand> demands, RooflinePlace& place) {
  BoundFinder(workload, work, std::move(demands), place).decide(sm_count);
}

std::vector<std::string> roofline_metrics() {
  constexpr std::array kAll{kSmActive,         kIssueUnit,    kSpecialUnit, kAccessIssue,  kL1Wavefronts,
                            kSharedWavefronts, kRequestsToL2, kFillsFromL2, kBusiestSlice, kBusiestAtomicUnit};
  return {kAll.begin(), kAll.end()};
}

}  // namespace sassscope::recording
