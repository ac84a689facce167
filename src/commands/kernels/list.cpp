#include "commands/kernels/list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <memory>
#include <utility>
#include <variant>

#include "base/error.hpp"
#include "base/io/files.hpp"
#include "base/sorting.hpp"
#include "base/text.hpp"
#include "base/text/letters.hpp"
#include "container/archives/archive.hpp"
#include "image/demangle.hpp"
#include "inputs/launch.hpp"
#include "isa/amdgpu/opcodes.hpp"
#include "isa/ptx/opcodes.hpp"
#include "isa/sass/decoder.hpp"
#include "model/gpus/amd_processors.hpp"
#include "study/metrics.hpp"

namespace sassscope {
namespace {

// Something to sort or filter by: a metric, an opcode, or the name, target or origin.
struct ListField {
  std::string key;
  bool numeric = true;

  [[nodiscard]] results::Figure sort_key(const results::Kernel& kernel, Target target) const;
  // Numbers go from large to small and names from A to Z, unless `reverse`. Unknown figures go last.
  [[nodiscard]] bool precedes(const results::Figure& left, const results::Figure& right, bool reverse) const;
};

// "registers>128"
class ListCondition {
 public:
  ListCondition(std::string_view text, MetricOptions& options);

  // False where the figure is unknown.
  [[nodiscard]] bool holds(const results::Kernel& kernel) const;
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
  double bound_ = 0;
  bool if_less_ = false;
  bool if_equal_ = false;
  bool if_greater_ = false;
};

// Text that sorts as the targets do.
std::string arch_sort_key(Target target) {
  const AmdProcessor* processor = AmdProcessor::of(target);
  const auto age = processor != nullptr ? processor - AmdProcessor::all().data() : std::ptrdiff_t{target.sm};
  return fmt::format("{}{:04}{}", static_cast<int>(target.vendor), age, target.full_name());
}

results::Figure ListField::sort_key(const results::Kernel& kernel, Target target) const {
  if (numeric) return figure_or_count(kernel, key);
  if (key == "name") return std::string(without_signature(kernel.demangled));
  return key == "arch" ? arch_sort_key(target) : std::string(kernel.origin);
}

bool ListField::precedes(const results::Figure& left, const results::Figure& right, bool reverse) const {
  const auto known = [](const results::Figure& figure) { return !std::holds_alternative<std::monostate>(figure); };
  if (known(left) != known(right)) return known(left);
  return numeric != reverse ? right < left : left < right;
}

// Turns on in `options` what the field needs. Throws `Error`, naming the fields, if there is none of that name.
ListField find_list_field(std::string_view name, MetricOptions& options) {
  const std::string key = to_lower(name);
  std::vector<std::string> keys{"name", "arch", "origin"};
  if (std::ranges::count(keys, key) != 0) return {key, false};
  MetricOptions with_mix = options;
  with_mix.mix = true;
  for (const Metric& metric : all_metrics()) {
    if (!with_mix.measures(metric)) continue;
    keys.emplace_back(metric.key);
    if (key != metric.key && key + "_bytes" != metric.key && (key.empty() || key != to_lower(metric.column))) continue;
    options.mix = options.mix || !options.measures(metric);
    return {std::string(metric.key)};
  }
  options.mix = true;
  if (options.ptx ? ptx::find_opcode(key).has_value() : amdgpu::looks_like_mnemonic(key)) return {key};
  const std::string opcode = to_upper(name);
  if (!options.ptx && sass::find_opcode(opcode)) return {opcode};
  throw Error(fmt::format("there is no field '{}'; use an opcode such as FFMA, or one of: {}", name, join(keys, ", ")));
}

ListCondition::ListCondition(std::string_view text, MetricOptions& options) {
  const std::size_t begin = std::min(text.find_first_of("<>=!"), text.size());
  const std::size_t end = std::min(text.find_first_not_of("<>=!", begin), text.size());
  const std::string_view relation = text.substr(begin, end - begin);
  if_less_ = relation == "<" || relation == "<=" || relation == "!=";
  if_greater_ = relation == ">" || relation == ">=" || relation == "!=";
  if_equal_ = relation == "=" || relation == "==" || relation == "<=" || relation == ">=";

  const std::string number(trim(text.substr(end)));
  char* stop = nullptr;
  bound_ = std::strtod(number.c_str(), &stop);
  if (!(if_less_ || if_equal_ || if_greater_) || number.empty() || *stop != '\0') {
    throw Error(fmt::format("--where: '{}' should look like 'registers>128' (with <, <=, =, !=, >= or >)", text));
  }
  const ListField field = find_list_field(trim(text.substr(0, begin)), options);
  if (!field.numeric) throw Error(fmt::format("--where: {} is not a number; use -k or --arch", field.key));
  key_ = field.key;
}

bool ListCondition::holds(const results::Kernel& kernel) const {
  const results::Figure figure = figure_or_count(kernel, key_);
  const bool* flag = std::get_if<bool>(&figure);
  const std::optional<double> value = flag != nullptr ? std::optional(*flag ? 1.0 : 0.0) : figure_number(figure);
  return value &&
         ((if_less_ && *value < bound_) || (if_equal_ && *value == bound_) || (if_greater_ && *value > bound_));
}

constexpr std::size_t kMostRowsUnsummarized = 100;
constexpr std::size_t kRowsOfSummary = 20;

// Whether the kernels may come from several files, so that people need to see which.
bool has_several_files(const std::vector<std::string>& paths) {
  if (paths.size() != 1) return true;
  if (is_folder(paths[0])) return !is_experiment(paths[0]);
  try {
    const Blob file = map_file(paths[0]);
    return probe_archive(file->bytes()) || probe_zip(file->bytes());
  } catch (const Error&) {
    return false;  // The walk will say why.
  }
}

// The options, parsed. A field may need figures that were not asked for.
struct ListQuery {
  explicit ListQuery(const ListOptions& options) : metrics(options.metrics) {
    validate_launch(metrics.launch);
    if (options.reverse && options.sort.empty()) throw Error("--reverse needs --sort");
    if (!options.sort.empty()) order = find_list_field(options.sort, metrics);
    if (order && order->numeric) highlighted.push_back(order->key);
    for (const std::string& text : options.where) highlighted.push_back(conditions.emplace_back(text, metrics).key());
  }

