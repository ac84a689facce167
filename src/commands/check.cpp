#include "commands/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/io/files.hpp"
#include "base/io/inputs_read.hpp"
#include "base/text.hpp"
#include "gate/coverage.hpp"
#include "gate/gated_occupancy.hpp"
#include "gate/linked_figures.hpp"
#include "gate/measure.hpp"
#include "gate/outcome.hpp"
#include "gate/pairing.hpp"
#include "guide/amd_mnemonics.hpp"
#include "inputs/launch.hpp"
#include "isa/amdgpu/opcodes.hpp"

namespace sassscope {
namespace {

class BuildChecker {
 public:
  BuildChecker(const CheckOptions& options, Diagnostics& diagnostics)
      : options_(options),
        diagnostics_(diagnostics),
        filter_{0, options.input.kernels, parse_arch_list(options.input.archs)} {
    validate_launch(options.launch);
    if (!options.rules.empty()) rules_ = read_rules(options.rules);
  }

  results::Check check() {
    if (options_.baseline.empty() && options_.rules.empty())
      throw Error("check needs --baseline FILE, --rules FILE, or both");
    if (options_.baseline.empty()) refuse_rules_that_compare();
    measure(options_.baseline.empty() ? Baseline() : earlier_baseline(), LaunchInheritance::Always);
    if (!chosen_.is_first_release) add_callee_figures(build_.kernels);
    build_.baseline_path = options_.baseline;
    build_.rules_path = options_.rules;
    build_.input_paths = options_.input.paths;
    if (options_.baseline.empty()) {
      fail_unchecked_under_rules(rules_, !filter_.kernels.empty(), build_);
    } else {
      compare();
    }
    for (GatedKernel& kernel : build_.kernels) apply_limits(kernel);
    return outcome_of(build_);
  }

  results::BaselineUpdate update() {
    if (options_.baseline.empty()) throw Error("--update needs --baseline FILE");
    if (is_stream(options_.baseline))
      throw Error(options_.baseline, "--update needs a file to write, and this is a pipe or a device");
    refuse_to_overwrite_others(options_.baseline);
    measure(baseline_to_replace(), LaunchInheritance::IfItStillFits);
    if (build_.incomplete) throw Error(options_.baseline, "not written, since part of the input could not be read");
    // A figure that a baseline lacks would never be gated.
    for (const GatedKernel& kernel : build_.kernels) {
      if (kernel.untold.empty()) continue;
      throw Error(options_.baseline,
                  fmt::format("not written, since {} does not state the {} of {}: give the binary", kernel.origin,
                              type_of(kernel.untold[0]).title, kernel.record.demangled));
    }
    for (const Partners& partners : pair_with_baseline(chosen_.kernels, build_.kernels).partners) {
      if (!partners.presumed) inherit_launches(partners, LaunchInheritance::IfItStillFits);
    }
    Baseline baseline = std::move(left_out_);
    // Lines that stay say no more than they did.
    if (baseline.kernels.empty()) baseline.is_first_release = false;
    if (!baseline.is_first_release) add_callee_figures(build_.kernels);
    baseline.compilers = std::move(build_.compilers);
    if (!baseline.kernels.empty()) baseline.compilers.merge(chosen_.compilers);
    baseline.kernels.reserve(baseline.kernels.size() + build_.kernels.size());
    for (GatedKernel& kernel : build_.kernels) baseline.kernels.push_back(std::move(kernel.record));
    build_.kernels = std::vector<GatedKernel>();
    chosen_ = Baseline();
    baseline.unchecked.insert(baseline.unchecked.end(), build_.unchecked.begin(), build_.unchecked.end());
    merge_unchecked(baseline.unchecked);
    write_file(options_.baseline, baseline_text(baseline, options_.input.jobs));
    return {options_.baseline, baseline.kernels.size()};
  }

 private:
  Baseline earlier_baseline() {
    diagnostics_.progress("reading " + options_.baseline, false);
    return read_baseline(options_.baseline, build_.texts, options_.input.jobs);
  }

  // Empty if there is none, or if it is damaged and none of it would be kept.
  [[nodiscard]] Baseline baseline_to_replace() {
    if (!is_file(options_.baseline) || map_file(options_.baseline)->bytes().empty()) return {};
    try {
      return earlier_baseline();
    } catch (const Error& error) {
      if (filter_.kernels.empty() && filter_.archs.empty()) return {};
      throw Error(std::string(error.what()) +
                  ". With -k or --arch its other kernels would be kept, so fix or remove it first");
    }
  }

  void measure(Baseline baseline, LaunchInheritance inheritance) {
    measure_build({options_.input, options_.launch, rules_, baseline.kernels, inheritance}, diagnostics_, build_);
    divide(std::move(baseline));
    if (const std::string note = unchecked_note(build_); !note.empty()) diagnostics_.warning(note);
    if (build_.incomplete) return;
    refuse_idle_rules();
    refuse_unknown_amd_opcodes();
  }

