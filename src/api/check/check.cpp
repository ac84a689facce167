#include "api/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "api/analyze/analyzed_kernel.hpp"
#include "api/decoding_failures.hpp"
#include "api/launch.hpp"
#include "api/walk.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "diff/names.hpp"
#include "image/code_object.hpp"
#include "image/demangle.hpp"

namespace sassscope {
namespace {

SourcePlace source_place(const AnalyzedKernel& analyzed, std::uint32_t index) {
  const SourceLocation* location = index < analyzed.program.code.size() ? analyzed.location(index) : nullptr;
  return location == nullptr ? SourcePlace() : SourcePlace{std::string(location->file), location->line};
}

void check_opcodes(const AnalyzedKernel& analyzed, GatedKernel& gated) {
  const auto code = analyzed.program.code;
  for (const bool required : {true, false}) {
    const auto& patterns = required ? gated.policy.require_opcodes : gated.policy.forbid_opcodes;
    for (const OpcodePattern& pattern : patterns.value_or(std::vector<OpcodePattern>())) {
      const auto matches = [&](const Instruction& instruction) {
        return pattern.matches(instruction, analyzed.code.mnemonic(instruction.opcode));
      };
      const auto first = static_cast<std::uint32_t>(std::ranges::find_if(code, matches) - code.begin());
      if (required && first == code.size()) {
        gated.failures.push_back({"opcodes", fmt::format("has no {}, which is required", pattern.text), gated.place});
      } else if (!required && first != code.size()) {
        gated.failures.push_back(
            {"opcodes",
             fmt::format("has {} {}, which is forbidden", std::ranges::count_if(code, matches), pattern.text),
             source_place(analyzed, first)});
      }
    }
  }
}

void record_analysis(const AnalyzedKernel& analyzed, GatedKernel& gated) {
  const KernelAnalysis& analysis = analyzed.analysis;
  const LocalMemory& local = analysis.local;
  gated.record.figures[index_of(Figure::Spills)] =
      local.own.stores + local.own.loads + local.in_callees.stores + local.in_callees.loads;
  gated.record.figures[index_of(Figure::Instructions)] = count_instructions(analyzed.program.code);
  gated.place = source_place(analyzed, 0);
  gated.figure_places[index_of(Figure::Registers)] = source_place(analyzed, analysis.pressure.peak_index);
  if (!local.indexed.empty())
    gated.figure_places[index_of(Figure::Stack)] = source_place(analyzed, local.indexed.front());
  if (!local.spills.empty()) {
    gated.figure_places[index_of(Figure::Spills)] = source_place(analyzed, analyzed.spill_sites().front().index);
  }
  const Cfg& cfg = analyzed.program.cfg;
  gated.calls_elsewhere = std::ranges::any_of(analysis.calls, [&](const Call& call) {
    return call.helper.kind == Helper::Kind::User && !call.symbol.empty() &&
           cfg.blocks()[cfg.block_of(call.index)].callee == kNoIndex;
  });
  std::map<std::string_view, SourcePlace> findings;
  for (const Finding& finding : analysis.findings) {
    findings[type_of(finding.kind).id] =
        source_place(analyzed, finding.sites.empty() ? kNoIndex : finding.sites.front());
  }
  for (auto& [id, place] : findings) {
    gated.record.findings.emplace_back(id);
    gated.finding_places.push_back(std::move(place));
  }
  check_opcodes(analyzed, gated);
}

// Spills to AGPRs and to the lanes of a VGPR take no bytes of memory, so the metadata's counts are gated too.
void record_amd_figures(const Kernel& kernel, GatedKernel& gated) {
  const auto lift_limit = [&gated](Figure figure) { gated.policy.limits.at(index_of(figure)).reset(); };
  const CodeObject* object = CodeObject::of(kernel);
  if (object == nullptr) return lift_limit(Figure::SpilledRegisters);
  if (kernel.kind == KernelKind::Function) {  // It has none of these: those of its callers take it in.
    for (const Figure figure : {Figure::Registers, Figure::Stack, Figure::Shared, Figure::SpilledRegisters}) {
      lift_limit(figure);
    }
  }
  const Resources& use = kernel.resources;
  if (use.spilled_registers || use.spilled_scalar_registers) {
    gated.record.figures[index_of(Figure::SpilledRegisters)] =
        static_cast<double>(use.spilled_registers.value_or(0)) + use.spilled_scalar_registers.value_or(0);
  }
  const AmdKernelMetadata* metadata = object->metadata(kernel);
  gated.record.dynamic_stack = metadata != nullptr && metadata->dynamic_stack.value_or(false);
}

bool needs_code(const Policy& policy) {
  const auto is_set = [&](Figure figure) {
    return policy.limits.at(index_of(figure)) || policy.tolerances.at(index_of(figure));
  };
  return is_set(Figure::Spills) || is_set(Figure::Instructions) || policy.forbid_findings ||
         policy.forbid_new_findings || policy.require_opcodes || policy.forbid_opcodes;
}

class BuildChecker {
 public:
  BuildChecker(const CheckOptions& options, Diagnostics& diagnostics)
      : options_(options),
        diagnostics_(diagnostics),
        filter_{0, options.input.kernels, parse_arch_list(options.input.archs)} {
    validate_launch(options.launch);
    if (!options.rules.empty()) rules_ = read_rules(options.rules);
  }

