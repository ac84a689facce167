#include "commands/kernels/analyze.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <tuple>
#include <utility>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "base/text/rounding.hpp"
#include "commands/kernels/kernel_analysis.hpp"
#include "commands/prediction/predict.hpp"
#include "image/demangle.hpp"
#include "inputs/launch.hpp"
#include "study/prediction/predicted_time.hpp"
#include "study/study_walk.hpp"

namespace sassscope {
namespace {

results::KernelOverview overview_of(const KernelStudy& study) {
  const Kernel& kernel = study.kernel;
  results::KernelOverview row{.name = std::string(kernel.name),
                              .target = target_label(kernel.module->format(), kernel.target),
                              .score = study.score(),
                              .registers = kernel.resources.registers,
                              .loops = study.loop_count(),
                              .cautious = study.has_cautions()};
  if (const auto& found = study.occupancy()) row.occupancy = occupancy_percent(found->fraction, found->best_case);
  if (study.prediction() != nullptr) {
    results::PredictedTime& time = row.prediction.emplace(predicted_time_of(study));
    time.assumptions = {};
    time.loops = {};
    time.lines = {};
  }
  for (const Finding& finding : study.findings()) row.findings.push_back(finding.type->id);
  if (row.findings.empty()) return row;
  const Finding& worst = study.findings().front();
  row.severity = worst.severity();
  if (!worst.sites.empty()) row.place = study.place(worst.sites.front());
  return row;
}

// What kernels have in common when one fix serves them all. A library's stubs come by the hundred, and count as one.
std::tuple<std::string_view, std::string_view, std::string_view> problem_of(const results::KernelOverview& kernel) {
  const std::string_view worst = kernel.findings.empty() ? "" : kernel.findings.front();
  if (worst == kStubFinding) return {worst, "", ""};
  const bool has_line = contains(kernel.place, ":");
  return {worst, mangled_template(kernel.name), has_line ? std::string_view(kernel.place) : ""};
}

results::UnanalyzedKernel unanalyzed(const Kernel& kernel) {
  const Resources& resources = kernel.resources;
  return {kernel.target.name(),  demangle(kernel.name),  std::string(kernel.name),          resources.registers,
          resources.stack_bytes, resources.shared_bytes, {{resources_for_analysis(kernel)}}};
}

class Analyzer {
 public:
  Analyzer(const AnalyzeOptions& options, Diagnostics& diagnostics, const AnalysisSink& sink)
      : options_(options), diagnostics_(diagnostics), sink_(sink) {
    if (options.top == 0U) throw Error("--top must be at least 1");
    validate_launch(options.launch);
    for (const std::string& id : options.findings) wanted_.push_back(&finding_type_named(id));
  }

  results::Analysis run() {
    InputOptions input = for_gpu(options_.input, options_.launch);
    input.line_info = true;
    const bool whole_code = sink_.most_kernels != 0 && (options_.cfg || options_.listing || options_.side_by_side);
    const StudySummary walk = walk_studies(input,
                                           {.result_bytes_per_code_byte = whole_code ? 10U : 1U,
                                            .working_bytes_per_code_byte = kStudyBytesPerCodeByte,
                                            .ptx_instead = options_.ptx,
                                            .kernels_in_batch = kernels_in_batch(options_.launch)},
                                           diagnostics_, [this](StudyBatch& batch) { return analyze(batch); });
    const std::string subject = join(input.paths, ", ");
    if (options_.page) walk.gaps.report_uncounted(diagnostics_);
    walk.gaps.report_targets(subject, "kernel", "analyzed", diagnostics_);
    if (!options_.page) walk.gaps.failures.report(diagnostics_);
    if (overview_.empty() && explored_.empty()) {
      if (diagnostics_.problem_count() == 0) {
        throw Error(subject, "no kernel has the finding " + join(options_.findings, " or "));
      }
      if (result_.not_analysed.empty()) throw NothingToShow();
    }
    const bool gives_kernels = overview_.size() <= sink_.most_kernels;
    if (gives_kernels) {
      for (const auto& [order, commit] : held_) commit();
    }
    rank();
    if (!has_prediction_) warn_of_incomplete_launch(options_.launch, diagnostics_);
    if (options_.page) add_page(input, *options_.page);
    if (sink_.finish) sink_.finish(result_);
    if (with_atypical_findings_ != 0) {
      diagnostics_.say_once(
          Diagnostics::Level::Note,
          fmt::format("findings that few instances of a template have are left out, in {}; -k or --finding shows them",
                      counted(with_atypical_findings_.load(), "kernel")));
    }
    if (gives_kernels) {
      for (const std::string& warning : sources_.edit_warnings()) diagnostics_.warning(warning);
    }
    if (!missing_flag_.empty() && sink_.most_kernels != 0) {
      diagnostics_.warning(fmt::format("code without line information is shown {}: compile with {}{}",
                                       options_.side_by_side ? "as SASS alone" : "by address", missing_flag_,
                                       options_.side_by_side ? "" : " for lines"));
    }
    return std::move(result_);
  }

