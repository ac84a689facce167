#include "commands/kernels/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "commands/prediction/predict.hpp"
#include "commands/prediction/sweep.hpp"
#include "diff/matching.hpp"
#include "image/demangle.hpp"
#include "image/short_names.hpp"
#include "inputs/launch.hpp"
#include "inputs/project/compiling.hpp"
#include "inputs/project/revision.hpp"
#include "inputs/selection.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kMostColumns = 256;

using Columns = std::vector<ComparedColumn>;

// The index of the first that `matches`, or the count.
template <typename Item, typename Matches>
std::size_t first_match(const std::vector<Item>& items, const Matches& matches) {
  return static_cast<std::size_t>(std::ranges::find_if(items, matches) - items.begin());
}

class ColumnCollector {
 public:
  ColumnCollector(const CompareOptions& options, Diagnostics& diagnostics)
      : options_(options), diagnostics_(diagnostics), archs_(parse_arch_list(options.input.archs)) {}

  Columns run() {
    InputOptions input = compared_input(options_, options_.metrics.launch);
    const auto compiles = [&input](const std::string& path) { return input.compiles(path); };
    if (input.flags.size() > 1 && std::ranges::none_of(input.paths, compiles)) {
      throw Error(join(input.paths, ", "), "flag sets can only be compared for a source file or an experiment");
    }
    validate_launch(options_.metrics.launch);
    if (!input.compiled) input.compiled = std::make_shared<CompiledSources>();
    const std::vector<InputOptions> walks = walk_for_each_flag_set(input);
    compile_ahead(walks, diagnostics_);
    UndecodedCode gaps;
    for (std::size_t set = 0; set < walks.size(); ++set) {
      const auto work = [&](StudyBatch& batch) { return measure(batch, set); };
      const WalkOptions walk{.ptx_instead = options_.metrics.ptx,
                             .kernels_in_batch = kernels_in_batch(options_.metrics.launch)};
      gaps.add(walk_studies(walks[set], walk, diagnostics_, work).gaps);
    }
    gaps.report_uncounted(diagnostics_);
    sort_stably(found_, {}, &Found::order);
    Columns columns;
    for (Found& found : found_) columns.push_back(std::move(found.column));
    return columns;
  }

 private:
  // Columns follow the command line: -k, then inputs, --flags and --arch. What is left follows the source.
  struct Order {
    std::size_t pattern = 0;
    std::size_t input = 0;
    std::size_t flag_set = 0;
    std::size_t arch = 0;
    std::size_t module = 0;
    std::int64_t place = 0;

    auto operator<=>(const Order&) const = default;
  };
  struct Found {
    Order order;
    ComparedColumn column;
    Commit report;
  };

  Commit measure(StudyBatch& batch, std::size_t set) {
    const InputOptions& input = options_.input;
    std::vector<Found> found;
    for (const Kernel* kernel : batch.kernels) {
      KernelName name(*kernel);
      const ImageFormat format = batch.module->format();
      // The assembler writes functions in the reverse of the source's order.
      const Order order{
          .pattern = first_match(input.kernels, [&](const std::string& pattern) { return name.matches(pattern); }),
          .input = batch.input,
          .flag_set = set,
          .arch = first_match(archs_, [&](const ArchChoice& arch) { return arch.takes_in(format, kernel->target); }),
          .place = std::int64_t{kernel->index} * (format == ImageFormat::Cubin ? -1 : 1)};
      const KernelStudy study(*kernel, batch.shared, {.launch = options_.metrics.launch, .with_text = false});
      ComparedColumn column = measure_column(batch, study, options_.metrics);
      column.result.input = input.paths[batch.input];
      if (input.flags.size() > 1) column.result.flags = input.flags[set];
      if (options_.page) column.explored = explore_kernel(batch, study, options_.metrics);
      found.push_back({order, std::move(column), report_unpredicted(study, options_.metrics.launch, diagnostics_)});
    }
    return [this, first = batch.first_of_module, found = std::move(found)]() mutable {
      if (first) ++modules_;
      for (Found& one : found) {
        one.report();
        one.order.module = modules_;
        found_.push_back(std::move(one));
      }
      if (found_.size() <= kMostColumns) return;
      throw Error(
          join(options_.input.paths, ", "),
          fmt::format("more than the limit of {} kernels to compare: choose with -k and --arch, or use `list --mix`",
                      kMostColumns));
    };
  }

  const CompareOptions& options_;
  Diagnostics& diagnostics_;
  std::vector<ArchChoice> archs_;
  std::vector<Found> found_;
  std::size_t modules_ = 0;
};

// Without the label of a variant, which is one more way in which builds of a kernel differ.
std::string kernel_name_of(const ComparedColumn& column) {
  const results::Kernel& kernel = column.result.kernel;
  if (!column.later_name.empty()) return column.later_name;
  return kernel.variant ? demangle(kernel.name) : kernel.demangled;
}

