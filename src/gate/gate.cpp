#include "gate/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <tuple>
#include <utility>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "gate/code_figures.hpp"
#include "gate/gated_occupancy.hpp"
#include "model/gpus/machine.hpp"
#include "recording/units.hpp"

namespace sassscope {
namespace {

// More than the slow paths of sin and cos, or the arguments of a printf, take.
constexpr double kMostStackOfNewKernel = 128;
// An unknown figure, such as the stack of a kernel that became recursive, is worse than any known one.
constexpr double kUnknownBadness = std::numeric_limits<double>::infinity();

constexpr auto kLaterFindings = std::to_array<std::string_view>(
    {"uncoalesced-access", "bank-conflict", "divergent-branch", "dropped-setmaxnreg", "stub-kernel", "emulated-mma"});

// A kernel rarely gains one of these on purpose, and the gated figures need not show it.
constexpr auto kAccidents =
    std::to_array<std::string_view>({"double-in-float-kernel", "serialized-wgmma", "stub-kernel", "debug-build"});

double badness(Figure figure, std::optional<double> value) {
  if (!value) return kUnknownBadness;
  return type_of(figure).more_is_better ? -*value : *value;
}

std::string figure_text(Figure figure, std::optional<double> value) {
  if (!value) return "unknown";
  if (figure == Figure::Occupancy) return fmt::format("{:.3g}%", 100 * *value);
  if (figure == Figure::Time) return readable_duration(*value);
  if (type_of(figure).is_ratio) return fmt::format("{:.3g}", *value);
  return with_commas(static_cast<std::int64_t>(*value));
}

GateRemark figure_remark(const GatedKernel& kernel, Figure figure, std::optional<double> before,
                         std::string_view words) {
  const FigureType& type = type_of(figure);
  const auto own = std::ranges::find(kernel.places->of_figures, figure, &std::pair<Figure, SourcePlace>::first);
  const SourcePlace& place = own == kernel.places->of_figures.end() ? kernel.places->start : own->second;
  return {std::string(type.id), fmt::format("{} {}", type.title, words), place, before, kernel.record.figures[figure]};
}

void fail_finding(GatedKernel& kernel, std::size_t index, std::string_view why) {
  const SourcePlace own = index < kernel.places->of_findings.size() ? kernel.places->of_findings[index] : SourcePlace();
  kernel.failures.push_back({"findings", fmt::format("has the {} finding {}", why, kernel.record.findings[index]),
                             own.file.empty() ? kernel.places->start : own});
}

// An absolute limit takes the place of the default.
std::optional<Tolerance> tolerance_of(const GatedKernel& kernel, Figure figure) {
  if (const auto& given = kernel.policy->tolerances[figure]) return given;
  const bool by_default = type_of(figure).gated_by_default && !kernel.policy->limits[figure];
  return by_default ? std::optional(Tolerance{}) : std::nullopt;
}

bool has_failed(const GatedKernel& kernel, Figure figure) {
  return std::ranges::count(kernel.failures, type_of(figure).id, &GateRemark::rule) != 0;
}

// `detail` follows the figures in the message.
void compare_figure(GatedKernel& kernel, Figure figure, std::optional<double> before, std::optional<double> after,
                    std::string_view detail) {
  const std::optional<Tolerance> tolerance = tolerance_of(kernel, figure);
  if (!before || !tolerance) return;
  const double worsening = badness(figure, after) - badness(figure, before);
  if (std::abs(worsening) < kRoundingSlack) return;
  const double allowed = tolerance->allowed_from(*before);
  if (worsening < 0 ? kernel.is_new : worsening <= allowed + kRoundingSlack) return;
  std::string words =
      fmt::format("went from {} to {}{}", figure_text(figure, before), figure_text(figure, after), detail);
  if (worsening > 0 && allowed != 0) words += fmt::format(" (the rule allows {} more)", figure_text(figure, allowed));
  GateRemark remark = figure_remark(kernel, figure, before, words);
  remark.after = after;
  (worsening < 0 ? kernel.improvements : kernel.failures).push_back(std::move(remark));
}

using ReadFigure = std::function<std::optional<double>(const KernelRecord&)>;
using Judge = std::function<void(GatedKernel&, const KernelRecord& before)>;

// Namesakes are paired worst with worst, so the gate fails only if no pairing would pass.
void pair_by_badness(const Partners& unsorted, Figure figure, const ReadFigure& read, const Judge& judge) {
  if (unsorted.after.size() == 1) return judge(*unsorted.after[0], *unsorted.before[0]);
  Partners partners = unsorted;
  const auto of_record = [&](const KernelRecord* each) { return badness(figure, read(*each)); };
  sort_stably(partners.before, std::greater(), of_record);
  sort_stably(partners.after, std::greater(), [&](const GatedKernel* each) { return of_record(&each->record); });
  for (std::size_t i = 0; i < partners.after.size(); ++i) judge(*partners.after[i], *partners.before[i]);
}

std::string launch_caution(const GatedKernel& kernel, const KernelRecord& before) {
  return kernel.record.launch->is_configured_as(*before.launch) ? "" : ", for another launch than the baseline's";
}

// The worst access may stay as it was while others join it.
void compare_waste(GatedKernel& kernel, Figure figure, const KernelRecord& before) {
  const bool improved = kernel.record.figures[figure] < before.figures[figure] &&
                        !kernel.record.spreads[figure].is_worse_than(before.spreads[figure]);
  if (!improved && only_the_guess_changed(before, kernel.record, figure)) return;
  std::string caution = launch_caution(kernel, before);
  if (const auto& guess = kernel.record.assumed_block; guess && before.assumed_block && guess != before.assumed_block) {
    caution += fmt::format(", with the block size now assumed to be {} and not {}", dimensions_text(*guess),
                           dimensions_text(*before.assumed_block));
  }
  if (kernel.outline->target.vendor == Vendor::Amd) caution += " (not checked on AMD hardware)";
  compare_figure(kernel, figure, before.figures[figure], kernel.record.figures[figure], " times the ideal" + caution);
  const WasteSpread& was = before.spreads[figure];
  const WasteSpread& now = kernel.record.spreads[figure];
  if (!now.is_worse_than(was) || !before.figures[figure] || has_failed(kernel, figure)) return;
  compare_figure(kernel, figure, was.mean, now.mean, " times the ideal on average" + caution);
}

std::string gpu_name(const Launch& launch) { return launch.gpu.machine ? launch.gpu.machine->name : launch.gpu.text; }

void compare_time(GatedKernel& kernel, const KernelRecord& before) {
  const std::optional<Tolerance> tolerance = tolerance_of(kernel, Figure::Time);
  if (!tolerance || std::isinf(tolerance->amount)) return;
  const std::optional<double> was = before.figures[Figure::Time];
  const Launch& launch = *kernel.record.launch;
  if (!was || gpu_name(*before.launch) != gpu_name(launch)) {
    const std::string lack = was ? "is for another GPU" : "has none";
    kernel.failures.push_back(
        figure_remark(kernel, Figure::Time, std::nullopt,
                      fmt::format("cannot be compared, since the baseline {}: write it again with --update", lack)));
    return;
  }
  compare_figure(kernel, Figure::Time, was, kernel.record.figures[Figure::Time], launch_caution(kernel, before));
}

void compare_recorded_figure(const Partners& partners, Figure figure) {
  const ReadFigure read = [figure](const KernelRecord& record) { return record.figures[figure]; };
  pair_by_badness(partners, figure, read, [&](GatedKernel& kernel, const KernelRecord& before) {
    const bool guessed = figure == Figure::Occupancy && kernel.record.occupancy_best_case;
    if (figure == Figure::Time) return compare_time(kernel, before);
    if (type_of(figure).is_ratio) return compare_waste(kernel, figure, before);
    compare_figure(kernel, figure, read(before), read(kernel.record), guessed ? " at best" : "");
    if (figure == Figure::Stack && !read(before) && !read(kernel.record) && kernel.record.frame_bytes) {
      compare_figure(kernel, figure, before.frame_bytes, kernel.record.frame_bytes, " in its own frame");
    }
  });
}

// The best case may stay as it was while the size that the program really uses loses a block.
void compare_at_other_block_sizes(const Partners& partners) {
  const auto is_guessed = [](const GatedKernel* kernel) { return kernel->record.occupancy_best_case; };
  const auto guessed = std::ranges::find_if(partners.after, is_guessed);
  if (guessed == partners.after.end()) return;
  const auto resources = [](const KernelRecord& each) {
    return std::pair(each.figures[Figure::Registers], each.figures[Figure::Shared]);
  };
  const GatedKernel& model = **guessed;
  if (partners.after.size() == 1 && resources(*partners.before[0]) == resources(model.record)) return;
  const bool by_rule = model.policy->tolerances[Figure::Occupancy].has_value();
  for (const std::uint32_t threads : by_rule ? every_block_size() : usual_block_sizes()) {
    const ReadFigure read = [&](const KernelRecord& record) { return occupancy_with_figures(model, record, threads); };
    pair_by_badness(partners, Figure::Occupancy, read, [&](GatedKernel& kernel, const KernelRecord& before) {
      const std::optional<double> was = read(before);
      const std::optional<double> now = read(kernel.record);
      if (!is_guessed(&kernel) || now >= was || has_failed(kernel, Figure::Occupancy)) return;
      compare_figure(kernel, Figure::Occupancy, was, now,
                     fmt::format(" for blocks of {} threads (the real size is not known)", threads));
    });
  }
}

void fail_dynamic_stack(GatedKernel& kernel, std::string_view words) {
  kernel.failures.push_back(figure_remark(kernel, Figure::Stack, std::nullopt, words));
  kernel.failures.back().after.reset();
}

bool limits_stack_growth(const GatedKernel& kernel) {
  const std::optional<Tolerance> tolerance = tolerance_of(kernel, Figure::Stack);
  return tolerance && !std::isinf(tolerance->amount);
}

// The first release did not mark NVIDIA's dynamic stacks, but they left traces. Recursion saves registers around a
// call, and alloca makes a local array that is not in the stack's figure.
bool shows_dynamic_stack(const KernelRecord& record) {
  const auto has = [&record](std::string_view id) { return std::ranges::count(record.findings, id) != 0; };
  return (has("call-not-inlined") && record.figures[Figure::Spills] > 0) ||
         (has("local-array") && record.figures[Figure::Stack] == 0);
}

// Recursion, an indirect call or alloca may leave the fixed part as it was.
void compare_stack_kinds(const Partners& partners, bool from_first_release) {
  auto allowed = std::ranges::count_if(partners.before, &KernelRecord::dynamic_stack);
  for (GatedKernel* kernel : partners.after) {
    if (!kernel->record.dynamic_stack || allowed-- > 0) continue;
    const auto was_dynamic = [kernel](const KernelRecord* each) {
      return each->figures.values == kernel->record.figures.values || shows_dynamic_stack(*each);
    };
    const bool unmarked = from_first_release && kernel->outline->target.vendor == Vendor::Nvidia;
    if (unmarked && std::ranges::any_of(partners.before, was_dynamic)) continue;
    if (limits_stack_growth(*kernel)) fail_dynamic_stack(*kernel, "went from fixed to dynamic");
  }
}

void fail_new_findings(GatedKernel& kernel, const std::set<std::string_view>& known, bool gates_accidents) {
  for (std::size_t i = 0; i < kernel.record.findings.size(); ++i) {
    const std::string_view id = kernel.record.findings[i];
    const bool by_default = gates_accidents && std::ranges::count(kAccidents, id) != 0;
    if (kernel.policy->forbid_new_findings.value_or(by_default) && !known.contains(id)) fail_finding(kernel, i, "new");
  }
}

void limit_new_figure(GatedKernel& kernel, Figure figure, double usual) {
  const std::optional<double> value = kernel.record.figures[figure];
  const std::optional<Tolerance> tolerance = tolerance_of(kernel, figure);
  if (!tolerance || !value || has_failed(kernel, figure)) return;
  const double allowed = std::max(usual, tolerance->allowed_from(0));
  if (*value <= allowed) return;
  std::string words = fmt::format("are {} in a new kernel", figure_text(figure, value));
  if (allowed != 0) words += fmt::format(", and must be at most {}", figure_text(figure, allowed));
  kernel.failures.push_back(figure_remark(kernel, figure, std::nullopt, words));
}

// A limit holds for a kernel of unknown block size only if it holds for every size.
void limit_guessed_occupancy(GatedKernel& kernel, double limit) {
  const WorstOccupancy worst = worst_occupancy(kernel);
  if (worst.fraction + kRoundingSlack >= limit) return;
  const std::string words = fmt::format(
      "is {} at best and {} for blocks of {} threads, and must be at least {}: give the real size with --block-size, "
      "or block_size in a rule",
      figure_text(Figure::Occupancy, kernel.record.figures[Figure::Occupancy]),
      figure_text(Figure::Occupancy, worst.fraction), worst.threads, figure_text(Figure::Occupancy, limit));
  kernel.failures.push_back(figure_remark(kernel, Figure::Occupancy, std::nullopt, words));
}

}  // namespace

void apply_limits(GatedKernel& kernel) {
  for (const Figure figure : kFigures) {
    const std::optional<double> limit = kernel.policy->limits[figure];
    const std::optional<double> value = kernel.record.figures[figure];
    if (limit && figure == Figure::Stack && kernel.record.dynamic_stack) {
      fail_dynamic_stack(kernel, "are dynamic, and must be at most " + figure_text(figure, limit));
      continue;
    }
    if (!limit) continue;
    const bool guessed = figure == Figure::Occupancy && kernel.record.occupancy_best_case;
    if (badness(figure, value) <= badness(figure, limit) + kRoundingSlack) {
      if (guessed) limit_guessed_occupancy(kernel, *limit);
      continue;
    }
    const bool least = type_of(figure).more_is_better;
    const std::string words = fmt::format("{} {}{}{}, and must be at {} {}",
                                          least || figure == Figure::Time ? "is" : "are", figure_text(figure, value),
                                          guessed ? " at best" : "", type_of(figure).is_ratio ? " times the ideal" : "",
                                          least ? "least" : "most", figure_text(figure, limit));
    kernel.failures.push_back(figure_remark(kernel, figure, std::nullopt, words));
  }
  for (const std::string_view id : kernel.policy->forbid_findings.value_or(std::vector<std::string_view>())) {
    const std::vector<std::string_view>& ids = kernel.record.findings;
    const auto found = std::ranges::find(ids, id);
    if (found != ids.end()) fail_finding(kernel, static_cast<std::size_t>(found - ids.begin()), "forbidden");
  }
}

void fail_untold_figures(GatedKernel& kernel) {
  for (const Figure figure : kernel.untold) {
    const std::optional<Tolerance> tolerance = tolerance_of(kernel, figure);
    if (!tolerance || std::isinf(tolerance->amount) || has_failed(kernel, figure)) continue;
    kernel.failures.push_back(figure_remark(kernel, figure, std::nullopt, "cannot be determined from this listing"));
  }
}

void apply_new_kernel_limits(GatedKernel& kernel) {
  const auto& figures = kernel.record.figures;
  limit_new_figure(kernel, Figure::Spills, 0);
  limit_new_figure(kernel, Figure::SpilledRegisters, 0);
  // In code that cannot be decoded, any stack may hold spills.
  limit_new_figure(kernel, Figure::Stack, figures[Figure::Spills] ? kMostStackOfNewKernel : 0);
  const bool unbounded = kernel.outline->kind == KernelKind::Kernel && !figures[Figure::Stack];
  if ((unbounded || kernel.record.dynamic_stack) && limits_stack_growth(kernel) && !has_failed(kernel, Figure::Stack)) {
    fail_dynamic_stack(kernel, "are dynamic in a new kernel");
  }
  fail_new_findings(kernel, {}, false);
}

void compare_with_vanished(GatedKernel& kernel, std::span<const KernelRecord* const> vanished) {
  constexpr double kMostSizeRatio = 1.5;
  constexpr double kLeastGrowth = 2;
  const KernelRecord& now = kernel.record;
  const Target processor = recorded_target(now).processor();
  std::vector<const KernelRecord*> alike;
  for (const KernelRecord* each : vanished) {
    const double was = each->figures[Figure::Instructions].value_or(0);
    const double is = now.figures[Figure::Instructions].value_or(0);
    if (std::max(was, is) <= kMostSizeRatio * std::min(was, is) && recorded_target(*each).processor() == processor)
      alike.push_back(each);
  }
  for (const Figure figure : {Figure::Sectors, Figure::Wavefronts}) {
    const auto is_far_better = [&](const KernelRecord* each) {
      const std::optional<double> was = each->figures[figure];
      return was && now.figures[figure] >= kLeastGrowth * *was && each->launch->is_configured_as(*now.launch) &&
             !only_the_guess_changed(*each, now, figure);
    };
    if (alike.empty() || !std::ranges::all_of(alike, is_far_better)) continue;
    const KernelRecord& worst =
        *std::ranges::max(alike, {}, [figure](const KernelRecord* each) { return each->figures[figure]; });
    compare_figure(kernel, figure, worst.figures[figure], now.figures[figure],
                   fmt::format(" times the ideal, if it takes the place of {}, which is gone", worst.demangled));
  }
}

void compare_partners(const Partners& partners, bool from_first_release) {
  inherit_launches(partners, LaunchInheritance::Always);
  for (const Figure figure : kFigures) compare_recorded_figure(partners, figure);
  compare_at_other_block_sizes(partners);
  compare_stack_kinds(partners, from_first_release);
  std::set<std::string_view> known;
  for (const KernelRecord* record : partners.before) known.insert(record->findings.begin(), record->findings.end());
  // A baseline from before these were looked for cannot say that they are new.
  const auto is_older = [](const KernelRecord* record) { return !record->figures[Figure::Sectors]; };
  const bool older = std::ranges::any_of(partners.before, is_older);
  if (older) known.insert(kLaterFindings.begin(), kLaterFindings.end());
  // These two leave out every other finding.
  const bool is_complete = !older && !known.contains("debug-build") && !known.contains("stub-kernel");
  for (GatedKernel* kernel : partners.after) {
    if (!kernel->is_new || kernel->only_renamed) fail_new_findings(*kernel, known, is_complete);
  }
}

}  // namespace sassscope
