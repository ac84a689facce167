#include "gate/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/io/files.hpp"
#include "base/text.hpp"
#include "base/text/shortening.hpp"
#include "base/unicode.hpp"
#include "gate/coverage.hpp"
#include "image/demangle.hpp"
#include "image/short_names.hpp"

namespace sassscope {
namespace {

// With these a report fits a pull request's comment.
constexpr std::size_t kMostNamesInNote = 20;
constexpr std::size_t kLongestLabel = 200;

// "New: a, b and 3 more."
std::string note_with_names(std::string_view title, std::vector<std::string> names) {
  if (names.empty()) return "";
  if (names.size() > kMostNamesInNote) {
    names[kMostNamesInNote] = with_commas(names.size() - kMostNamesInNote) + " more";
    names.resize(kMostNamesInNote + 1);
  }
  return fmt::format("{}: {}.", title, join_as_prose(names));
}

std::string short_kernel_name(std::string_view demangled) {
  return clipped(without_signature(demangled), kLongestLabel);
}

// "gemm<128> (sm_90)", or for a whole target "sm_90".
std::string kernel_label(const KernelRecord& kernel) {
  if (kernel.demangled.empty()) return std::string(kernel.arch);
  return fmt::format("{} ({}{})", short_kernel_name(kernel.demangled), kernel.arch,
                     kernel.unit.empty() ? "" : ", " + printable(kernel.unit));
}

// Long instances of one template differ far from their starts, so the names in remarks are shortened together.
void tell_long_labels_apart(results::Check& check) {
  std::vector<results::CheckRemark*> remarks;
  std::vector<std::string> names;
  for (auto* list : {&check.failures, &check.improvements}) {
    for (results::CheckRemark& remark : *list) {
      if (without_signature(remark.demangled).size() <= kLongestLabel) continue;
      remarks.push_back(&remark);
      names.push_back(remark.demangled);
    }
  }
  const std::vector<std::string> short_ones = abridge_names(names, kLongestLabel);
  for (std::size_t index = 0; index < names.size(); ++index)
    remarks[index]->context.label.replace(0, short_kernel_name(names[index]).size(), short_ones[index]);
}

results::CheckSubject subject_of(const KernelRecord& kernel) {
  return {std::string(kernel.name), std::string(kernel.demangled), std::string(kernel.arch)};
}

std::size_t count_undecoded(const GatedBuild& build) {
  return static_cast<std::size_t>(std::ranges::count_if(
      build.kernels, [](const GatedKernel& each) { return !each.record.figures[Figure::Instructions]; }));
}

std::string verdict_text(const GatedBuild& build) {
  const std::string checked = counted(build.kernels.size(), "kernel");
  const std::string failed =
      with_commas(std::ranges::count_if(build.kernels, [](const GatedKernel& each) { return !each.failures.empty(); }));
  if (build.incomplete)
    return fmt::format("Incomplete: part of the input could not be read. {} of {} failed.", failed, checked);
  if (build.gaps.empty()) {
    return failed == "0" ? fmt::format("Passed: {} checked.", checked)
                         : fmt::format("Failed: {} of {}.", failed, checked);
  }
  const auto rule_of = [](const GatedKernel& gap) { return gap.failures.front().rule; };
  std::vector<std::string> causes;
  if (std::ranges::count(build.gaps, "target", rule_of) != 0) causes.emplace_back("a target was lost");
  if (std::ranges::count(build.gaps, "unchecked", rule_of) != 0) causes.emplace_back("some code cannot be checked");
  return fmt::format("Failed: {}. {} of {} failed.", join(causes, ", and "), failed, checked);
}

std::string compilers_text(const std::vector<std::string>& compilers) {
  return compilers.empty() ? "an unknown one" : "ptxas " + join_as_prose(compilers);
}

std::vector<std::string> notes_on(const GatedBuild& build, const results::Check& check) {
  std::vector<std::string> added;
  std::vector<std::string> renamed;
  for (const GatedKernel& kernel : build.kernels) {
    if (kernel.is_new) added.push_back(kernel_label(kernel.record));
    if (!kernel.is_new && !kernel.former_name.empty()) {
      renamed.push_back(kernel_label(kernel.record) + " with " + short_kernel_name(kernel.former_name));
    }
  }
  std::vector<std::string> gone(build.gone.size());
  std::ranges::transform(build.gone, gone.begin(), kernel_label);
  std::vector notes{note_with_names("New", std::move(added)), note_with_names("Gone", std::move(gone)),
                    note_with_names("Paired by template", std::move(renamed))};
  std::erase(notes, "");
  if (build.baseline_lacks_unchecked) {
    notes.emplace_back(
        "The baseline is too old to say how much code could not be checked. Once it is updated, any increase in such "
        "code fails the check.");
  }
  if (check.compiler_changed) {
    notes.push_back(fmt::format("The compiler changed, from {} to {}.", compilers_text(check.baseline_compilers),
                                compilers_text(check.compilers)));
  }
  return notes;
}

// CI systems know files by their path in the repository, which is where the gate runs.
std::optional<std::string> path_in_repository(const std::string& path) {
  if (path.empty() || path == "-") return std::nullopt;
  const std::string root = join_path(absolute_path("."), "");
  std::string full = absolute_path(path);
  if (!full.starts_with(root) || full == root) return std::nullopt;
  std::ranges::replace(full, '\\', '/');
  return full.substr(root.size());
}

// Finds where a CI system is to show each failure. A library may have many thousands, in a few files.
class Annotator {
 public:
  explicit Annotator(const GatedBuild& build) : build_(build) {}

