#include "gate/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "container/listing/listed_cubin.hpp"
#include "gate/code_figures.hpp"
#include "gate/coverage.hpp"
#include "gate/gated_occupancy.hpp"
#include "gate/namesakes.hpp"
#include "gate/shared_parts.hpp"
#include "image/amd/code_object.hpp"
#include "image/nvidia/call_graph.hpp"
#include "inputs/launch.hpp"
#include "model/gpus/compatibility.hpp"
#include "model/gpus/machine.hpp"
#include "study/prediction/forecast.hpp"
#include "study/study_walk.hpp"

namespace sassscope {
namespace {

SourcePlace source_place(const KernelStudy& study, std::uint32_t index) {
  const bool has_place = !study.lines().empty() && index < study.program().code.size();
  const SourceLocation* location = has_place ? study.location(index) : nullptr;
  return location == nullptr ? SourcePlace() : SourcePlace{std::string(location->file), location->line};
}

void place_figure(const KernelStudy& study, Figure figure, std::uint32_t index, KernelPlaces& places) {
  if (SourcePlace place = source_place(study, index); !place.file.empty())
    places.of_figures.emplace_back(figure, std::move(place));
}

void check_opcodes(const KernelStudy& study, GatedKernel& gated) {
  if (!gated.policy->require_opcodes && !gated.policy->forbid_opcodes) return;
  const auto code = study.program().code;
  for (const bool required : {true, false}) {
    const auto& patterns = required ? gated.policy->require_opcodes : gated.policy->forbid_opcodes;
    for (const OpcodePattern& pattern : patterns.value_or(std::vector<OpcodePattern>())) {
      const auto matches = [&](const Instruction& instruction) {
        return pattern.matches(instruction, study.code().mnemonic(instruction.opcode));
      };
      const auto first = static_cast<std::uint32_t>(std::ranges::find_if(code, matches) - code.begin());
      if (required && first == code.size()) {
        gated.failures.push_back(
            {"opcodes", fmt::format("has no {}, which is required", pattern.text), gated.places->start});
      } else if (!required && first != code.size()) {
        gated.failures.push_back(
            {"opcodes",
             fmt::format("has {} {}, which is forbidden", std::ranges::count_if(code, matches), pattern.text),
             source_place(study, first)});
      }
    }
  }
}

KernelPlaces places_of(const KernelStudy& study, const CodeFigures& code) {
  const LocalMemory& local = study.local();
  KernelPlaces places{source_place(study, 0)};
  for (const auto& [space, figure] : kWasteFigures) place_figure(study, figure, code.most_wasteful[figure], places);
  place_figure(study, Figure::Registers, study.pressure().peak_index, places);
  if (!local.indexed.empty()) place_figure(study, Figure::Stack, local.indexed.front(), places);
  if (!local.spills.empty()) place_figure(study, Figure::Spills, study.spill_sites().front().index, places);
  return places;
}

void record_analysis(const KernelStudy& study, const CodeFigures& code, GatedKernel& gated) {
  KernelRecord& record = gated.record;
  record_waste(code, record);
  record.figures[Figure::Spills] = code.spill_bytes;
  record.figures[Figure::Instructions] = code.instructions;
  record.dynamic_stack = record.dynamic_stack || code.dynamic_stack;
  KernelPlaces places = study.lines().empty() ? KernelPlaces() : places_of(study, code);
  gated.calls_through_pointer = code.calls_through_pointer;
  gated.callees = code.callees;
  std::map<std::string_view, SourcePlace> findings;
  for (const Finding& finding : study.findings()) {
    findings[finding.type->id] = source_place(study, finding.sites.empty() ? kNoIndex : finding.sites.front());
  }
  for (auto& [id, place] : findings) {
    gated.record.findings.emplace_back(id);
    if (!study.lines().empty()) places.of_findings.push_back(std::move(place));
  }
  gated.places = std::move(places);
  check_opcodes(study, gated);
}

// Spills to AGPRs and to the lanes of a VGPR take no bytes of memory, so the metadata's counts are gated too.
void record_amd_figures(const Kernel& kernel, GatedKernel& gated) {
  const auto lift_limit = [&gated](Figure figure) { gated.policy->limits[figure].reset(); };
  const CodeObject* object = CodeObject::of(kernel);
  if (object == nullptr) return lift_limit(Figure::SpilledRegisters);
  if (kernel.kind == KernelKind::Function) {  // It has none of these: those of its callers take it in.
    for (const Figure figure : {Figure::Registers, Figure::Stack, Figure::Shared, Figure::SpilledRegisters}) {
      lift_limit(figure);
    }
  }
  const Resources& use = kernel.resources;
  if (use.spilled_registers || use.spilled_scalar_registers) {
    gated.record.figures[Figure::SpilledRegisters] =
        static_cast<double>(use.spilled_registers.value_or(0)) + use.spilled_scalar_registers.value_or(0);
  }
  const AmdKernelMetadata* metadata = object->metadata(kernel);
  gated.record.dynamic_stack = metadata != nullptr && metadata->dynamic_stack.value_or(false);
}

// What would rest on a guess at the attributes that the listing leaves out becomes unknown.
void note_untold_figures(const KernelStudy& study, bool decoded, GatedKernel& gated) {
  if (gated.policy->forbid_findings || gated.policy->forbid_new_findings.value_or(false)) {
    throw Error(gated.origin,
                "rules on findings need the binary, since some findings depend on what a listing leaves out");
  }
  auto& figures = gated.record.figures;
  const bool is_kernel = study.kernel.kind == KernelKind::Kernel;
  const bool has_attributes = study.kernel.resources.barriers.has_value();
  if (!has_attributes) {
    for (const Figure figure : {Figure::Occupancy, Figure::Sectors, Figure::Wavefronts}) figures[figure].reset();
    gated.record.occupancy_best_case = false;
    set_outline_registers(gated, std::nullopt);  // A launch from the baseline would give it an occupancy again.
    if (decoded && (study.local().own.estimated || study.local().in_callees.estimated)) figures[Figure::Spills].reset();
  }
  for (const Figure figure : kFigures) {
    const bool applies =
        figure != Figure::SpilledRegisters && figure != Figure::Time && (is_kernel || figure != Figure::Occupancy);
    const bool is_dynamic = figure == Figure::Stack && has_attributes;
    if (applies && !is_dynamic && !figures[figure]) gated.untold.push_back(figure);
  }
}

// Whether the GPU takes another image of the kernel's group, whose kernels are timed in its place.
bool gpu_takes_other_image(const KernelStudy& study, const StudyBatch& batch) {
  const MachineModel* gpu = study.launch().gpu.machine.get();
  if (gpu == nullptr || runs_cubin(gpu->sm, study.kernel.target)) return false;
  const Image* taken = image_for_gpu(*batch.group, gpu->sm);
  return taken->format == ImageFormat::Cubin && runs_cubin(gpu->sm, taken->target);
}

void record_time(const KernelStudy& study, const StudyBatch& batch, bool has_every_target, GatedKernel& gated) {
  Policy& policy = *gated.policy;
  if (study.kernel.kind != KernelKind::Kernel || (has_every_target && gpu_takes_other_image(study, batch))) {
    policy.limits[Figure::Time].reset();
    policy.tolerances[Figure::Time].reset();
    return;
  }
  if (const Prediction* prediction = study.prediction()) {
    gated.record.figures[Figure::Time] = std::round(prediction->duration_ns);
    const auto slowest = std::ranges::max_element(prediction->time_shares) - prediction->time_shares.begin();
    KernelPlaces places = *gated.places;
    place_figure(study, Figure::Time, static_cast<std::uint32_t>(slowest), places);
    gated.places = std::move(places);
    return;
  }
  const std::optional<Tolerance>& tolerance = policy.tolerances[Figure::Time];
  const bool is_gated = policy.limits[Figure::Time] || (tolerance && !std::isinf(tolerance->amount));
  const bool was_asked = policy.launch.gpu.machine && policy.launch.grid;
  if (is_gated || (was_asked && study.forecast().obstacle()->kind != PredictionObstacle::Kind::OtherCode))
    throw Error(study.forecast().complaint());
}

bool needs_code(const Policy& policy) {
  const auto is_set = [&](Figure figure) { return policy.limits[figure] || policy.tolerances[figure]; };
  return is_set(Figure::Spills) || is_set(Figure::Instructions) || is_set(Figure::Sectors) ||
         is_set(Figure::Wavefronts) || policy.forbid_findings || policy.forbid_new_findings || policy.require_opcodes ||
         policy.forbid_opcodes;
}

// The device functions of the whole input that a call through a pointer may reach.
std::set<std::string> pointer_targets(InputOptions input) {
  input.kernels.clear();
  std::set<std::string> symbols;
  Diagnostics quiet;
  // An object that only holds a table of pointers has no function to be selected for.
  const WalkOptions walk{.filters_must_match = false, .every_image = true};
  walk_kernels(input, walk, quiet, [&symbols](const KernelBatch& batch) -> Commit {
    if (!batch.first_of_module) return {};
    return
        [&symbols, found = functions_with_address_taken(*batch.module)] { symbols.insert(found.begin(), found.end()); };
  });
  return symbols;
}

// By where each name lies in the `TextPool`, its place among them all. Names are long, and begin alike.
std::unordered_map<const char*, std::size_t> ranks_of_names(const std::vector<GatedKernel>& kernels) {
  std::unordered_map<const char*, std::size_t> ranks;
  std::vector<std::string_view> names;
  for (const GatedKernel& each : kernels) {
    if (ranks.try_emplace(each.record.demangled.data()).second) names.push_back(each.record.demangled);
  }
  std::ranges::sort(names);
  for (std::size_t rank = 0; rank < names.size(); ++rank) ranks[names[rank].data()] = rank;
  return ranks;
}

// Each moves once, since they are large and many.
void sort_by_name(std::vector<GatedKernel>& kernels) {
  const std::unordered_map<const char*, std::size_t> ranks = ranks_of_names(kernels);
  std::vector<std::tuple<std::size_t, std::string_view, std::size_t>> order;
  order.reserve(kernels.size());
  for (const GatedKernel& each : kernels)
    order.emplace_back(ranks.at(each.record.demangled.data()), each.record.arch, order.size());
  std::ranges::sort(order);
  for (std::size_t start = 0; start < kernels.size(); ++start) {
    if (std::get<2>(order[start]) == start) continue;
    GatedKernel first = std::move(kernels[start]);
    for (std::size_t to = start;;) {
      const std::size_t from = std::exchange(std::get<2>(order[to]), to);
      kernels[to] = std::move(from == start ? first : kernels[from]);  // NOLINT(bugprone-use-after-move)
      if (from == start) break;
      to = from;
    }
  }
}

class BuildMeasurer {
 public:
  BuildMeasurer(const MeasureOptions& options, Diagnostics& diagnostics, GatedBuild& build)
      : options_(options), diagnostics_(diagnostics), build_(build), input_(for_gpu(options.input, options.launch)) {
    input_.every_target = true;
    for (const Rule& rule : options.rules) {
      if (input_.gpu_sm == 0) input_ = for_gpu(input_, rule.policy.launch);
    }
    for (const KernelRecord& record : options.baseline) {
      if (input_.gpu_sm == 0 && record.launch->gpu.machine) input_ = for_gpu(input_, *record.launch);
    }
    input_.line_info = true;
    input_.functions = true;  // With -rdc, a kernel's spills may all be in its callees.
    for (const KernelRecord& record : options.baseline) {
      if (*record.launch == Launch()) {
        earlier_.erase({record.demangled, record.arch});
      } else {
        earlier_[{record.demangled, record.arch}] = &record;
      }
    }
    // Room that is never used takes no memory, and growing would take twice as much for a while.
    build_.kernels.reserve(options.baseline.size() + options.baseline.size() / 4);
  }

