#include "commands/profiling/recorded_code.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/sorting.hpp"
#include "recording/native/kept_modules.hpp"
#include "study/executed_work.hpp"
#include "study/measurements.hpp"
#include "study/study_walk.hpp"

namespace sassscope {
namespace {

std::vector<bool> longest_workloads(const recording::Recording& recording, std::size_t count) {
  std::vector<std::size_t> order(recording.workloads.size());
  std::iota(order.begin(), order.end(), 0);
  sort_stably(order, std::greater(),
              [&recording](std::size_t index) { return recording.workloads[index].total_ns().value_or(0); });
  std::vector<bool> chosen(order.size());
  for (const std::size_t index : std::span(order).first(std::min(count, order.size()))) chosen[index] = true;
  const std::vector<KernelTotal> kernels = kernels_by_time(recording);
  for (const KernelTotal& kernel : std::span(kernels).first(std::min(count, kernels.size())))
    chosen[kernel.leader] = true;
  return chosen;
}

RecordedCode study_workload(const KernelStudy& study, bool analyze) {
  RecordedCode code{.work = executed_work_of(study), .analyzed = analyze && study.decodable()};
  if (!code.analyzed) return code;
  for (const Finding& each : study.findings()) {
    code.findings.push_back({std::string(each.type->id), std::string(each.severity()),
                             each.sites.empty() ? "" : study.place(each.sites.front())});
  }
  code.sampled = sampled_of(study);
  if (code.sampled && code.sampled->samples < kFewestTrustedSamples) code.sampled.reset();
  return code;
}

}  // namespace

std::vector<KernelTotal> kernels_by_time(const recording::Recording& recording) {
  std::vector<KernelTotal> kernels;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (std::size_t index = 0; index < recording.workloads.size(); ++index) {
    const recording::Workload& workload = recording.workloads[index];
    const auto [place, added] = places.try_emplace(
        {workload.name, workload.code.empty() ? std::string_view() : workload.code[0].module}, kernels.size());
    KernelTotal& kernel = added ? kernels.emplace_back(KernelTotal{index}) : kernels[place->second];
    if (workload.total_ns().value_or(0) > recording.workloads[kernel.leader].total_ns().value_or(0))
      kernel.leader = index;
    ++kernel.workloads;
    kernel.launches += workload.launches.value_or(0);
    kernel.total_ns += workload.total_ns().value_or(0);
  }
  sort_stably(kernels, std::greater(), &KernelTotal::total_ns);
  return kernels;
}

std::vector<RecordedCode> study_recorded_code(const recording::Recording& recording, std::size_t most_analyzed) {
  std::vector<RecordedCode> all(recording.workloads.size());
  const std::vector<bool> analyzed = longest_workloads(recording, most_analyzed);
  std::multimap<std::pair<std::string_view, std::string_view>, std::size_t> wanted;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const recording::Workload& workload = recording.workloads[index];
    if (!workload.code.empty() && (analyzed[index] || !workload.executed.empty()))
      wanted.emplace(std::pair<std::string_view, std::string_view>(workload.code[0].module, workload.code[0].symbol),
                     index);
  }
  if (wanted.empty()) return all;
  InputOptions input{.paths = {recording.source}};
  if (recording.file) input.in_memory = {{recording.file}};
  const auto study = [&](StudyBatch& batch) -> Commit {
    std::vector<std::pair<std::size_t, RecordedCode>> found;
    for (const Kernel* kernel : batch.kernels) {
      const ModuleRuns* runs = kernel->module->image().runs.get();
      if (runs == nullptr) continue;
      for (auto [each, end] = wanted.equal_range({runs->name, kernel->name}); each != end; ++each) {
        const KernelRun run = recording::kernel_run(recording.workloads[each->second]);
        found.emplace_back(each->second,
                           study_workload(KernelStudy(*kernel, batch.shared, {.run = &run}), analyzed[each->second]));
      }
    }
    return [&all, found = std::move(found)] {
      for (const auto& [index, code] : found) all[index] = code;
    };
  };
  Diagnostics unheard;
  try {
    walk_studies(input, {.filters_must_match = false}, unheard, study);
  } catch (const NothingToShow&) {
    return all;
  }
  return all;
}

}  // namespace sassscope