  GateResult check() {
    if (options_.baseline.empty() && options_.rules.empty())
      throw Error("check needs --baseline FILE, --rules FILE, or both");
    std::vector<KernelRecord> chosen;
    if (options_.baseline.empty()) {
      refuse_rules_that_compare();
    } else {
      chosen = take_chosen(read_baseline(options_.baseline));
      for (const KernelRecord& record : chosen) earlier_launches_[{loose_name(record), record.arch}] = record.launch;
    }
    measure();
    for (GatedKernel& kernel : result_.kernels) apply_limits(kernel);
    if (options_.baseline.empty()) return std::move(result_);
    result_.baseline_path = options_.baseline;
    compare_with_baseline(chosen, result_);
    if (std::ranges::all_of(result_.kernels, &GatedKernel::is_new)) refuse_disjoint(chosen);
    return std::move(result_);
  }

  std::size_t update() {
    if (options_.baseline.empty()) throw Error("--update needs --baseline FILE");
    refuse_to_overwrite_others(options_.baseline);
    const bool filtered = !filter_.kernels.empty() || !filter_.archs.empty();
    if (filtered && is_file(options_.baseline) && !read_file(options_.baseline).empty()) {
      try {
        take_chosen(read_baseline(options_.baseline));
      } catch (const Error& error) {
        throw Error(std::string(error.what()) +
                    ". With -k or --arch its other kernels would be kept, so mend or remove it first");
      }
    }
    measure();
    if (result_.incomplete) throw Error(options_.baseline, "not written, since part of the input could not be read");
    Baseline baseline{std::move(result_.compilers), std::move(left_out_)};
    if (!baseline.kernels.empty()) baseline.compilers.merge(result_.baseline_compilers);
    for (GatedKernel& kernel : result_.kernels) baseline.kernels.push_back(std::move(kernel.record));
    write_file(options_.baseline, baseline_text(baseline));
    return baseline.kernels.size();
  }

 private:
  static bool applies(const Rule& rule, const KernelRecord& record) {
    KernelName name(record.name);
    return rule.matches(name, Target::parse(record.arch).value_or(Target()));
  }

  // The records that -k and --arch select.
  std::vector<KernelRecord> take_chosen(Baseline baseline) {
    result_.baseline_compilers = std::move(baseline.compilers);
    std::vector<KernelRecord> chosen;
    for (KernelRecord& record : baseline.kernels)
      (applies(filter_, record) ? chosen : left_out_).push_back(std::move(record));
    return chosen;
  }

  [[nodiscard]] std::string place_of(const Rule& rule) const { return fmt::format("{}:{}", options_.rules, rule.line); }