Columns with_later_names(Columns columns, std::span<const OldSide> old_sides) {
  for (const OldSide& side : old_sides) {
    std::map<std::string, std::set<std::string>> names;  // By input.
    for (const ComparedColumn& column : columns) names[column.result.input].insert(kernel_name_of(column));
    const std::map<std::string, std::string> successors = find_successors(names[side.name], names[side.path]);
    for (ComparedColumn& column : columns) {
      const auto found = successors.find(kernel_name_of(column));
      if (column.result.input == side.name && found != successors.end()) column.later_name = found->second;
    }
  }
  return columns;
}

// Each variant of a Triton kernel gets a table with what it was in the revision: the variant of the same name. Those
// that an edit gave other constants pair in their order if both sides have as many, and otherwise share one table.
std::vector<Columns> pair_variants(std::vector<Columns> groups, std::span<const OldSide> old_sides) {
  const auto is_old = [old_sides](const ComparedColumn& column) {
    return std::ranges::count(old_sides, column.result.input, &OldSide::name) != 0;
  };
  const auto variant_of = [](const ComparedColumn& column) { return column.result.kernel.variant.value_or(""); };
  std::vector<Columns> pairs;
  for (Columns& group : groups) {
    const auto is_variant = [&group](const ComparedColumn& column) {
      return column.result.kernel.variant && column.result.kernel.name == group[0].result.kernel.name;
    };
    if (old_sides.empty() || !std::ranges::all_of(group, is_variant)) {
      pairs.push_back(std::move(group));
      continue;
    }
    Columns rest;
    for (const ComparedColumn& column : group) {
      Columns same;
      std::ranges::copy_if(group, std::back_inserter(same),
                           [&](const ComparedColumn& other) { return variant_of(other) == variant_of(column); });
      if (same.size() != 2 || is_old(same[0]) == is_old(same[1])) {
        rest.push_back(column);
      } else if (is_old(column)) {
        pairs.push_back(std::move(same));
      }
    }
    const auto old_count = static_cast<std::size_t>(std::ranges::count_if(rest, is_old));
    if (2 * old_count != rest.size()) {
      pairs.push_back(std::move(rest));
      continue;
    }
    std::ranges::stable_partition(rest, is_old);
    for (std::size_t index = 0; index < old_count; ++index) pairs.push_back({rest[index], rest[old_count + index]});
  }
  return pairs;
}

// By demangled name, since the symbol of a kernel in an anonymous namespace changes from build to build.
std::vector<Columns> group_columns(Columns columns) {
  std::vector<Columns> groups;
  std::map<std::string, std::size_t> places;
  for (const ComparedColumn& column : columns) {
    const auto [place, added] = places.try_emplace(kernel_name_of(column), groups.size());
    if (added) groups.emplace_back();
    groups[place->second].push_back(column);
  }
  const auto build_of = [](const ComparedColumn& column) {
    return std::tuple(column.result.input, column.result.flags, column.result.kernel.remarks.label,
                      column.result.kernel.variant.value_or(""));
  };
  const bool one_build =
      std::ranges::all_of(columns, [&](const auto& column) { return build_of(column) == build_of(columns[0]); });
  if (one_build || groups.size() == columns.size()) return {std::move(columns)};
  return groups;
}

// Labels hold what differs between the columns, and the title holds the rest.
void label_columns(ColumnGroup& table) {
  struct Aspect {
    std::string_view lead;  // In the title.
    std::vector<std::string> values;
  };
  std::vector<Aspect> aspects{{""}, {"in "}, {"for "}, {"with "}, {"as "}};
  for (const ComparedColumn& column : table.columns) {
    aspects[0].values.push_back(kernel_name_of(column));
    aspects[1].values.push_back(column.result.input);
    aspects[2].values.push_back(column.result.kernel.remarks.label);
    if (column.result.macros) {
      aspects[3].values.push_back(column.result.label);
    } else if (const auto& flags = column.result.flags) {
      aspects[3].values.emplace_back(trim(*flags).empty() ? "no flags" : trim(*flags));
    }
  }
  if (std::ranges::any_of(table.columns, [](const auto& column) { return column.result.kernel.variant.has_value(); })) {
    for (const ComparedColumn& column : table.columns)
      aspects[4].values.push_back(column.result.kernel.variant.value_or("its only variant"));
  }
  aspects[0].values = drop_signatures(aspects[0].values);

  std::vector<std::string> title;
  std::vector<std::vector<std::string>> labels(table.columns.size());
  for (const auto& [lead, values] : aspects) {
    if (values.empty()) continue;
    if (std::set(values.begin(), values.end()).size() == 1) {
      title.push_back(std::string(lead) + values[0]);
      continue;
    }
    if (lead.empty()) title.push_back(counted(std::set(values.begin(), values.end()).size(), "kernel"));
    for (std::size_t index = 0; index < values.size(); ++index) labels[index].push_back(values[index]);
  }
  table.title = join(title, " ");
  if (const ComparedColumn& first = table.columns[0]; !first.later_name.empty()) {
    constexpr std::size_t kNameCells = 60;
    table.title +=
        ", which was " + shorten_names(std::vector{first.result.kernel.demangled, first.later_name}, kNameCells)[0];
  }
  std::map<std::string, unsigned> uses;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    std::string& label = table.columns[index].result.label;
    label = labels[index].empty() ? aspects[2].values[index] : join(labels[index], " ");
    if (const unsigned count = ++uses[label]; count > 1) label += fmt::format(" #{}", count);
  }
}

