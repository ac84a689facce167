#include "profile/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "image/short_names.hpp"
#include "model/kernel_run.hpp"
#include "profile/labels.hpp"
#include "profile/spool_format.hpp"
#include "recording/native/native.hpp"
#include "recording/roofline.hpp"
#include "recording/shared_metrics.hpp"
#include "study/kernel_study.hpp"

namespace sassscope::profile {
namespace {

using recording::Workload;

constexpr std::string_view kHowToGetPermission =
    "The driver lets only administrators read counters, so there are only times. Run this as root (in a container, "
    "with --cap-add=SYS_ADMIN), or put \"options nvidia NVreg_RestrictProfilingToAdminUsers=0\" in a file of "
    "/etc/modprobe.d and reboot.";

// For messages. Each keeps what its label adds to its name.
std::vector<std::string> short_names_of(const std::vector<Workload>& workloads) {
  constexpr std::size_t kNameWidth = 40;
  std::vector<std::string> names(workloads.size());
  std::ranges::transform(workloads, names.begin(), &Workload::demangled);
  names = shorten_names(drop_noise(names), kNameWidth);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& shown = workloads[index].shown_name();
    const std::string& demangled = workloads[index].demangled;
    names[index] = shown.starts_with(demangled) ? names[index] + shown.substr(demangled.size()) : shown;
  }
  return names;
}

// "a, b, c and 4 more"
std::string some_names(std::vector<std::string> names) {
  constexpr std::size_t kMostNames = 4;
  if (const std::size_t count = names.size(); count > kMostNames) {
    names.resize(kMostNames - 1);
    names.push_back(fmt::format("{} more", count - names.size()));
  }
  return join_as_prose(names);
}

void describe_launch(const Subject& subject, Workload& workload) {
  const TracedShape& shape = subject.shape;
  workload.name = shape.kernel.name;
  workload.grid = shape.grid;
  workload.block = shape.block;
  workload.shape_varies = subject.shape_varies;
  workload.dynamic_shared_bytes = shape.dynamic_shared_bytes;
  if (shape.kernel.code.size() != 1) return;
  const Kernel& kernel = *shape.kernel.code[0];
  workload.arch = kernel.target.name();
  workload.registers = kernel.resources.registers;
  workload.static_shared_bytes = kernel.resources.shared_bytes;
  const Launch launch{static_cast<std::uint32_t>(shape.block[0] * shape.block[1] * shape.block[2]),
                      static_cast<std::uint32_t>(shape.dynamic_shared_bytes)};
  const ModuleStudy module(*kernel.module);
  const KernelStudy study(kernel, module, {launch});
  if (const auto& occupancy = study.occupancy()) workload.theoretical_occupancy = occupancy->fraction;
}

// Those that some GPU of the run did not have.
std::vector<std::string> lacking_counters(const Trace& trace) {
  std::vector<std::string> ids;
  for (const recording::WantedCounter& counter : wanted_counters()) {
    const auto lacks_it = [&counter](const CountedLaunch& launch) {
      const auto is_it = [&counter](const auto& metric) { return std::ranges::count(counter.names, metric.first) > 0; };
      return !launch.metrics.empty() && std::ranges::none_of(launch.metrics, is_it);
    };
    if (std::ranges::any_of(trace.counted, lacks_it)) ids.push_back(counter.id);
  }
  return ids;
}

}  // namespace

Recorder::Recorder(const Injector& injector, const TracedRun& run) : injector_(injector), run_(run) {
  const Trace& trace = run.trace;
  recording::Recording& recording = result_.recording;
  recording.tool = "SASSScope";
  recording.vendor = Vendor::Nvidia;
  std::set<std::string> models;
  for (const Gpu& gpu : trace.gpus) models.insert(gpu.name);
  recording.device = join(std::vector(models.begin(), models.end()), ", ");
  recording.partial = trace.cut_short || run.end.killed || Foreground::interrupted();
  recording.dropped_records = trace.lost_launches;
  for (const std::string& problem : trace.problems) recording.warnings.push_back("While profiling: " + problem + ".");
}