 private:
  Commit analyze(StudyBatch& batch) {
    const bool quotes_code = (options_.listing || options_.side_by_side) && sink_.for_people;
    const auto is_wanted = [this](const Finding& finding) { return std::ranges::count(wanted_, finding.type) != 0; };
    // Whoever names a kernel must learn that it has no body, and cares about that instance.
    const auto keeps_minor = [this, is_wanted](const Finding& finding) {
      return is_wanted(finding) ||
             ((finding.atypical || finding.type->id == kStubFinding) && !options_.input.kernels.empty());
    };
    std::vector<Commit> commits;
    for (const Kernel* kernel : batch.kernels) {
      const KernelStudy study(*kernel, batch.shared,
                              {.launch = options_.launch,
                               .group = quotes_code ? batch.group.get() : nullptr,
                               .keeps_minor = keeps_minor,
                               .equal_code = &equal_code_});
      const bool decoded = batch.decodes(study);
      if (!decoded && kernel->target.vendor != Vendor::Nvidia) {
        commits.emplace_back([this, row = unanalyzed(*kernel)] { result_.not_analysed.push_back(row); });
      }
      if (!wanted_.empty() && !(decoded && std::ranges::any_of(study.findings(), is_wanted))) continue;
      if (options_.page) {
        commits.emplace_back(
            [this, row = explore_kernel(batch, study)]() mutable { explored_.push_back(std::move(row)); });
      }
      if (!decoded) continue;
      if (study.prediction() != nullptr) has_prediction_ = true;
      if (study.atypical_findings() != 0) ++with_atypical_findings_;
      if (study.launch().gpu.machine) commits.push_back(report_unpredicted(study, options_.launch, diagnostics_));
      // Once there are too many for the sink, it no longer matters which ones were made.
      Commit give = made_++ < sink_.most_kernels ? prepare(study) : Commit();
      const std::string_view flag = study.lines().empty() ? line_flag(kernel->target.vendor) : "";
      commits.emplace_back([this, flag, row = overview_of(study), give = std::move(give)]() mutable {
        if (!flag.empty()) missing_flag_ = flag;
        collect(std::move(row), std::move(give));
      });
    }
    return [commits = std::move(commits)] {
      for (const Commit& commit : commits) commit();
    };
  }

  Commit prepare(const KernelStudy& study) {
    results::KernelAnalysis kernel = analysis_of(study, {.only_findings = sink_.only_findings,
                                                         .for_people = sink_.for_people,
                                                         .cfg = options_.cfg,
                                                         .listing = options_.listing,
                                                         .side_by_side = options_.side_by_side,
                                                         .glossary = options_.explain,
                                                         .whole_blocks = options_.all,
                                                         .sources = sink_.for_people ? &sources_ : nullptr});
    if (sink_.add) return sink_.add(kernel);
    return [this, kernel = std::move(kernel)]() mutable { result_.kernels.push_back(std::move(kernel)); };
  }

  void collect(results::KernelOverview row, Commit give) {
    row.position = overview_.size();
    if (sink_.most_kernels == SIZE_MAX && !options_.top) {
      give();
    } else if (give) {
      held_.emplace(std::pair(options_.top ? -row.score : 0, row.position), std::move(give));
      if (options_.top && held_.size() > *options_.top) held_.erase(std::prev(held_.end()));
    }
    overview_.push_back(std::move(row));
  }

  void rank() {
    sort_stably(overview_, std::greater(), &results::KernelOverview::score);
    std::vector<decltype(problem_of({}))> keys(overview_.size());
    parallel_for(keys.size(), jobs_for(keys.size() / 16, options_.input.jobs),
                 [&](std::size_t at) { keys[at] = problem_of(overview_[at]); });
    std::map<decltype(problem_of({})), std::size_t> problems;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const bool repeats = at != 0 && keys[at] == keys[at - 1];
      overview_[at].problem =
          repeats ? overview_[at - 1].problem : problems.try_emplace(keys[at], problems.size()).first->second;
    }
    for (const results::KernelOverview& row : overview_) {
      const std::size_t place = result_.ranking.size();
      if (row.findings.empty() || place == options_.top) break;
      result_.ranking.push_back(
          {options_.top ? place : row.position, rounded(row.score), std::string(row.findings[0]), row.problem});
    }
  }

  void add_page(const InputOptions& input, ExplorerOptions page) {
    sort_stably(explored_, std::greater(), &ExploredKernel::score);
    if (options_.top && explored_.size() > *options_.top) explored_.resize(*options_.top);
    page.all = options_.all;
    page.ptx_pane = !options_.listing;
    page.explain = options_.explain;
    if (options_.explain) page.first_view = "analysis";
    if (options_.listing || options_.side_by_side) page.first_view = "code";
    if (options_.cfg) page.first_view = "cfg";
    result_.remarks.page =
        explore(std::move(explored_), page, input, {.ptx = options_.ptx, .launch = options_.launch}, diagnostics_);
  }

  const AnalyzeOptions& options_;
  Diagnostics& diagnostics_;
  const AnalysisSink& sink_;
  std::vector<const FindingType*> wanted_;
  std::atomic<std::size_t> made_ = 0;
  std::atomic<std::int64_t> with_atypical_findings_ = 0;
  std::atomic<bool> has_prediction_ = false;
  SourceFiles sources_;
  EqualCode equal_code_;

  // Only commits touch these.
  results::Analysis result_;
  std::vector<results::KernelOverview>& overview_ = result_.remarks.overview;
  std::vector<ExploredKernel> explored_;
  std::map<std::pair<double, std::size_t>, Commit> held_;  // In the order in which they are to run.
  std::string_view missing_flag_;                          // That would give lines to code that has none.
};

}  // namespace

results::Analysis analyze_kernels(const AnalyzeOptions& options, Diagnostics& diagnostics, const AnalysisSink& sink) {
  return Analyzer(options, diagnostics, sink).run();
}

}  // namespace sassscope