std::optional<std::size_t> find_base(const Columns& columns, const std::string& base) {
  if (const auto number = parse_unsigned(base); number && *number >= 1 && *number <= columns.size()) return *number - 1;
  std::size_t index = first_match(columns, [&](const ComparedColumn& column) { return column.result.label == base; });
  if (index == columns.size()) {
    index = first_match(columns, [&](const ComparedColumn& column) {
      return contains(column.result.label, base) || KernelName(column.result.kernel.name).matches(base);
    });
  }
  return index < columns.size() ? std::optional(index) : std::nullopt;
}

bool has_several_vendors(const ColumnGroup& group) { return !is_of_one_vendor(group.columns); }

// Rows by class are few and the same for every kernel, so one table holds them all. Each kernel keeps its own base.
ColumnGroup merge_groups(const std::vector<ColumnGroup>& groups, bool stepwise) {
  ColumnGroup merged;
  for (const ColumnGroup& group : groups) {
    const std::size_t first = merged.columns.size();
    for (const ComparedColumn& column : group.columns) merged.columns.emplace_back(column).result.base += first;
  }
  label_columns(merged);
  const ComparedColumn& first_base = merged.columns[merged.columns[0].result.base];
  merged.against =
      stepwise ? groups[0].against : "Each against the same kernel for " + first_base.result.kernel.remarks.label;
  return merged;
}

}  // namespace

InputOptions compared_input(const CompareOptions& options, const Launch& launch) {
  InputOptions input = for_gpu(options.input, launch);
  input.line_info = input.line_info || options.page || launch.gpu.machine;
  return input;
}

results::Comparison compare_kernels(const CompareOptions& options, Diagnostics& diagnostics) {
  if (!options.against.empty()) {
    CompareOptions both = options;
    both.input = with_old_sides(options.input, std::exchange(both.against, ""), options.page.has_value());
    return compare_kernels(both, diagnostics);
  }
  std::vector<ColumnGroup> groups;
  std::vector<ExploredKernel> explored;  // In the order of the columns.
  const bool previous = options.base == "previous";
  bool base_found = previous;
  std::optional<SweptVariants> swept;
  if (!options.sweeps.empty()) swept = sweep_variants(options, diagnostics);
  const auto collect = [&, &old_sides = options.input.old_sides] {
    Columns all = with_later_names(ColumnCollector(options, diagnostics).run(), old_sides);
    return pair_variants(group_columns(std::move(all)), old_sides);
  };
  for (Columns& columns : swept ? std::vector<Columns>{std::move(swept->columns)} : collect()) {
    for (ComparedColumn& column : columns) {
      if (column.explored) explored.emplace_back(std::move(*column.explored)).flags = column.result.flags.value_or("");
    }
    ColumnGroup& group = groups.emplace_back(ColumnGroup{.columns = std::move(columns)});
    label_columns(group);
    const auto base = previous ? std::nullopt : find_base(group.columns, options.base);
    base_found = base_found || base;
    group.measure_against(base.value_or(0), options.stepwise || previous);
  }
  if (!base_found) {
    std::vector<std::string> labels;
    for (const ComparedColumn& column : groups[0].columns) labels.push_back(column.result.label);
    throw Error(fmt::format("--base: no column matches '{}'; they are {}", options.base, join_as_prose(labels)));
  }
  if (groups.size() > 1 && std::ranges::any_of(groups, has_several_vendors)) groups = {merge_groups(groups, previous)};
  results::Comparison comparison = compare_columns(groups, options.metrics, options.all_opcodes);
  if (swept) comparison.rejected = std::move(swept->rejected);
  if (!comparison.summary) warn_of_incomplete_launch(options.metrics.launch, diagnostics);
  comparison.layout.folds = !options.all && !options.all_opcodes;
  if (options.page) {
    comparison.page = {explore(std::move(explored), *options.page, options.input, options.metrics, diagnostics)};
  }
  return comparison;
}

}  // namespace sassscope