  void refuse_rules_that_compare() const {
    for (const Rule& rule : rules_) {
      const auto is_set = [](const std::optional<Tolerance>& tolerance) { return tolerance.has_value(); };
      if (std::ranges::any_of(rule.policy.tolerances, is_set) || rule.policy.forbid_new_findings) {
        throw Error(place_of(rule), "this rule compares with a baseline: give --baseline FILE");
      }
    }
  }

  [[noreturn]] void refuse_disjoint(const std::vector<KernelRecord>& chosen) const {
    std::set<std::string> before;
    std::set<std::string> after;
    for (const auto* records : {&chosen, &left_out_}) {
      for (const KernelRecord& record : *records) before.insert(record.arch);
    }
    for (const GatedKernel& kernel : result_.kernels) after.insert(kernel.record.arch);
    const auto prose = [](const std::set<std::string>& names) {
      return join_as_prose(std::vector(names.begin(), names.end()));
    };
    throw Error(
        options_.baseline,
        fmt::format("it has no kernel in common with the input, so nothing was checked (it has {}; the input has {})",
                    prose(before), prose(after)));
  }

  // Each name in a rule must match, so that one misspelt among several does not go unnoticed.
  void refuse_idle_rules() const {
    for (const Rule& rule : rules_) {
      for (const std::string& pattern : rule.kernels.empty() ? std::vector<std::string>{"*"} : rule.kernels) {
        const Rule one{rule.line, {pattern}, rule.archs};
        const auto matches = [&](const KernelRecord& record) { return applies(one, record); };
        if (std::ranges::any_of(result_.kernels, matches, &GatedKernel::record) ||
            std::ranges::any_of(left_out_, matches))
          continue;
        throw Error(place_of(rule), fmt::format("this rule's '{}' matches no kernel{}", pattern,
                                                rule.archs.empty() ? "" : " of its arch"));
      }
    }
  }

  [[nodiscard]] GatedKernel measure_kernel(const Kernel& kernel, const ModuleLines& lines,
                                           DecodingFailures& failures) const {
    GatedKernel gated;
    KernelRecord& record = gated.record;
    record.name = stable_symbol(kernel.name);
    // The compiler numbers its copies of a function: "_Z1fv$27".
    const std::size_t mark = record.name.find_last_not_of("0123456789");
    if (mark != std::string::npos && mark != 0 && record.name[mark] == '$') record.name.resize(mark);
    record.demangled = demangle(record.name);
    record.arch = kernel.target.full_name();
    gated.origin = kernel.module->origin();
    if (const auto earlier = earlier_launches_.find({loose_name(record), record.arch});
        earlier != earlier_launches_.end()) {
      gated.policy.launch = earlier->second;
    }
    gated.policy.override_with({.launch = options_.launch});
    for (const Rule& rule : rules_) {
      if (applies(rule, record)) gated.policy.override_with(rule.policy);
    }
    if (kernel.kind == KernelKind::Function) {  // These are about a kernel as a whole.
      gated.policy.limits[index_of(Figure::Occupancy)].reset();
      gated.policy.require_opcodes.reset();
      gated.policy.launch = {};
    }
    record.launch = gated.policy.launch;
    record.figures[index_of(Figure::Registers)] = kernel.resources.registers;
    // Before linking, and for a device function, only its own frame is known.
    const bool whole_stack =
        kernel.kind == KernelKind::Kernel && (kernel.module->linked() || !kernel.resources.frame_bytes);
    record.figures[index_of(Figure::Stack)] = whole_stack ? kernel.resources.stack_bytes : kernel.resources.frame_bytes;
    record.figures[index_of(Figure::Shared)] = kernel.resources.shared_bytes;
    record_amd_figures(kernel, gated);
    if (const auto occupancy = find_occupancy(kernel, launch_of(kernel, record.launch))) {
      record.figures[index_of(Figure::Occupancy)] = std::round(occupancy->fraction * 1e6) / 1e6;
    }
    thread_local KernelCode code;
    bool decoded = false;
    try {
      decoded = code.load(kernel) && std::ranges::all_of(code.instructions(), &Instruction::known);
    } catch (const DecodingError& error) {
      failures.add(error);
      return gated;
    }
    if (decoded) record_analysis(AnalyzedKernel(kernel, code, lines, record.launch), gated);
    if (!decoded && needs_code(gated.policy)) {
      throw Error(gated.origin,
                  fmt::format("the rules for {} need its instructions, which cannot be decoded", record.demangled));
    }
    return gated;
  }