void Recorder::keep_code(const TracedKernel& kernel, Workload& workload) {
  for (const Kernel* code : kernel.code) {
    const auto [place, added] = module_indices_.try_emplace(code->module, result_.modules.size());
    if (added) result_.modules.push_back(injector_.modules().file_of(*code));
    workload.code.push_back({recording::kept_module_name(place->second), kernel.name});
  }
}

void Recorder::add(Subject subject, Workload declared) {
  describe_launch(subject, declared);
  if (!subject.arguments_vary) declared.arguments = run_.trace.argument_sets[subject.shape.arguments].arguments;
  keep_code(subject.shape.kernel, declared);
  for (const TracedKernel& companion : subject.companions) keep_code(companion, declared);
  recording::WorkloadBuilder builder(Vendor::Nvidia, std::move(declared));
  Entry& entry = entries_.emplace_back(Entry{std::move(subject), std::move(builder)});
  for (const CountedLaunch* launch : counted_launches(entry.subject)) take_launch(*launch, entry);
}

// Those of its main shape, or else one with other arguments.
std::vector<const CountedLaunch*> Recorder::counted_launches(const Subject& subject) const {
  std::vector<const CountedLaunch*> found;
  const CountedLaunch* alike = nullptr;
  for (const CountedLaunch& launch : run_.trace.counted) {
    if (launch.round != subject.round.value_or(launch.round)) continue;
    const TracedShape& shape = run_.trace.shapes[launch.shape];
    if (shape == subject.shape) found.push_back(&launch);
    if (alike == nullptr && std::ranges::count(subject.alike, shape) != 0) alike = &launch;
  }
  if (found.empty() && alike != nullptr) found.push_back(alike);
  return found;
}

void Recorder::take_launch(const CountedLaunch& launch, Entry& entry) {
  std::vector<recording::Reading> readings;
  std::optional<double> duration;
  for (const auto& [name, value] : launch.metrics) {
    readings.push_back({name, value, recording::perfworks_unit(name)});
    if (name == recording::kCountedDuration) duration = value;
  }
  entry.builder.add_readings(duration, readings);
  Workload& workload = entry.builder.workload();
  if (entry.subject.shape.kernel.code.size() != 1) return;
  if (workload.sampled.empty()) workload.sampled = launch.sampled;
  if (workload.executed.empty()) workload.executed = launch.executed;
}

void Recorder::explain_counters(const std::vector<std::string>& names) {
  recording::Recording& recording = result_.recording;
  const Trace& trace = run_.trace;
  if (trace.forbidden) {
    recording.warnings.emplace_back(kHowToGetPermission);
    return;
  }
  std::map<std::string, std::vector<std::string>> by_reason;
  std::vector<std::string> passed_over;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const Subject& subject = entries_[index].subject;
    const KernelFilter& wanted = run_.counting->wanted;
    if ((wanted && !wanted(subject.shape.kernel.name)) || !counted_launches(subject).empty()) continue;
    const auto skipped = std::ranges::find_if(trace.skipped, [&](const SkippedLaunch& launch) {
      return trace.shapes[launch.shape].kernel == subject.shape.kernel;
    });
    const auto own = std::ranges::find_if(skipped, trace.skipped.end(), [&](const SkippedLaunch& launch) {
      return trace.shapes[launch.shape] == subject.shape;
    });
    const bool has_counted_namesake = std::ranges::any_of(trace.counted, [&](const CountedLaunch& launch) {
      return trace.shapes[launch.shape].kernel == subject.shape.kernel;
    });
    const std::string& name = names[index];
    if (own == trace.skipped.end() && has_counted_namesake) {
      passed_over.push_back(name);
    } else if (skipped != trace.skipped.end()) {
      by_reason[(own != trace.skipped.end() ? own : skipped)->reason].push_back(name);
    } else {
      by_reason[recording.partial ? "the program ended first" : "its launch cannot be made again by itself"].push_back(
          name);
    }
  }
  for (const auto& [reason, skipped] : by_reason)
    recording.warnings.push_back(fmt::format("There are no counters for {}: {}.", some_names(skipped), reason));
  if (!passed_over.empty()) {
    recording.notes.push_back(
        fmt::format("There are no counters for {}: after a kernel's first {} groups, only the groups that take "
                    "significant time are measured.",
                    some_names(passed_over), spool::kFirstGroups));
  }
  std::vector<std::string> unsampled;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const Workload& workload = recording.workloads[index];
    if (!workload.executed.empty() && workload.sampled.empty()) unsampled.push_back(names[index]);
  }
  if (!unsampled.empty()) {
    recording.notes.push_back(fmt::format("There are no PC samples for {}: the sampler may miss a very short kernel.",
                                          some_names(unsampled)));
  }
  if (const std::vector<std::string> lacking = lacking_counters(trace); !lacking.empty())
    recording.notes.push_back(fmt::format("This GPU has no counter for {}.", join_as_prose(lacking)));
}

