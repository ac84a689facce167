#include "commands/prediction/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/text/rounding.hpp"
#include "commands/kernels/kernel_analysis.hpp"
#include "inputs/launch.hpp"
#include "inputs/machines/known_machines.hpp"
#include "inputs/selection.hpp"
#include "model/kernel_run.hpp"
#include "study/prediction/forecast.hpp"
#include "study/prediction/predicted_time.hpp"

namespace sassscope {
namespace {

class LaunchPredictor {
 public:
  LaunchPredictor(const PredictOptions& options, Diagnostics& diagnostics)
      : options_(options), diagnostics_(diagnostics) {}

  results::Prediction run() {
    validate_launch(options_.launch);
    InputOptions input = for_gpu(options_.input, options_.launch);
    input.line_info = true;
    input.functions = false;
    const WalkOptions walk{.result_bytes_per_code_byte = 6, .kernels_in_batch = 1};
    const StudySummary summary =
        walk_studies(input, walk, diagnostics_, [this](StudyBatch& batch) { return predict(batch); });
    warn_of_unopened(summary, diagnostics_);
    if (unreported_ != 0)
      diagnostics_.problem(
          fmt::format("and {} that cannot be predicted", counted(unreported_, "more launch", "more launches")));
    if (result_.kernels.empty()) throw NothingToShow();
    if (options_.page) {
      ExplorerOptions page = *options_.page;
      page.all = options_.all;
      result_.page = {explore(std::move(explored_), page, input, {.launch = options_.launch}, diagnostics_)};
    } else {
      for (const std::string& warning : sources_.edit_warnings()) diagnostics_.warning(warning);
    }
    return std::move(result_);
  }

 private:
  Commit predict(StudyBatch& batch) {
    std::vector<Commit> commits;
    for (const Kernel* kernel : batch.kernels) {
      const KernelRun* run = run_of(*kernel);
      // A report of Nsight Compute has whole modules, also the kernels that it did not profile.
      const bool is_bystander = run != nullptr && !kernel->module->image().runs->by_symbol.contains(kernel->name);
      if (is_bystander && options_.input.kernels.empty() && !options_.launch.grid) continue;
      commits.push_back(predict_launch(batch, *kernel, run));
      if (run == nullptr) continue;
      for (const KernelRun& other : run->others) commits.push_back(predict_launch(batch, *kernel, &other));
    }
    return [commits = std::move(commits)] {
      for (const Commit& commit : commits) commit();
    };
  }

  Commit predict_launch(StudyBatch& batch, const Kernel& kernel, const KernelRun* run) {
    const std::string device = run == nullptr ? "" : kernel.module->image().runs->device;
    Launch launch = options_.launch;
    if (!launch.gpu.machine && !device.empty()) launch.gpu = {device, choose_gpu(known_machine(device)).machine};
    const KernelStudy study(
        kernel, batch.shared,
        {.launch = launch,
         .keeps_minor = [](const Finding& each) { return each.atypical || each.type->id == kStubFinding; },
         .run = run});
    const std::optional<double> measured_ns = study.is_as_recorded() ? study.run()->median_ns : std::nullopt;
    results::UnpredictedKernel left{
        std::string(kernel.name), shown_name(kernel), kernel.target.name(), kernel.module->origin(), "", measured_ns};
    try {
      if (const auto& obstacle = study.forecast().obstacle()) {
        left.reason = obstacle->reason;
        return leave_out(std::move(left), study.forecast().complaint());
      }
    } catch (const Error& error) {
      left.reason = error.what();
      return leave_out(std::move(left), error.what());
    }
    results::KernelPrediction predicted = prediction_of(study);
    predicted.measured_ns = measured_ns;
    if (measured_ns && !device.empty()) predicted.measured_gpu = device;
    std::optional<ExploredKernel> row;
    if (options_.page && run == run_of(kernel)) row = explore_kernel(batch, study);
    return [this, predicted = std::move(predicted), row = std::move(row)]() mutable {
      result_.kernels.push_back(std::move(predicted));
      if (row) explored_.push_back(std::move(*row));
    };
  }

  results::KernelPrediction prediction_of(const KernelStudy& study) {
    // A page has its own rules on which sources it may quote.
    SourceFiles* sources = options_.page ? nullptr : &sources_;
    results::KernelAnalysis analysis = analysis_of(study, {.only_findings = true, .sources = sources});
    results::KernelPrediction result{.name = std::move(analysis.name),
                                     .demangled = std::move(analysis.demangled),
                                     .arch = std::move(analysis.arch),
                                     .origin = std::move(analysis.origin),
                                     .time = {predicted_time_of(study, sources)},
                                     .findings = {analysis.findings.begin(), analysis.findings.end()}};
    const Prediction& prediction = *study.prediction();
    for (std::size_t index = 0; index < study.program().code.size(); ++index) {
      result.instructions.push_back({study.program().code[index].address,
                                     {whole_counts(prediction.counts[index])},
                                     rounded(prediction.time_shares[index], 6)});
    }
    return result;
  }

  Commit leave_out(results::UnpredictedKernel kernel, std::string complaint) {
    return [this, kernel = std::move(kernel), complaint = std::move(complaint)] {
      constexpr std::size_t kMostComplaints = 20;
      result_.not_predicted.push_back(kernel);
      if (result_.not_predicted.size() <= kMostComplaints) {
        diagnostics_.problem(complaint);
      } else {
        ++unreported_;
      }
    };
  }

  const PredictOptions& options_;
  Diagnostics& diagnostics_;
  SourceFiles sources_;
  // Only commits touch these.
  results::Prediction result_;
  std::vector<ExploredKernel> explored_;
  std::size_t unreported_ = 0;
};

}  // namespace

results::Prediction predict_launches(const PredictOptions& options, Diagnostics& diagnostics) {
  return LaunchPredictor(options, diagnostics).run();
}

void warn_of_incomplete_launch(const Launch& given, Diagnostics& diagnostics) {
  if (diagnostics.problem_count() != 0 || (!given.gpu.machine && given.trips.empty())) return;
  const std::vector<std::string> missing = given.options_missing_for_prediction();
  if (!missing.empty()) diagnostics.warning("no time is predicted: that also requires " + join_as_prose(missing));
}

Commit report_unpredicted(const KernelStudy& study, const Launch& given, Diagnostics& diagnostics) {
  if (!study.launch().gpu.machine || study.kernel.kind != KernelKind::Kernel || study.prediction() != nullptr)
    return [] {};
  const PredictionObstacle::Kind kind = study.forecast().obstacle()->kind;
  // --gpu alone chooses the code and the latencies.
  if (kind == PredictionObstacle::Kind::NoLaunch && !study.launch().grid) return [] {};
  const bool is_problem = given.gpu.machine && (given.grid || kind == PredictionObstacle::Kind::OtherCode);
  return [&diagnostics, is_problem, line = study.forecast().complaint()] {
    is_problem ? diagnostics.problem(line) : diagnostics.warning(line);
  };
}

}  // namespace sassscope
