#include "recording/native/kept_modules.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <vector>

#include "base/error.hpp"
#include "base/sorting.hpp"
#include "container/ncu_report.hpp"
#include "model/gpus/sm_limits.hpp"
#include "recording/native/native.hpp"
#include "recording/ncu/ncu_metrics.hpp"

namespace sassscope::recording {
namespace {

// Each kernel has its first launch, as in `counters`, and the others by their launch configurations. Modules may hold
// kernels of one name, as Triton's variants do.
KeptModules modules_of_ncu_report(const NcuReport& report) {
  KeptModules modules;
  for (std::size_t index = 0; index < report.binaries.size(); ++index) {
    const std::string name = ncu_module_name(index);
    modules[name] = std::make_shared<ModuleRuns>(ModuleRuns{.name = name, .has_every_launch = false});
  }
  struct Group {
    KernelRun* first = nullptr;
    std::optional<std::size_t> other;  // Its place among the others of `first`.
    std::vector<double> durations_ns;
  };
  std::map<
      std::tuple<std::size_t, std::string, std::optional<Extent>, std::optional<Extent>, std::optional<std::uint64_t>>,
      Group>
      groups;
  for (const NcuReport::Result& result : report.results) {
    if (!result.binary) continue;
    try {
      ModuleRuns& module = *modules[ncu_module_name(*result.binary)];
      const Workload launch = describe_ncu_launch(report, result, false, module.device);
      Group& group = groups[{*result.binary, launch.name, launch.grid, launch.block, launch.dynamic_shared_bytes}];
      if (const auto duration_ns = launch.median_ns()) group.durations_ns.push_back(*duration_ns);
      if (group.first != nullptr) continue;
      const auto [place, added] = module.by_symbol.try_emplace(launch.name);
      group.first = &place->second;
      if (!added) group.other = group.first->others.size();
      (added ? *group.first : group.first->others.emplace_back()) =
          kernel_run(describe_ncu_launch(report, result, true, module.device));
    } catch (const Error&) {
      continue;  // The code is whole. Without a launch, its occupancy is marked as the best case.
    }
  }
  for (auto& [key, group] : groups) {
    const std::optional<Durations> durations = summarize_durations(std::move(group.durations_ns));
    if (durations) (group.other ? group.first->others[*group.other] : *group.first).median_ns = durations->median_ns;
  }
  return modules;
}

std::optional<Dim3> narrowed_extent(const Extent& extent) {
  const auto fits = [](std::uint64_t size) { return size >= 1 && size <= INT32_MAX; };
  if (!std::ranges::all_of(extent, fits) || std::max(extent[1], extent[2]) > UINT16_MAX) return std::nullopt;
  return Dim3{static_cast<std::uint32_t>(extent[0]), static_cast<std::uint32_t>(extent[1]),
              static_cast<std::uint32_t>(extent[2])};
}

// A warp that has issued EXIT or a jump is sampled at the next address, whatever code or padding lies there.
std::vector<SampledInstruction> with_exits_restored(const KernelRun& run) {
  constexpr std::uint32_t kInstructionBytes = 16;
  std::map<std::uint32_t, std::map<std::string_view, std::uint64_t>> moved;
  for (const SampledInstruction& each : run.sampled) {
    const std::uint32_t before = each.address - std::min(each.address, kInstructionBytes);
    const bool never_ran = run.executed_at(each.address).warps == 0 && run.executed_at(before).warps != 0;
    for (const auto& [reason, samples] : each.stalls)
      moved[never_ran || reason == "drain" ? before : each.address][reason] += samples;
  }
  std::vector<SampledInstruction> sampled;
  for (const auto& [address, reasons] : moved) {
    std::vector<StallSamples>& stalls = sampled.emplace_back(SampledInstruction{address}).stalls;
    for (const auto& [reason, samples] : reasons) stalls.push_back({std::string(reason), samples});
    sort_stably(stalls, std::greater(), &StallSamples::samples);
  }
  return sampled;
}

}  // namespace

KernelRun kernel_run(const Workload& workload) {
  KernelRun run{.executed = workload.executed, .sampled = workload.sampled, .arguments = workload.arguments};
  const Extent block = workload.block.value_or(Extent{});
  if (const std::uint64_t threads = block[0] * block[1] * block[2];
      threads >= 1 && threads <= SmLimits::kMaxBlockSize) {
    run.block_size = threads;
    if (!workload.shape_varies) run.block = narrowed_extent(block);
  }
  if (workload.grid && !workload.shape_varies) run.grid = narrowed_extent(*workload.grid);
  if (workload.dynamic_shared_bytes <= std::numeric_limits<std::uint32_t>::max()) {
    run.dynamic_shared_bytes = workload.dynamic_shared_bytes;
  }
  run.median_ns = workload.median_ns();
  run.sampled = with_exits_restored(run);
  return run;
}

KeptModules kept_modules(const Recording& recording) {
  KeptModules modules;
  const auto runs_of = [&](const KeptKernel& kept) -> ModuleRuns& {
    std::shared_ptr<ModuleRuns>& module = modules[kept.module];
    if (!module) module = std::make_shared<ModuleRuns>(ModuleRuns{.name = kept.module, .device = recording.device});
    return *module;
  };
  std::vector<const Workload*> by_time;
  for (const Workload& workload : recording.workloads) {
    if (!workload.code.empty()) by_time.push_back(&workload);
  }
  sort_stably(by_time, std::greater(), &Workload::total_ns);
  for (const Workload* workload : by_time) {
    const KeptKernel& kept = workload->code[0];
    const auto [place, added] = runs_of(kept).by_symbol.try_emplace(kept.symbol);
    (added ? place->second : place->second.others.emplace_back()) = kernel_run(*workload);
  }
  for (const Workload& workload : recording.workloads) {
    for (const KeptKernel& kept : workload.code) runs_of(kept).by_symbol.try_emplace(kept.symbol);
  }
  return modules;
}

KeptModules kept_modules(const Blob& file) {
  if (probe_native(file->bytes())) return kept_modules(read_native(file));
  return probe_ncu_report(file->bytes()) ? modules_of_ncu_report(split_ncu_report(file)) : KeptModules();
}

}  // namespace sassscope::recording