void Recorder::add_peaks() {
  const std::vector<Gpu>& gpus = run_.trace.gpus;
  if (entries_.empty() || gpus.empty() || result_.recording.partial) return;
  try {
    if (result_.recording.device != gpus[0].name) throw Error("the program used GPUs of several models");
    // One of several processes may have measured them while another used the GPU.
    const bool measured = run_.trace.peaks && run_.trace.processes == 1;
    const PeakRates rates = measured ? *run_.trace.peaks : measure_peaks(gpus[0]);
    result_.recording.peaks = {rates.fp32_flops, rates.fp64_flops, rates.dram_bytes, gpus[0].sm_count};
  } catch (const Error& error) {
    result_.recording.warnings.push_back(
        fmt::format("There is no roofline, since no peaks were measured: {}.", error.what()));
  }
}

RecordingWithCode Recorder::finish() && {
  recording::Recording& recording = result_.recording;
  std::vector<bool> mixed;
  for (Entry& entry : entries_) {
    Subject& subject = entry.subject;
    mixed.push_back(subject.shape_varies || subject.arguments_vary);
    // A single launch is all that there is to show, though it is also the first.
    const bool single = subject.durations_ns.empty();
    if (subject.first_ns) entry.builder.add_launch(subject.first_ns);
    for (const double duration : std::exchange(subject.durations_ns, {})) entry.builder.add_launch(duration);
    recording.workloads.push_back(std::move(entry.builder).finish(subject.first_ns && !single));
    recording.workloads.back().launches = subject.launches;
  }
  label_namesakes(recording.workloads, mixed);
  const std::vector<std::string> names = short_names_of(recording.workloads);
  if (run_.counting) explain_counters(names);
  explain_times(names);
  return std::move(result_);
}

void Recorder::explain_times(const std::vector<std::string>& names) {
  recording::Recording& recording = result_.recording;
  std::vector<std::string> disturbed;
  std::vector<std::string> throttled;
  std::optional<Throttling> worst;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const Subject& subject = entries_[index].subject;
    const std::string& name = names[index];
    if (subject.disturbed) disturbed.push_back(name);
    if (subject.throttling) throttled.push_back(name);
    if (subject.throttling && (!worst || subject.throttling->megahertz < worst->megahertz)) worst = subject.throttling;
    if (const std::size_t count = subject.shape.kernel.code.size(); count > 1) {
      recording.notes.push_back(
          fmt::format("{} is in {} modules, and it is unknown which ran: all are kept.", name, count));
    }
    if (!subject.companions.empty()) {
      recording.notes.push_back(
          fmt::format("{} runs {}. Its time covers all of them; its code and counters come from the longest.", name,
                      counted(subject.companions.size() + 1, "kernel")));
    } else if (subject.launches_per_call > 1) {
      recording.notes.push_back(fmt::format(
          "{} launches its kernel {} times. Its time covers all of them; its counters come from one launch.", name,
          subject.launches_per_call));
    }
  }
  if (!disturbed.empty()) {
    recording.notes.push_back(fmt::format(
        "The time of {} comes from a launch that ran alone, after the GPU's memory had been saved for its replays.",
        some_names(disturbed)));
  }
  if (worst) {
    recording.warnings.push_back(fmt::format("The GPU was throttled by {}, down to {} MHz, while it ran {}.",
                                             worst->cause, with_commas(worst->megahertz), some_names(throttled)));
  }
}

}  // namespace sassscope::profile