  MetricOptions metrics;
  std::optional<ListField> order;
  std::vector<ListCondition> conditions;
  std::vector<std::string> highlighted;
};

class KernelLister {
 public:
  KernelLister(const ListOptions& options, const KernelSink& sink)
      : options_(options),
        query_(options),
        order_(query_.order.value_or(ListField{query_.metrics.mix ? "instructions" : "registers"})),
        sink_(query_.order || options.top || options.summarize || options.page ? KernelSink() : sink) {}

  results::KernelList run(Diagnostics& diagnostics) {
    InputOptions input = options_.input;
    input.line_info = input.line_info || options_.page;
    const StudySummary walk = walk_studies(input, {.ptx_instead = query_.metrics.ptx, .accept_unopened = true},
                                           diagnostics, [this](StudyBatch& batch) { return measure(batch); });
    walk.gaps.report_uncounted(diagnostics);
    if (count_ == 0 && !query_.conditions.empty()) {
      throw Error(join(input.paths, ", "), "no kernel has " + join(options_.where, " and "));
    }
    warn_of_unopened(walk, diagnostics);
    trim_rows();

    results::KernelList list{.layout = {list_layout(options_)}};
    std::vector<ExploredKernel> explored;
    if (options_.page && options_.top) explored = explore_kept_rows(diagnostics);
    list.kernels.reserve(rows_.size());
    for (const Listed& row : std::exchange(rows_, {})) {
      list.kernels.push_back(std::move(*row.kernel));
      if (row.explored) explored.push_back(std::move(*row.explored));
    }
    for (const Image& image : walk.unopened) {
      list.unopened_images.push_back(
          {std::string(format_name(image.format)), image.target.name(), image.origin(), image.obfuscated});
    }
    if (summarizes()) {
      list.summary = {{.kernel_count = count_, .order = order_.key}};
      for (const auto& [target, totals] : totals_) list.summary.targets.push_back(totals);
    }
    if (options_.page) {
      ExplorerOptions page = *options_.page;
      page.ordered = query_.order.has_value();
      page.columns = query_.highlighted;
      list.page = {explore(std::move(explored), page, input, query_.metrics, diagnostics)};
    }
    return list;
  }

 private:
  // It is cheap to move, for sorting.
  struct Listed {
    std::shared_ptr<results::Kernel> kernel;
    results::Figure sort_key;
    std::uint64_t code_bytes = 0;  // Also of IR, which has no such figure.
    std::shared_ptr<ExploredKernel> explored;
    KernelHandle handle;  // In place of that, if few of the rows will be kept.
  };

  [[nodiscard]] bool summarizes() const {
    return options_.summarize && !options_.top && count_ > kMostRowsUnsummarized;
  }