  // Into what -k and --arch select, with the callees that were measured, and the rest.
  void divide(Baseline baseline) {
    chosen_.compilers = baseline.compilers;
    chosen_.is_first_release = left_out_.is_first_release = baseline.is_first_release;
    std::set<std::pair<std::string_view, std::string_view>> measured;
    for (const GatedKernel& kernel : build_.kernels) {
      if (!filter_.matches(kernel.record)) measured.emplace(kernel.record.name, kernel.record.arch);
    }
    const auto is_left_out = [&](const KernelRecord& record) {
      const bool chosen = filter_.matches(record) || measured.contains({record.name, record.arch});
      if (!chosen) left_out_.kernels.push_back(record);
      return !chosen;
    };
    std::erase_if(baseline.kernels, is_left_out);
    chosen_.kernels = std::move(baseline.kernels);
    for (const UncheckedCode& code : baseline.unchecked) {
      (filter_.may_match(code) ? chosen_ : left_out_).unchecked.push_back(code);
    }
  }

  void compare() {
    const Pairing pairing = pair_with_baseline(chosen_.kernels, build_.kernels);
    if (std::ranges::all_of(build_.kernels, &GatedKernel::is_new)) refuse_disjoint();
    build_.baseline_compilers = chosen_.compilers;
    build_.baseline_lacks_unchecked = chosen_.is_first_release && !build_.unchecked.empty();
    parallel_for(pairing.partners.size(), jobs_for(pairing.partners.size(), options_.input.jobs),
                 [&](std::size_t index) { compare_partners(pairing.partners[index], chosen_.is_first_release); });
    for (GatedKernel& kernel : build_.kernels) {
      // The first release did not record the callees of what -k selected, so they need not be new.
      const bool unrecorded = chosen_.is_first_release && !filter_.matches(kernel.record);
      if (!kernel.is_new || kernel.only_renamed || unrecorded) continue;
      if (kernel.former_name.empty()) compare_with_vanished(kernel, pairing.vanished);
      apply_new_kernel_limits(kernel);
    }
    for (GatedKernel& kernel : build_.kernels) fail_untold_figures(kernel);
    for (const KernelRecord* record : pairing.gone) build_.gone.push_back(*record);
    if (!is_single_functions(options_.input)) fail_lost_coverage(chosen_, pairing, build_);
  }

  [[nodiscard]] std::string place_of(const Rule& rule) const { return fmt::format("{}:{}", options_.rules, rule.line); }

  void refuse_rules_that_compare() const {
    for (const Rule& rule : rules_) {
      const auto is_set = [](const std::optional<Tolerance>& tolerance) { return tolerance.has_value(); };
      if (std::ranges::any_of(rule.policy.tolerances.values, is_set) || rule.policy.forbid_new_findings) {
        throw Error(place_of(rule), "this rule compares with a baseline: give --baseline FILE");
      }
    }
  }

  [[noreturn]] void refuse_disjoint() const {
    std::set<std::string> before;
    std::set<std::string> after;
    for (const auto* records : {&chosen_.kernels, &left_out_.kernels}) {
      for (const KernelRecord& record : *records) before.emplace(record.arch);
    }
    for (const GatedKernel& kernel : build_.kernels) after.emplace(kernel.record.arch);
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
        const auto matches = [&](const KernelRecord& record) { return one.matches(record); };
        // These demands do not apply to a device function, so its name must not satisfy the pattern.
        const bool for_kernels = rule.policy.limits[Figure::Occupancy] || rule.policy.require_opcodes;
        const auto is_judged = [&](const GatedKernel& kernel) {
          return (!for_kernels || kernel.outline->kind == KernelKind::Kernel) && matches(kernel.record);
        };
        if (std::ranges::any_of(build_.kernels, is_judged) || std::ranges::any_of(left_out_.kernels, matches)) continue;
        throw Error(place_of(rule), fmt::format("this rule's '{}' matches no kernel{}", pattern,
                                                rule.archs.empty() ? "" : " of its arch"));
      }
    }
  }

  // A misspelled glob would forbid nothing.
  void refuse_unknown_amd_opcodes() const {
    for (const Rule& rule : rules_) {
      if (!rule.policy.forbid_opcodes) continue;
      const auto is_beyond_the_list = [&rule](const GatedKernel& kernel) {
        return guide::has_unlisted_amd_mnemonics(kernel.outline->target) && rule.matches(kernel.record);
      };
      if (std::ranges::any_of(build_.kernels, is_beyond_the_list)) continue;
      for (const OpcodePattern& pattern : *rule.policy.forbid_opcodes) {
        if (!amdgpu::looks_like_mnemonic(pattern.text) || guide::lists_amd_mnemonic(pattern.mnemonic_pattern)) continue;
        throw Error(place_of(rule), fmt::format("forbid_opcodes: names '{}', which matches no AMD mnemonic (a family "
                                                "needs a glob, such as v_mfma_*)",
                                                pattern.text));
      }
    }
  }

  const CheckOptions& options_;
  Diagnostics& diagnostics_;
  Rule filter_;  // -k and --arch.
  std::vector<Rule> rules_;
  Baseline chosen_;  // The parts of the baseline.
  Baseline left_out_;
  GatedBuild build_;
};

}  // namespace

results::Check check_build(const CheckOptions& options, Diagnostics& diagnostics) {
  return BuildChecker(options, diagnostics).check();
}

results::BaselineUpdate update_baseline(const CheckOptions& options, Diagnostics& diagnostics) {
  return BuildChecker(options, diagnostics).update();
}

}  // namespace sassscope