  void measure() {
    InputOptions input = options_.input;
    input.line_info = true;
    input.functions = true;  // With -rdc, a kernel's spills may all be in its callees.
    const std::size_t problems_before = diagnostics_.problem_count();
    std::size_t only_ir = 0;
    std::string ir_name = "PTX";
    DecodingFailures all_failures;
    walk_modules(input, {}, diagnostics_, [&](const std::shared_ptr<const Module>& module) -> BatchWork {
      if (!is_machine_code(module->format())) {
        return [&](const KernelBatch& batch) -> Commit {
          return [&, count = batch.kernels.size(), format = batch.module->format()] {
            only_ir += count;
            ir_name = format == ImageFormat::Ptx ? "PTX" : "AIR";
          };
        };
      }
      return [this, &all_failures, lines = std::make_shared<ModuleLines>(*module)](const KernelBatch& batch) -> Commit {
        std::vector<GatedKernel> kernels;
        DecodingFailures failures;
        kernels.reserve(batch.kernels.size());
        for (const Kernel* kernel : batch.kernels) kernels.push_back(measure_kernel(*kernel, *lines, failures));
        return [this, &all_failures, failures, compiler = batch.module->producer().version,
                kernels = std::move(kernels)]() mutable {
          all_failures.add(failures);
          if (!compiler.empty()) result_.compilers.insert(compiler);
          std::ranges::move(kernels, std::back_inserter(result_.kernels));
        };
      };
    });
    all_failures.report(diagnostics_);
    result_.incomplete = diagnostics_.problem_count() != problems_before;
    if (result_.kernels.empty() && result_.incomplete) throw NothingToShow();
    if (result_.kernels.empty())
      throw Error(join(input.paths, ", "), "there is only " + ir_name + ", which has no figures to check");
    if (only_ir != 0) diagnostics_.warning(counted(only_ir, "kernel") + " with only " + ir_name + " cannot be checked");
    const auto undecoded = std::ranges::count_if(result_.kernels, [](const GatedKernel& kernel) {
      return !kernel.record.figures[index_of(Figure::Instructions)];
    });
    if (undecoded != 0)
      diagnostics_.warning(counted(undecoded, "kernel") + " cannot be decoded, so spills there show only as stack");
    const auto is_one_function = [](const MemoryInput& held) { return !held.symbol.empty(); };
    const bool selects = !input.kernels.empty() || std::ranges::any_of(input.in_memory, is_one_function);
    if (selects && std::ranges::any_of(result_.kernels, &GatedKernel::calls_elsewhere)) {
      diagnostics_.warning("separately compiled functions are called, and are checked only if -k selects them too");
    }
    if (!result_.incomplete) refuse_idle_rules();
    std::ranges::stable_sort(result_.kernels, {},
                             [](const GatedKernel& each) { return std::tie(each.record.demangled, each.record.arch); });
  }

  const CheckOptions& options_;
  Diagnostics& diagnostics_;
  Rule filter_;  // -k and --arch.
  std::vector<Rule> rules_;
  std::vector<KernelRecord> left_out_;  // Of the baseline, by the filter.
  std::map<std::pair<std::string, std::string>, Launch> earlier_launches_;
  GateResult result_;
};

}  // namespace

GateResult check_build(const CheckOptions& options, Diagnostics& diagnostics) {
  return BuildChecker(options, diagnostics).check();
}

std::size_t update_baseline(const CheckOptions& options, Diagnostics& diagnostics) {
  return BuildChecker(options, diagnostics).update();
}

}  // namespace sassscope
