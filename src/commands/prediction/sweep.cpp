#include "commands/prediction/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "bindgen/cpp_names.hpp"
#include "commands/prediction/predict.hpp"
#include "image/demangle.hpp"
#include "inputs/launch.hpp"
#include "inputs/relay.hpp"
#include "study/prediction/forecast.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kMostVariants = 4096;

using Macros = std::vector<Macro>;

// Every combination, with the last macro changing fastest.
std::vector<Macros> combinations_of(std::span<const std::string> sweeps) {
  std::vector<Macros> all(1);
  for (const std::string& sweep : sweeps) {
    const std::size_t sign = sweep.find('=');
    const std::string name(trim(std::string_view(sweep).substr(0, sign)));
    const std::vector<std::string_view> values = split(std::string_view(sweep).substr(sign + 1), ',');
    const auto is_unusable = [](std::string_view value) {
      return trim(value).empty() || trim(value).find_first_of(" \t\n\"'\\$`") != std::string_view::npos;
    };
    if (sign == std::string::npos || !bindgen::is_plain_identifier(name) || std::ranges::any_of(values, is_unusable)) {
      throw Error(fmt::format("--sweep: '{}' is not a macro with its values, such as TILE=16,32,64", sweep));
    }
    if (std::ranges::count(all[0], name, &Macro::name) != 0)
      throw Error(fmt::format("--sweep: {} is given twice", name));
    if (all.size() * values.size() > kMostVariants)
      throw Error(fmt::format("--sweep: more than the limit of {} variants", with_commas(kMostVariants)));
    std::vector<Macros> longer;
    for (const Macros& start : all) {
      for (const std::string_view value : values)
        longer.emplace_back(start).push_back({name, std::string(trim(value))});
    }
    all = std::move(longer);
  }
  return all;
}

// Keeps what one variant's walk says, which runs beside the others.
class HeldMessages final : public Diagnostics {
 public:
  std::vector<std::pair<Level, std::string>> messages;

  // The compiler's first error, if it was a compiler that failed.
  [[nodiscard]] std::optional<std::string> compile_error() const {
    const auto failed = std::ranges::find_if(messages, [](const auto& each) {
      return each.first == Level::Problem && contains(each.second, "could not compile it");
    });
    if (failed == messages.end()) return std::nullopt;
    for (const auto& [level, text] : messages) {
      for (const std::string_view line : split(text, '\n')) {
        if (level == Level::ToolOutput && (contains(line, "error") || contains(line, "fatal")))
          return std::string(trim(line));
      }
    }
    return failed->second;
  }

  // Whether the preprocessor said that the source defines this macro again.
  [[nodiscard]] bool redefines(const std::string& macro) const {
    return std::ranges::any_of(messages, [&macro](const auto& each) {
      return contains(each.second, '"' + macro + "\" redefined") ||
             contains(each.second, "'" + macro + "' redefined") ||
             contains(each.second, "'" + macro + "' macro redefined");
    });
  }

 private:
  void show(Level level, std::string_view text) override { messages.emplace_back(level, text); }
};

struct SweptVariant {
  Macros macros;
  std::string flag_set;
};

// "TILE=16 PAD=0"
std::string macros_text(const results::ByName<std::string>& macros) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : macros) parts.push_back(name + "=" + value);
  return join(parts, " ");
}

class Sweeper {
 public:
  Sweeper(const CompareOptions& options, Diagnostics& diagnostics) : options_(options), diagnostics_(diagnostics) {}

  SweptVariants run() {
    const std::vector<Macros> combinations = combinations_of(options_.sweeps);
    refuse_idle_macros(combinations.front());
    std::vector<Task> tasks;
    for (const std::string& flag_set :
         options_.input.flags.empty() ? std::vector<std::string>(1) : options_.input.flags) {
      for (const Macros& macros : combinations) {
        tasks.push_back(
            {[this, variant = SweptVariant{macros, flag_set}](std::vector<Task>&) { return try_variant(variant); }});
      }
    }
    run_in_order(std::move(tasks), options_.input.jobs);
    if (result_.columns.empty()) {
      for (const results::RejectedVariant& each : result_.rejected)
        once_.problem(fmt::format("{}: {}", each.label, each.reason));
      throw NothingToShow();
    }
    warn_of_idle_macros(combinations.front());
    sort_stably(result_.columns, {}, [](const ComparedColumn& column) {
      return column.result.prediction ? column.result.prediction->duration_ns : HUGE_VAL;
    });
    return std::move(result_);
  }

 private:
  // Also finds mistakes in the expressions, before anything is compiled.
  void refuse_idle_macros(const Macros& first) const {
    const WrittenLaunch& written = options_.written_launch;
    written.check_expressions(first);
    const auto compiles = [this](const std::string& path) { return options_.input.compiles(path); };
    if (std::ranges::any_of(options_.input.paths, compiles)) return;
    for (const Macro& macro : first) {
      if (written.mentions(macro.name)) continue;
      throw Error(
          join(options_.input.paths, ", "),
          fmt::format("--sweep {} changes nothing: no input is a source, and the launch does not name it", macro.name));
    }
  }