  // The source line if it is in the repository, else the kernel's line in the baseline, else the rules or an input.
  // GitHub refuses a whole SARIF file for one result without a place, so the last resort is a file outside.
  SourcePlace place_of(const GatedKernel& kernel, const GateRemark& failure) {
    const SourcePlace in_baseline{build_.baseline_path, kernel.baseline_line};
    std::vector places{failure.place, kernel.places->start, in_baseline, SourcePlace{build_.rules_path}};
    for (const std::string& input : build_.input_paths) places.push_back({input});
    for (const SourcePlace& place : places) {
      const auto [known, is_new] = in_repository_.try_emplace(place.file);
      if (is_new) known->second = path_in_repository(place.file);
      if (known->second) return {*known->second, place.line};
    }
    if (!failure.place.file.empty()) return failure.place;
    if (is_file(in_baseline.file)) return {absolute_path(in_baseline.file), in_baseline.line};
    return {absolute_path(is_file(build_.rules_path) ? build_.rules_path : build_.input_paths.front())};
  }

 private:
  const GatedBuild& build_;
  std::map<std::string, std::optional<std::string>> in_repository_;
};

results::CheckRemark remark_on(const GatedKernel& kernel, std::size_t subject, const GateRemark& remark) {
  const KernelRecord& record = kernel.record;
  results::CheckRemark made{std::string(record.name),
                            std::string(record.demangled),
                            std::string(record.arch),
                            std::string(kernel.origin),
                            remark.rule,
                            remark.message,
                            remark.before,
                            remark.after};
  if (!kernel.former_name.empty() && remark.before) {
    made.message += fmt::format(", {} {}", kernel.is_new ? "if it took the place of" : "against",
                                short_kernel_name(kernel.former_name));
  }
  if (!remark.place.file.empty()) {
    made.file = remark.place.file;
    made.line = remark.place.line;
  }
  made.context = {{subject, kernel_label(record)}};
  return made;
}

}  // namespace

std::string unchecked_note(const GatedBuild& build) {
  std::vector<std::string> parts = describe_unchecked(build.unchecked);
  if (const std::size_t undecoded = count_undecoded(build); undecoded != 0) {
    parts.push_back("the instructions of " + counted(undecoded, "kernel") +
                    " that cannot be decoded, where spills show only as stack");
  }
  const auto lacks_occupancy = [](const GatedKernel& each) {
    return each.outline->kind == KernelKind::Kernel && !each.record.figures[Figure::Occupancy];
  };
  if (const auto count = std::ranges::count_if(build.kernels, lacks_occupancy); count != 0) {
    parts.push_back("the occupancy of " + counted(count, "kernel") + ", which is not known");
  }
  return note_with_names("Not checked", std::move(parts));
}

results::Check outcome_of(const GatedBuild& build) {
  const bool has_baseline = !build.baseline_path.empty();
  results::Check check{.checked = build.kernels.size(),
                       .unchecked = build.unchecked,
                       .undecoded = count_undecoded(build),
                       .summary = verdict_text(build),
                       .compiler_changed = has_baseline && build.compilers != build.baseline_compilers,
                       .compilers = {build.compilers.begin(), build.compilers.end()},
                       .baseline_compilers = {build.baseline_compilers.begin(), build.baseline_compilers.end()}};
  results::CheckContext& context = check.context;
  context = {.has_baseline = has_baseline,
             .incomplete = build.incomplete,
             .unchecked_kinds = describe_unchecked(build.unchecked),
             .unchecked_note = unchecked_note(build),
             .notes = notes_on(build, check)};
  if (!context.unchecked_note.empty()) check.summary += " " + context.unchecked_note;
  Annotator annotator(build);
  context.judged.reserve(build.gaps.size() + build.kernels.size());
  for (const auto* kernels : {&build.gaps, &build.kernels}) {
    for (const GatedKernel& kernel : *kernels) {
      const std::size_t subject = context.judged.size();
      if (subject == 0 || context.judged_names.back() != kernel.record.demangled)
        context.judged_names.emplace_back(kernel.record.demangled);
      context.judged.push_back({context.judged_names.size() - 1, std::string(kernel.record.arch)});
      if (kernel.is_new) check.new_.push_back(subject_of(kernel.record));
      for (const GateRemark& gain : kernel.improvements) check.improvements.push_back(remark_on(kernel, subject, gain));
      for (const GateRemark& failure : kernel.failures) {
        results::CheckRemark& made = check.failures.emplace_back(remark_on(kernel, subject, failure));
        const SourcePlace place = annotator.place_of(kernel, failure);
        made.context.annotated_file = place.file;
        made.context.annotated_line = std::max(place.line, 1U);
      }
    }
  }
  for (const KernelRecord& record : build.gone) check.gone.push_back(subject_of(record));
  tell_long_labels_apart(check);
  check.passed = check.failures.empty() && !build.incomplete;
  return check;
}

}  // namespace sassscope