  void run() {
    const std::size_t problems_before = diagnostics_.problem_count();
    measure_selected();
    if (!input_.kernels.empty() || is_single_functions(input_)) measure_callees();
    gaps_.failures.report(diagnostics_);
    build_.incomplete = diagnostics_.problem_count() != problems_before;
    if (build_.kernels.empty() && build_.incomplete) throw NothingToShow();
    if (build_.kernels.empty()) {
      const bool air = std::ranges::count(build_.unchecked, "air", &UncheckedCode::format) != 0;
      throw Error(join(input_.paths, ", "),
                  fmt::format("there is only {}, which has no figures to check", air ? "AIR" : "PTX"));
    }
    sort_by_name(build_.kernels);
    tell_namesakes_apart(build_.kernels, build_.texts);
    merge_unchecked(build_.unchecked);
  }

 private:
  using KernelTest = std::function<bool(const Kernel&)>;

  void measure_selected() {
    const std::vector<ArchChoice> archs = parse_arch_list(input_.archs);
    const auto on_file = [&](const FoundFile& found) { return add_unchecked(unchecked_images(found, archs)); };
    const auto work = [this](StudyBatch& batch) {
      if (!is_machine_code(batch.module->format())) return add_unchecked(unchecked_kernels(batch));
      return measure(batch, [](const Kernel&) { return true; });
    };
    gaps_ = walk_studies(input_, {.working_bytes_per_code_byte = kStudyBytesPerCodeByte, .on_file = on_file},
                         diagnostics_, work)
                .gaps;
  }