  Commit measure(StudyBatch& batch) {
    std::vector<results::Kernel> streamed;
    std::vector<Listed> held;
    sink_ ? streamed.reserve(batch.kernels.size()) : held.reserve(batch.kernels.size());
    for (const Kernel* kernel : batch.kernels) {
      const KernelStudy study(*kernel, batch.shared,
                              {.launch = query_.metrics.launch, .with_text = false, .equal_code = &equal_code_});
      results::Kernel row = measure_kernel(batch, study, query_.metrics);
      const auto holds = [&row](const ListCondition& condition) { return condition.holds(row); };
      if (!std::ranges::all_of(query_.conditions, holds)) continue;
      if (options_.keep_code) row.code = {std::make_shared<const KernelHandle>(batch.handle_of(*kernel))};
      if (sink_) {
        streamed.push_back(std::move(row));
        continue;
      }
      results::Figure key = order_.sort_key(row, kernel->target);
      held.push_back({std::make_shared<results::Kernel>(std::move(row)), std::move(key), kernel->code.size()});
      if (options_.page && options_.top) {
        held.back().handle = batch.handle_of(*kernel);
      } else if (options_.page) {
        held.back().explored = std::make_shared<ExploredKernel>(explore_kernel(batch, study, query_.metrics));
      }
    }
    if (sink_) {
      return [this, count = streamed.size(), commit = sink_(streamed)] {
        count_ += count;
        if (commit) commit();
      };
    }
    return
        [this, target = std::pair(batch.module->format(), batch.module->target()), held = std::move(held)]() mutable {
          for (const Listed& row : held) {
            if (options_.summarize) add_to_totals(row, is_machine_code(target.first), totals_[target]);
          }
          count_ += held.size();
          std::ranges::move(held, std::back_inserter(rows_));
          if (rows_.size() / 2 > std::max(row_limit(), kMostRowsUnsummarized)) trim_rows();
        };
  }

  std::vector<ExploredKernel> explore_kept_rows(Diagnostics& diagnostics) const {
    std::vector<const KernelHandle*> handles(rows_.size());
    std::ranges::transform(rows_, handles.begin(), [](const Listed& row) { return &row.handle; });
    UndecodedCode gaps;
    std::vector<ExploredKernel> explored =
        explore_handles(handles, query_.metrics, options_.input.jobs, gaps, &diagnostics);
    if (!query_.metrics.mix) gaps.report_uncounted(diagnostics);  // Otherwise the walk has met them.
    return explored;
  }

  static void add_to_totals(const Listed& row, bool machine_code, results::TargetTotals& totals) {
    totals.label = row.kernel->remarks.label;
    ++totals.kernels;
    totals.most_registers = std::max(totals.most_registers, row.kernel->figure("registers"));
    totals.most_shared_bytes = std::max(totals.most_shared_bytes, row.kernel->figure("shared_bytes"));
    const bool has_stack = figure_number(row.kernel->figure("stack_bytes")) > 0;
    if (machine_code) totals.kernels_with_stack = totals.kernels_with_stack.value_or(0) + (has_stack ? 1 : 0);
    totals.code_bytes += row.code_bytes;
  }

  [[nodiscard]] std::size_t row_limit() const {
    if (options_.top) return *options_.top;
    return summarizes() ? kRowsOfSummary : count_;
  }

  // Ties keep their order.
  void trim_rows() {
    const auto precedes = [this](const Listed& left, const Listed& right) {
      return order_.precedes(left.sort_key, right.sort_key, options_.reverse);
    };
    if (query_.order || summarizes()) sort_stably(rows_, precedes);
    if (rows_.size() > row_limit()) rows_.resize(row_limit());
  }

  const ListOptions& options_;
  const ListQuery query_;
  const ListField order_;  // The one that was asked for, or else that of a summary.
  const KernelSink sink_;
  EqualCode equal_code_;

  // Only commits touch these.
  std::size_t count_ = 0;
  std::vector<Listed> rows_;
  std::map<std::pair<ImageFormat, Target>, results::TargetTotals> totals_;
};

}  // namespace

results::ListLayout list_layout(const ListOptions& options) {
  using Source = results::ListLayout::Source;
  const ListQuery query(options);
  results::ListLayout layout{.highlighted = query.highlighted,
                             .mix = query.metrics.mix,
                             .functions = options.input.functions,
                             .arguments = query.metrics.arguments,
                             .block_size = query.metrics.launch.block_size.has_value()};
  for (const Metric& metric : all_metrics()) {
    if (query.metrics.measures(metric)) layout.figures.emplace_back(metric.key);
  }
  if (has_several_files(options.input.paths)) layout.source = Source::File;
  if (options.origin) layout.source = Source::Origin;
  return layout;
}

results::KernelList make_kernel_list(const ListOptions& options, Diagnostics& diagnostics, const KernelSink& sink) {
  return KernelLister(options, sink).run(diagnostics);
}

}  // namespace sassscope
