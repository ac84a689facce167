#include "gate/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "diff/names.hpp"
#include "image/demangle.hpp"
#include "image/open_image.hpp"

namespace sassscope {
namespace {

bool is_checkable(const Image& image) { return can_open(image) && is_machine_code(image.format); }

std::set<Target> targets_with_machine_code(const ImageGroup& group) {
  std::set<Target> targets;
  for (const Image& image : group.images) {
    if (is_checkable(image)) targets.insert(image.target.processor());
  }
  return targets;
}

// Code of one format for one target, as kernels or as whole images.
struct UncheckedKind {
  std::string format;
  std::string arch;
  bool named = false;

  friend auto operator<=>(const UncheckedKind&, const UncheckedKind&) = default;
};

struct UncheckedTotal {
  std::int64_t count = 0;
  std::string origin;  // Of one of them.
};

std::map<UncheckedKind, UncheckedTotal> totals_by_kind(std::span<const UncheckedCode> unchecked) {
  std::map<UncheckedKind, UncheckedTotal> totals;
  for (const UncheckedCode& code : unchecked) {
    UncheckedTotal& total = totals[{code.format, code.arch, code.name.has_value()}];
    total.count += code.count;
    total.origin = code.origin;
  }
  return totals;
}

// "2 kernels with only PTX"
std::string amount_text(const UncheckedKind& kind, std::int64_t count) {
  constexpr auto kTitles = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"ptx", "PTX"}, {"ltoir", "LTO-IR"}, {"tileir", "Tile IR"}, {"air", "AIR"}});
  std::string title = kind.format;
  for (const auto& [format, spelling] : kTitles) {
    if (format == kind.format) title = spelling;
  }
  return kind.named ? counted(count, "kernel") + " with only " + title : counted(count, title + " image");
}

void add_gap(KernelRecord subject, std::string_view origin, GateRemark failure, GatedBuild& build) {
  GatedKernel& gap = build.gaps.emplace_back();
  gap.baseline_line = subject.line;
  gap.record = std::move(subject);
  gap.origin = build.texts.keep(origin.empty() ? join(build.input_paths, ", ") : origin);
  gap.failures.push_back(std::move(failure));
}

// A target may give way to a new variant of itself, as sm_90 to sm_90a. PTX may give way to any code for its target.
std::set<Target> fail_lost_targets(const Baseline& baseline, GatedBuild& build) {
  std::map<Target, std::uint32_t> before;  // With the first line of each.
  std::set<Target> after;
  std::set<Target> replaced;
  std::set<Target> with_any_code;
  for (const KernelRecord& record : baseline.kernels) before.try_emplace(recorded_target(record), record.line);
  for (const GatedKernel& kernel : build.kernels) after.insert(kernel.outline->target);
  for (const Target target : after) {
    with_any_code.insert(target.processor());
    if (!before.contains(target)) replaced.insert(target.processor());
  }
  for (const UncheckedCode& code : build.unchecked) with_any_code.insert(recorded_target(code).processor());

  std::set<Target> lost;
  const auto fail = [&](Target target, std::uint32_t line, const char* message) {
    if (lost.insert(target).second)
      add_gap({.arch = build.texts.keep(target.full_name()), .line = line}, {}, {"target", message}, build);
  };
  for (const auto& [target, line] : before) {
    if (after.contains(target) || replaced.contains(target.processor())) continue;
    fail(target, line, "the baseline has machine code for this target, and the build has none");
  }
  for (const UncheckedCode& code : baseline.unchecked) {
    if (code.format != format_name(ImageFormat::Ptx) || with_any_code.contains(recorded_target(code).processor()))
      continue;
    fail(recorded_target(code), 0, "the baseline has PTX for this target, and the build has no code for it");
  }
  return lost;
}

void fail_more_unchecked(const Baseline& baseline, GatedBuild& build) {
  auto before = totals_by_kind(baseline.unchecked);
  for (const auto& [kind, total] : totals_by_kind(build.unchecked)) {
    const std::int64_t had = before[kind].count;
    if (total.count <= had) continue;
    const std::string message = fmt::format("{} cannot be checked, and the baseline had {}",
                                            amount_text(kind, total.count), had == 0 ? "none" : with_commas(had));
    add_gap({.arch = build.texts.keep(kind.arch)}, total.origin, {"unchecked", message, {}, had, total.count}, build);
  }
}

