#include "study/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <functional>
#include <utility>

#include "inputs/selection.hpp"

namespace sassscope {
namespace {

using results::Figure;

Figure as_figure(bool truth) { return truth; }
Figure as_figure(results::Limiter limiter) { return std::string(name_of(limiter)); }
Figure as_figure(std::integral auto number) { return static_cast<std::int64_t>(number); }
template <typename T>
Figure as_figure(const std::optional<T>& maybe) {
  return maybe ? as_figure(*maybe) : Figure();
}

template <auto kField>
Figure of_resources(const KernelStudy& study) {
  return as_figure(study.kernel.resources.*kField);
}

template <auto kMember>
Figure of_mix(const KernelStudy& study) {
  return as_figure(std::invoke(kMember, study.mix()));
}

// An unknown instruction may be a branch.
template <auto kField>
Figure of_nesting(const KernelStudy& study) {
  return study.mix().unknown == 0 ? as_figure(study.nesting().*kField) : Figure();
}

template <auto kField>
Figure of_spills(const KernelStudy& study) {
  return is_machine_code(study.kernel.module->format()) ? as_figure(study.spill_bytes().*kField) : Figure();
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): their group has one.
template <auto kField>
Figure of_occupancy(const KernelStudy& study) {
  return as_figure((*study.occupancy()).*kField);
}
Figure percent_figure(const KernelStudy& study) { return as_figure(std::llround(100 * study.occupancy()->fraction)); }
// NOLINTEND(bugprone-unchecked-optional-access)

Figure if_amd(const KernelStudy& study, std::uint32_t count) {
  return study.kernel.target.vendor == Vendor::Amd ? as_figure(count) : Figure();
}

template <Operation kOperation>
Figure amd_operations(const KernelStudy& study) {
  return if_amd(study, study.mix().count_of(kOperation));
}

Figure dual_issue_figure(const KernelStudy& study) { return if_amd(study, study.mix().dual_issued); }

Figure code_bytes_figure(const KernelStudy& study) {
  return is_machine_code(study.kernel.module->format()) ? as_figure(study.kernel.code.size()) : Figure();
}

Figure max_threads_figure(const KernelStudy& study) {
  const LaunchLimits& limits = study.kernel.limits;
  const auto& bound = limits.required_threads ? limits.required_threads : limits.max_threads;
  return bound ? as_figure(std::uint64_t{(*bound)[0]} * (*bound)[1] * (*bound)[2]) : Figure();
}

Figure argument_count_figure(const KernelStudy& study) {
  const auto& parameters = study.parameters();
  return parameters ? as_figure(std::ranges::count(*parameters, false, &Parameter::hidden)) : Figure();
}

// In one iteration, and 0 without a hot loop.
Figure hot_loop_figure(const KernelStudy& study) {
  if (study.mix().unknown != 0) return {};
  return as_figure(study.hot_loop() == kNoIndex ? 0 : study.loop_weights()[study.hot_loop()].instructions);
}

template <MemorySpace kSpace>
Figure access_ratio(const KernelStudy& study) {
  const std::optional<double> ratio = study.mix().unknown == 0 ? study.access_totals(kSpace).ratio() : std::nullopt;
  return ratio ? Figure(*ratio) : Figure();
}

constexpr auto kResource = Metric::Group::Resources;
constexpr auto kMix = Metric::Group::Mix;
constexpr auto kOccupancy = Metric::Group::Occupancy;
constexpr unsigned kBetter = Metric::kMoreIsBetter;
constexpr unsigned kBeyond = Metric::kBeyondNvidia;
constexpr unsigned kRare = Metric::kRare;
constexpr unsigned kOfLaunch = Metric::kOfLaunch;

constexpr auto kMetrics = std::to_array<Metric>({
    {"registers", "Regs", "Registers", "register", "registers", kResource, of_resources<&Resources::registers>},
    {"agprs", "AGPRs", "AGPRs", "AGPR", "AGPRs", kResource, of_resources<&Resources::accumulator_registers>,
     kBeyond | kRare},
    {"sgprs", "SGPRs", "SGPRs", "SGPR", "SGPRs", kResource, of_resources<&Resources::scalar_registers>, kBeyond},
    {"stack_bytes", "Stack", "Stack bytes", "byte of stack", "bytes of stack", kResource,
     of_resources<&Resources::stack_bytes>},
    {"shared_bytes", "Shared", "Shared bytes", "byte of shared memory", "bytes of shared memory", kResource,
     of_resources<&Resources::shared_bytes>},
    {"constant_bytes", "Const", "Constant bytes", "byte of constant memory", "bytes of constant memory", kResource,
     of_resources<&Resources::constant_bytes>},
    {"vgpr_spills", "VSpill", "Spilled VGPRs", "spilled VGPR", "spilled VGPRs", kResource,
     of_resources<&Resources::spilled_registers>, kBeyond | kRare},
    {"sgpr_spills", "SSpill", "Spilled SGPRs", "spilled SGPR", "spilled SGPRs", kResource,
     of_resources<&Resources::spilled_scalar_registers>, kBeyond | kRare},
    {"wave_size", "Wave", "Wave size", "lane in a wave", "lanes in a wave", kResource,
     of_resources<&Resources::wave_size>, kBeyond},
    {"allocated_registers", "", "", "", "", kResource, of_resources<&Resources::allocated_registers>, kBeyond},
    {"argument_count", "Args", "", "", "", kResource, argument_count_figure, kBeyond},
    {"frame_bytes", "", "", "", "", kResource, of_resources<&Resources::frame_bytes>},
    {"parameter_bytes", "", "", "", "", kResource, of_resources<&Resources::parameter_bytes>},
    {"max_threads", "", "", "", "", kResource, max_threads_figure},
    {"code_bytes", "", "", "", "", kResource, code_bytes_figure},
    {"instructions", "Instr", "Instructions", "instruction", "instructions", kMix, of_mix<&Mix::instructions>},
    {"fma_chain_depth", "Chain", "FMA chain depth", "", "", kMix, of_mix<&Mix::fma_chain_depth>},
    {"loads", "Loads", "", "", "", kMix, of_mix<&Mix::loads>},
    {"stores", "Stores", "", "", "", kMix, of_mix<&Mix::stores>},
    {"matrix_instructions", "Matrix", "", "", "", kMix, amd_operations<Operation::Matrix>, kBeyond},
    {"dual_issued", "", "Dual-issued", "dual-issued pair", "dual-issued pairs", kMix, dual_issue_figure,
     kBeyond | kBetter | kRare},
    {"waits", "", "", "", "", kMix, amd_operations<Operation::Wait>, kBeyond},
    {"branches", "", "Branches", "branch", "branches", kMix, of_mix<&Mix::branches>},
    {"barriers", "", "Barriers", "barrier", "barriers", kMix, of_mix<&Mix::barriers>},
    {"loops", "Loops", "Loops", "loop", "loops", kMix, of_nesting<&LoopNesting::loops>},
    {"loop_depth", "", "", "", "", kMix, of_nesting<&LoopNesting::depth>},
    {"hot_loop_instructions", "", "Hot loop instructions", "instruction in the hot loop",
     "instructions in the hot loop", Metric::Group::HotLoop, hot_loop_figure, kRare},
    {"sector_ratio", "", "Sectors / ideal", "", "uncoalesced accesses", Metric::Group::HotLoop,
     access_ratio<MemorySpace::Global>, kRare},
    {"wavefront_ratio", "", "Wavefronts / ideal", "", "bank conflicts", Metric::Group::HotLoop,
     access_ratio<MemorySpace::Shared>, kRare},
    {"spill_store_bytes", "Spills", "Spill store bytes", "byte of spill stores", "bytes of spill stores", kMix,
     of_spills<&SpillBytes::stores>, kRare},
    {"spill_load_bytes", "", "Spill load bytes", "byte of spill loads", "bytes of spill loads", kMix,
     of_spills<&SpillBytes::loads>, kRare},
    {"spills_estimated", "", "", "", "", kMix, of_spills<&SpillBytes::estimated>},
    {"occupancy_percent", "Occupancy", "Occupancy", "point of occupancy", "points of occupancy", kOccupancy,
     percent_figure, kBetter},
    {"block_size", "", "", "", "", kOccupancy, of_occupancy<&Occupancy::block_size>},
    {"blocks_per_sm", "Blocks/SM", "", "", "", kOccupancy, of_occupancy<&Occupancy::blocks_per_sm>,
     kBetter | kOfLaunch},
    {"waves_per_simd", "Waves/SIMD", "", "", "", kOccupancy, of_occupancy<&Occupancy::waves_per_simd>,
     kBeyond | kBetter | kOfLaunch},
    {"limiter", "Limiter", "", "", "", kOccupancy, of_occupancy<&Occupancy::limiter>, kOfLaunch},
    {kBestCaseKey, "", "", "", "", kOccupancy, of_occupancy<&Occupancy::best_case>},
});

// Another vendor's figures are left out, and not null.
void add_figures(Vendor vendor, const MetricOptions& options, const auto& measure, results::Kernel& kernel) {
  const auto wanted = [&](const Metric& metric) {
    return options.measures(metric) && (!metric.is(Metric::kBeyondNvidia) || vendor != Vendor::Nvidia);
  };
  kernel.figures.reserve(static_cast<std::size_t>(std::ranges::count_if(kMetrics, wanted)));
  for (const Metric& metric : kMetrics) {
    if (!wanted(metric)) continue;
    Figure figure = measure(metric);
    if (metric.is(Metric::kBeyondNvidia) && vendor != Vendor::Amd && figure == Figure()) continue;
    kernel.figures.emplace_back(metric.key, std::move(figure));
  }
  if (options.arguments || vendor != Vendor::Nvidia) kernel.arguments.emplace();
  if (options.mix) kernel.opcodes.emplace();
  if (options.mix) kernel.memory_accesses.emplace();
  if (options.occupancy()) kernel.occupancy.emplace();
}

template <typename T>
std::optional<T> unless_blank(const T& value) {
  return value == T() ? std::nullopt : std::optional(value);
}

void add_mix_counts(const Mix& mix, results::Kernel& kernel) {
  auto& opcodes = kernel.opcodes.emplace().emplace();
  opcodes.reserve(mix.opcodes.size());
  for (const Mix::Opcode& opcode : mix.opcodes) opcodes.emplace_back(opcode.name, opcode.count);
  auto& accesses = kernel.memory_accesses.emplace().emplace();
  accesses.reserve(mix.accesses.size());
  for (const Mix::Access& access : mix.accesses) {
    accesses.push_back({access.store ? "store" : "load", std::string(memory_space_name(access.space)),
                        unless_blank<std::uint32_t>(access.bytes), access.count});
  }
}

results::Argument argument_result(const Parameter& parameter, Vendor vendor) {
  results::Argument argument{.name = unless_blank(parameter.name),
                             .type = unless_blank(parameter.type),
                             .kind = unless_blank(parameter.kind),
                             .address_space = unless_blank(parameter.address_space),
                             .size = unless_blank(parameter.size),
                             .hidden = parameter.hidden};
  // Metal binds its arguments by number, and lays out no block of them.
  if (vendor == Vendor::Apple) argument.binding.emplace(parameter.binding);
  if (vendor != Vendor::Apple) argument.offset = parameter.offset;
  return argument;
}

}  // namespace

bool MetricOptions::measures(const Metric& metric) const {
  if (metric.group == Metric::Group::Occupancy) return occupancy();
  return metric.group == Metric::Group::Resources || (mix && (hot_loop || metric.group == Metric::Group::Mix));
}

std::span<const Metric> all_metrics() { return kMetrics; }

const Metric* find_metric(std::string_view key) {
  const auto found = std::ranges::find(all_metrics(), key, &Metric::key);
  return found == all_metrics().end() ? nullptr : &*found;
}

const Mix* measured_mix(StudyBatch& batch, const KernelStudy& study, const MetricOptions& options) {
  const bool wanted = options.mix && (options.ptx || study.kernel.module->format() != ImageFormat::Ptx);
  return wanted ? batch.mix_of(study) : nullptr;
}

results::Kernel measure_kernel(StudyBatch& batch, const KernelStudy& study, const MetricOptions& options) {
  const Kernel& kernel = study.kernel;
  const Module& module = *kernel.module;
  const Vendor vendor = kernel.target.vendor;
  results::Kernel result{
      .name = std::string(kernel.name), .demangled = shown_name(kernel), .kind = std::string(kind_name(kernel.kind))};
  result.arch = kernel.target.name();
  result.format = format_name(module.format());
  result.origin = module.origin();
  result.remarks = {{kernel.target.full_name(), target_label(module.format(), kernel.target), module.image().file,
                     vendor == Vendor::Nvidia}};
  if (module.image().variant) result.variant.emplace(module.image().variant->label);
  if (vendor == Vendor::Apple) result.stage.emplace(stage_name(kernel.stage));
  if (vendor != Vendor::Nvidia) {
    for (Property& each : module.properties(kernel)) result.properties.emplace_back(each.key, std::move(each.value));
  }

  const Mix* mix = measured_mix(batch, study, options);
  const auto measure = [&](const Metric& metric) {
    const bool known = metric.group == kOccupancy ? study.occupancy().has_value() : mix != nullptr;
    return metric.group == kResource || known ? metric.measure(study) : Figure();
  };
  add_figures(vendor, options, measure, result);
  if (result.arguments && study.parameters()) {
    auto& arguments = result.arguments->emplace();
    for (const Parameter& parameter : *study.parameters()) arguments.push_back(argument_result(parameter, vendor));
  }
  if (mix != nullptr) add_mix_counts(*mix, result);
  if (result.occupancy) result.occupancy.emplace(study.occupancy());
  return result;
}

results::Kernel unmeasured_kernel(std::string name, std::string demangled, const MetricOptions& options) {
  results::Kernel kernel{std::move(name), std::move(demangled), std::string(kind_name(KernelKind::Kernel))};
  add_figures(Vendor::Nvidia, options, [](const Metric&) { return Figure(); }, kernel);
  return kernel;
}

std::optional<double> figure_number(const Figure& figure) {
  if (const auto* integer = std::get_if<std::int64_t>(&figure)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&figure)) return *real;
  return std::nullopt;
}

Figure opcode_count(const results::Kernel& kernel, std::string_view opcode) {
  if (!kernel.opcodes || !*kernel.opcodes) return {};
  for (const auto& [name, count] : **kernel.opcodes) {
    if (name == opcode) return as_figure(count);
  }
  return as_figure(0);
}

Figure figure_or_count(const results::Kernel& kernel, std::string_view key) {
  return find_metric(key) != nullptr ? kernel.figure(key) : opcode_count(kernel, key);
}

std::string shown_figure(const results::Kernel& kernel, std::string_view key) {
  if (key == "occupancy_percent" && kernel.occupancy && *kernel.occupancy) {
    return occupancy_percent((*kernel.occupancy)->fraction, has_guessed_occupancy(kernel));
  }
  if (!key.starts_with("spill_") || kernel.figure("spills_estimated") != Figure(true)) return {};
  return "~" + std::to_string(std::get<std::int64_t>(kernel.figure(key)));
}

bool has_guessed_occupancy(const results::Kernel& kernel) { return kernel.figure(kBestCaseKey) == Figure(true); }

}  // namespace sassscope