  // A name may be misspelled, or the source may define the macro itself.
  void warn_of_idle_macros(const Macros& macros) {
    for (std::size_t axis = 0; axis < macros.size(); ++axis) {
      std::map<std::string, std::set<std::size_t>> codes;  // By the other macros.
      std::set<std::string> values;
      for (const ComparedColumn& column : result_.columns) {
        results::ByName<std::string> others = *column.result.macros;
        values.insert(std::exchange(others[axis].second, ""));
        codes[macros_text(others)].insert(column.code);
      }
      const auto is_one = [](const auto& entry) { return entry.second.size() == 1; };
      if (values.size() < 2 || options_.written_launch.mentions(macros[axis].name) ||
          !std::ranges::all_of(codes, is_one))
        continue;
      diagnostics_.warning(fmt::format("--sweep {}: every value gives the same code", macros[axis].name));
    }
  }

  Commit try_variant(const SweptVariant& variant) {
    results::RejectedVariant rejected{.problem = "launch"};
    std::string flags = variant.flag_set;
    for (const Macro& macro : variant.macros) {
      rejected.macros.emplace_back(macro.name, macro.value);
      flags += fmt::format("{}-D{}={}", flags.empty() ? "" : " ", macro.name, macro.value);
    }
    const std::string flag_label =
        options_.input.flags.size() > 1 && !trim(variant.flag_set).empty() ? variant.flag_set + " " : "";
    rejected.label = flag_label + macros_text(rejected.macros);
    Launch launch = options_.metrics.launch;
    try {
      options_.written_launch.evaluated(variant.macros).apply_to(launch);
    } catch (const Error& error) {
      rejected.reason = error.what();
      return [this, rejected] { result_.rejected.push_back(rejected); };
    }

    InputOptions input = compared_input(options_, launch);
    input.flags = {flags};
    input.jobs = 1;
    const auto held = std::make_shared<HeldMessages>();
    SweptVariants found;
    const auto work = [&](StudyBatch& batch) {
      for (const Kernel* kernel : batch.kernels | std::views::reverse)
        measure(batch, *kernel, launch, rejected, *held, found);
      for (ComparedColumn& column : found.columns) {
        if (column.result.input.empty()) column.result.input = input.paths[batch.input];
        column.result.flags = flags;
      }
      return Commit();
    };
    try {
      walk_studies(input, {.ptx_instead = options_.metrics.ptx}, *held, work).gaps.report_uncounted(*held);
    } catch (const NothingToShow&) {  // NOLINT(bugprone-empty-catch): `held` knows why.
    }
    for (const Macro& macro : variant.macros) {
      if (!held->redefines(macro.name)) continue;
      return [paths = join(input.paths, ", "), name = macro.name] {
        throw Error(paths, fmt::format("--sweep {0} has no effect, because the source defines {0} itself. Put that "
                                       "definition between #ifndef {0} and #endif",
                                       name));
      };
    }
    if (const std::optional<std::string> error = held->compile_error()) {
      return [this, row = results::RejectedVariant{rejected.label, rejected.macros, "compile", *error}] {
        result_.rejected.push_back(row);
      };
    }
    return [this, held, found = std::move(found)]() mutable {
      for (const auto& [level, text] : held->messages) once_.show(level, text);
      std::ranges::move(found.columns, std::back_inserter(result_.columns));
      std::ranges::move(found.rejected, std::back_inserter(result_.rejected));
    };
  }

  // The walk of one variant has one thread.
  void measure(StudyBatch& batch, const Kernel& kernel, const Launch& launch, results::RejectedVariant variant,
               HeldMessages& held, SweptVariants& found) const {
    const KernelStudy study(kernel, batch.shared, {.launch = launch, .with_text = false});
    const bool predicts = study.launch().gpu.machine && study.launch().grid;
    if (predicts && study.prediction() == nullptr &&
        study.forecast().obstacle()->kind == PredictionObstacle::Kind::Refused) {
      if (batch.kernels.size() > 1)
        variant.label = fmt::format("{} {}", without_signature(demangle(kernel.name)), variant.label);
      variant.reason = study.forecast().obstacle()->reason;
      return found.rejected.push_back(std::move(variant));
    }
    report_unpredicted(study, launch, held)();
    ComparedColumn& column = found.columns.emplace_back(measure_column(batch, study, options_.metrics));
    column.result.macros = variant.macros;
    column.result.label = variant.label;
    if (options_.page) column.explored = explore_kernel(batch, study, options_.metrics);
  }

  const CompareOptions& options_;
  Diagnostics& diagnostics_;
  // Only commits touch these.
  SweptVariants result_;
  Relay once_{diagnostics_, Relay::Messages::Once};  // The variants mostly meet the same problems.
};

}  // namespace

SweptVariants sweep_variants(const CompareOptions& options, Diagnostics& diagnostics) {
  return Sweeper(options, diagnostics).run();
}

}  // namespace sassscope