  // A callee that was compiled separately may lie in any file of the input, so each level of calls takes a walk.
  void measure_callees() {
    std::set<std::string, std::less<>> seen;
    InputOptions input = input_;
    for (MemoryInput& held : input.in_memory) held.symbol.clear();
    for (const GatedKernel& kernel : build_.kernels) seen.emplace(kernel.symbol);
    bool followed_pointers = false;
    for (std::size_t followed = 0; followed < build_.kernels.size();) {
      std::set<std::string, std::less<>> wanted;
      const auto want = [&](const std::set<std::string>& callees) {
        for (const std::string& callee : callees) {
          if (seen.insert(callee).second) wanted.insert(callee);
        }
      };
      for (; followed < build_.kernels.size(); ++followed) {
        const GatedKernel& caller = build_.kernels[followed];
        want(*caller.callees);
        if (caller.calls_through_pointer && !std::exchange(followed_pointers, true)) want(pointer_targets(input));
      }
      if (wanted.empty()) break;
      input.kernels.assign(wanted.begin(), wanted.end());
      Diagnostics quiet;  // The first walk has reported what is wrong with the files.
      const auto work = [&](StudyBatch& batch) {
        if (!is_machine_code(batch.module->format())) return Commit();
        return measure(batch, [&wanted](const Kernel& kernel) { return wanted.contains(kernel.name); });
      };
      gaps_.add(walk_studies(input, {.filters_must_match = false}, quiet, work).gaps);
      if (quiet.problem_count() != 0 && diagnostics_.problem_count() == 0) {
        diagnostics_.problem(
            Error(join(input.paths, ", "), "a function that the selected kernels call could not be checked").what());
      }
    }
  }