// The amount of unchecked code does not show that a kernel moved into it.
void fail_kernels_out_of_sight(const Pairing& pairing, const std::set<Target>& lost, GatedBuild& build) {
  if (pairing.vanished.empty()) return;
  std::map<std::string, const UncheckedCode*> by_name;
  const UncheckedCode* unreadable = nullptr;
  for (const UncheckedCode& code : build.unchecked) {
    if (code.name) by_name.emplace(loose_name(demangle(*code.name)), &code);
    if (!code.name && code.format != format_name(ImageFormat::Ptx)) unreadable = &code;
  }
  for (const KernelRecord* record : pairing.vanished) {
    if (lost.contains(recorded_target(*record))) continue;
    if (const auto found = by_name.find(loose_name(record->demangled)); found != by_name.end()) {
      add_gap(*record, found->second->origin, {"unchecked", "has no machine code now, so it cannot be checked"}, build);
    } else if (unreadable != nullptr) {
      add_gap(*record, unreadable->origin, {"unchecked", "is gone, and may now be in an image that cannot be read"},
              build);
    }
  }
}

}  // namespace

std::vector<UncheckedCode> unchecked_images(const FoundFile& found, std::span<const ArchChoice> archs) {
  std::set<Target> in_file;
  for (const ImageGroup& group : found.groups) {
    if (!group.superseded) in_file.merge(targets_with_machine_code(group));
  }
  std::vector<UncheckedCode> unchecked;
  for (const ImageGroup& group : found.groups) {
    const std::set<Target> checked = group.superseded ? in_file : targets_with_machine_code(group);
    for (const Image& image : group.images) {
      // Of relocatable code that was linked, the driver uses only the PTX, for the GPUs that the linked code does not
      // fit.
      if (group.superseded && image.format != ImageFormat::Ptx) continue;
      if (checked.empty() && can_open(image)) continue;  // Those are counted as kernels.
      // Nothing shows that a cubin beside Tile IR holds the same kernels.
      if (image.format != ImageFormat::TileIr && checked.contains(image.target.processor())) continue;
      if (!found.compiled && !is_chosen(image, archs)) continue;
      // nvcc marks all LTO-IR as obfuscated.
      const bool obfuscated = image.obfuscated && image.format != ImageFormat::LtoIr;
      unchecked.push_back({.format = std::string(obfuscated ? "obfuscated" : format_name(image.format)),
                           .arch = image.target.full_name(),
                           .origin = image.origin()});
    }
  }
  return unchecked;
}

std::vector<UncheckedCode> unchecked_kernels(const KernelBatch& batch) {
  std::vector<UncheckedCode> unchecked;
  if (std::ranges::any_of(batch.group->images, is_checkable)) return unchecked;
  for (const Kernel* kernel : batch.kernels) {
    unchecked.push_back({.format = std::string(format_name(batch.module->format())),
                         .arch = kernel->target.full_name(),
                         .name = stable_symbol(kernel->name),
                         .origin = batch.module->origin()});
  }
  return unchecked;
}

void merge_unchecked(std::vector<UncheckedCode>& unchecked) {
  const auto key = [](const UncheckedCode& code) { return std::tie(code.format, code.arch, code.name); };
  sort_stably(unchecked, {}, key);
  std::vector<UncheckedCode> merged;
  for (UncheckedCode& code : unchecked) {
    if (!merged.empty() && key(merged.back()) == key(code)) {
      merged.back().count += code.count;
    } else {
      merged.push_back(std::move(code));
    }
  }
  unchecked = std::move(merged);
}

std::vector<std::string> describe_unchecked(std::span<const UncheckedCode> unchecked) {
  std::vector<std::string> parts;
  for (const auto& [kind, total] : totals_by_kind(unchecked)) {
    parts.push_back(amount_text(kind, total.count) + (kind.arch == kind.format ? "" : " for " + kind.arch));
  }
  return parts;
}

void fail_lost_coverage(const Baseline& baseline, const Pairing& pairing, GatedBuild& build) {
  if (build.incomplete) return;  // What is missing may be in the damaged part.
  const std::set<Target> lost = fail_lost_targets(baseline, build);
  for (const KernelRecord* record : pairing.lost_target) {
    if (lost.contains(recorded_target(*record))) continue;
    add_gap(*record, {}, {"target", "is no longer built for this target"}, build);
  }
  if (!baseline.is_first_release) fail_more_unchecked(baseline, build);
  fail_kernels_out_of_sight(pairing, lost, build);
}

void fail_unchecked_under_rules(std::span<const Rule> rules, bool selects_kernels, GatedBuild& build) {
  std::vector<UncheckedCode> ruled;
  for (const UncheckedCode& code : build.unchecked) {
    const auto applies = [&](const Rule& rule) {
      return rule.may_match(code) && (code.name || (rule.kernels.empty() && !selects_kernels));
    };
    if (std::ranges::any_of(rules, applies)) ruled.push_back(code);
  }
  for (const auto& [kind, total] : totals_by_kind(ruled)) {
    const std::string message = fmt::format(
        "{} cannot be checked against the rules: accept that with a baseline, or leave it out with --arch or -k",
        amount_text(kind, total.count));
    add_gap({.arch = build.texts.keep(kind.arch)}, total.origin, {"unchecked", message, {}, std::nullopt, total.count},
            build);
  }
}

}  // namespace sassscope