  Commit add_unchecked(std::vector<UncheckedCode> code) {
    return
        [this, code = std::move(code)] { build_.unchecked.insert(build_.unchecked.end(), code.begin(), code.end()); };
  }

  Commit measure(StudyBatch& batch, const KernelTest& wanted) {
    std::vector<GatedKernel> kernels;
    kernels.reserve(batch.kernels.size());
    for (const Kernel* kernel : batch.kernels) {
      if (wanted(*kernel)) shared_parts_.share(kernels.emplace_back(gated_kernel(*kernel, batch)));
    }
    return [this, compiler = batch.module->producer().version, kernels = std::move(kernels)]() mutable {
      if (!compiler.empty() && !kernels.empty()) build_.compilers.insert(compiler);
      std::ranges::move(kernels, std::back_inserter(build_.kernels));
    };
  }

  void set_policy(const Kernel& kernel, GatedKernel& gated) const {
    gated.policy->launch = options_.launch;
    for (const Rule& rule : options_.rules) {
      if (rule.matches(gated.record)) gated.policy->override_with(rule.policy);
    }
    if (kernel.kind == KernelKind::Function) {  // These are about a kernel as a whole.
      gated.policy->limits[Figure::Occupancy].reset();
      gated.policy->require_opcodes.reset();
      gated.policy->launch = {};
    }
  }

  [[nodiscard]] GatedKernel gated_kernel(const Kernel& kernel, StudyBatch& batch) const {
    GatedKernel gated{.policy = std::make_shared<Policy>(), .input = batch.input};
    KernelRecord& record = gated.record;
    TextPool& texts = build_.texts;
    record.arch = texts.keep(kernel.target.full_name());
    gated.symbol = texts.keep(kernel.name);
    std::tie(record.name, record.demangled) = names_.of(gated.symbol);
    gated.origin = texts.keep(kernel.module->origin());
    gated.file = texts.keep(kernel.module->image().file);
    gated.outline = std::make_shared<const Kernel>(
        Kernel{.kind = kernel.kind, .target = kernel.target, .resources = kernel.resources, .limits = kernel.limits});
    set_policy(kernel, gated);
    record.launch = gated.policy->launch;
    gated.launch = launch_of(kernel, *record.launch);
    record.figures[Figure::Registers] = kernel.resources.registers;
    // Before linking, and for a device function, only its own frame is known.
    gated.awaits_link = !kernel.module->linked() && kernel.resources.frame_bytes;
    const bool whole_stack = kernel.kind == KernelKind::Kernel && !gated.awaits_link;
    record.figures[Figure::Stack] = whole_stack ? kernel.resources.stack_bytes : kernel.resources.frame_bytes;
    record.frame_bytes = kernel.resources.frame_bytes;
    record.figures[Figure::Shared] = kernel.resources.shared_bytes;
    record_amd_figures(kernel, gated);
    record_occupancy(gated);
    const auto earlier = earlier_.find({record.demangled, record.arch});
    if (earlier != earlier_.end()) inherit_launch(gated, *earlier->second->launch, options_.inheritance);
    const KernelStudy study(kernel, batch.shared,
                            {.launch = *record.launch,
                             .keeps_minor = [](const Finding&) { return true; },
                             .only_finding_places = true,
                             .equal_code = &equal_code_});
    const bool has_code = batch.decodes(study);
    // The LLVM helper failed, which is reported as a problem of its own.
    if (!has_code && !batch.gaps.without_decoder.contains(kernel.target)) return gated;
    const std::shared_ptr<const CodeFigures> code = has_code ? code_figures_of(study) : nullptr;
    const bool decoded = code && code->is_decoded;
    if (decoded) record_analysis(study, *code, gated);
    if (is_listed_cubin(kernel.module->bytes())) note_untold_figures(study, decoded, gated);
    record_time(study, batch, input_.archs.empty(), gated);
    if (!decoded && needs_code(*gated.policy)) {
      throw Error(gated.origin,
                  fmt::format("the rules for {} need its instructions, which cannot be decoded", record.demangled));
    }
    return gated;
  }

  const MeasureOptions& options_;
  Diagnostics& diagnostics_;
  GatedBuild& build_;
  InputOptions input_;
  std::map<std::pair<std::string_view, std::string_view>, const KernelRecord*> earlier_;  // Those with a launch.
  SharedParts shared_parts_;
  UndecodedCode gaps_;
  mutable EqualCode equal_code_;
  mutable RecordedNames names_{build_.texts};
};

}  // namespace

bool is_single_functions(const InputOptions& input) {
  return std::ranges::any_of(input.in_memory, [](const MemoryInput& held) { return !held.symbol.empty(); });
}

void measure_build(const MeasureOptions& options, Diagnostics& diagnostics, GatedBuild& build) {
  BuildMeasurer(options, diagnostics, build).run();
}

}  // namespace sassscope
