#include "commands/kernels/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "base/sorting.hpp"
#include "base/system/hash.hpp"
#include "base/text.hpp"
#include "base/text/letters.hpp"
#include "commands/prediction/compared_times.hpp"
#include "diff/digests/kernel_digests.hpp"
#include "study/details/loop_mix.hpp"
#include "study/prediction/predicted_time.hpp"

namespace sassscope {
namespace {

struct InstructionClass {
  std::string_view key;
  std::string_view title;
  std::string_view one;
  std::string_view many;
  Operation first;
  Operation last;
};

// The first few are always shown.
constexpr std::size_t kArithmeticClasses = 3;
constexpr auto kInstructionClasses = std::to_array<InstructionClass>({
    {"fma", "FMAs", "FMA", "FMAs", Operation::FloatFma, Operation::FloatFma},
    {"float_add", "Float adds", "float add", "float adds", Operation::FloatAdd, Operation::FloatAdd},
    {"float_multiply", "Float multiplies", "float multiply", "float multiplies", Operation::FloatMultiply,
     Operation::FloatMultiply},
    {"matrix", "Matrix products", "matrix product", "matrix products", Operation::Matrix, Operation::Matrix},
    {"float_min_max", "Float min or max", "float min or max", "float min or max", Operation::FloatMinMax,
     Operation::FloatMinMax},
    {"float_compare", "Float compares", "float compare", "float compares", Operation::FloatCompare,
     Operation::FloatCompare},
    {"float_other", "Other float", "other float operation", "other float operations", Operation::FloatOther,
     Operation::Transcendental},
    {"integer", "Integer and logic", "integer operation", "integer operations", Operation::IntegerAdd,
     Operation::Shift},
    {"selects", "Selects", "select", "selects", Operation::Select, Operation::Select},
    {"conversions", "Conversions", "conversion", "conversions", Operation::Convert, Operation::Convert},
    {"moves", "Moves", "move", "moves", Operation::Move, Operation::Move},
    {"other_memory", "Atomics, copies, textures", "atomic, copy or texture access",
     "atomics, copies or texture accesses", Operation::Atomic, Operation::Surface},
    {"cross_lane", "Cross-lane", "cross-lane operation", "cross-lane operations", Operation::CrossLane,
     Operation::CrossLane},
    {"waits", "Waits", "wait", "waits", Operation::Wait, Operation::Wait},
});

bool is_above_zero(const results::Figure& figure) { return figure_number(figure).value_or(0) != 0; }

// A row, with what its sentences need.
struct ComparedMetric {
  results::ComparedRow row;
  std::string one;  // "global load of 32 bits"
  std::string many;
  bool counts_instructions = true;  // These rows add up to the number of instructions.
  bool in_summary = true;           // False for a class of instructions whose opcodes have rows too.
};

bool row_differs(const results::ComparedRow& row) {
  std::set<double> numbers;
  for (const results::Figure& value : row.values) {
    if (const auto number = figure_number(value)) numbers.insert(*number);
  }
  return numbers.size() > 1;
}

class ComparedRows {
 public:
  ComparedRows(std::span<const ComparedColumn> columns, const MetricOptions& options, bool all_opcodes)
      : columns_(columns) {
    const bool one_vendor = is_of_one_vendor(columns);
    const bool by_class = !one_vendor || columns[0].vendor != Vendor::Nvidia;
    const auto add_opcodes = [&](std::string_view ptx, std::string_view sass) {
      for (const auto opcode : split(options.ptx ? ptx : sass, ' ')) add_opcode(std::string(opcode));
    };
    const auto add_classes = [&](std::span<const InstructionClass> kinds, bool always) {
      for (const InstructionClass& kind : kinds) {
        add_class(kind, !one_vendor);
        if (!always) drop_last_unless(is_above_zero);
      }
    };
    for (const Metric& metric : all_metrics()) {
      if (!options.measures(metric) || metric.row.empty() || (metric.is(Metric::kBeyondNvidia) && !by_class)) continue;
      add_metric(metric);
      if (metric.is(Metric::kRare) && !all_opcodes) {
        drop_last_unless(is_above_zero);
      } else if (options.ptx || by_class) {  // For IR, only the last compiler decides the rest.
        drop_last_unless([](const results::Figure& figure) { return figure != results::Figure(); });
      }
      if (metric.key == "instructions") {
        by_class ? add_classes(std::span(kInstructionClasses).first(kArithmeticClasses), true)
                 : add_opcodes("fma add mul", "FFMA FADD FMUL");
      } else if (metric.key == "fma_chain_depth") {
        add_accesses();
        by_class ? add_classes(std::span(kInstructionClasses).subspan(kArithmeticClasses), false)
                 : add_opcodes("setp selp max min", "FSETP SEL FSEL FMNMX");
      }
    }
    if (one_vendor || all_opcodes) add_other_opcodes(all_opcodes);
  }

  void add_metric(const Metric& metric) {
    results::ComparedRow row{std::string(metric.key), std::string(metric.row), metric.is(Metric::kMoreIsBetter)};
    // Where it holds for every column, saying it once keeps them narrow.
    const auto guessed = [](const ComparedColumn& column) { return has_guessed_occupancy(column.result.kernel); };
    const bool best_case = metric.key == "occupancy_percent" && std::ranges::all_of(columns_, guessed);
    if (best_case) row.title += " at best";
    for (const ComparedColumn& column : columns_) {
      const results::Figure& value = row.values.emplace_back(column.result.kernel.figure(metric.key));
      row.shown.push_back(best_case ? percent(figure_number(value).value_or(0) / 100)
                                    : shown_figure(column.result.kernel, metric.key));
    }
    all.push_back({std::move(row), std::string(metric.one), std::string(metric.many),
                   metric.key == "branches" || metric.key == "barriers"});
  }

  [[nodiscard]] std::vector<results::ComparedRow> rows() const {
    std::vector<results::ComparedRow> plain(all.size());
    std::ranges::transform(all, plain.begin(), &ComparedMetric::row);
    return plain;
  }

  std::vector<ComparedMetric> all;

 private:
  void add_count(ComparedMetric metric, const std::function<std::uint32_t(const Mix&)>& count) {
    for (const ComparedColumn& column : columns_) {
      metric.row.values.push_back(column.mix ? results::Figure(std::int64_t{count(*column.mix)}) : results::Figure());
    }
    metric.row.shown.resize(columns_.size());
    all.push_back(std::move(metric));
  }

  void add_opcode(const std::string& name) {
    shown_opcodes_.insert(name);
    add_count({{name, name}, name, name}, [&name](const Mix& mix) { return mix.count_of(name); });
  }

  void add_class(const InstructionClass& kind, bool in_summary) {
    add_count({{std::string(kind.key), std::string(kind.title)},
               std::string(kind.one),
               std::string(kind.many),
               true,
               in_summary},
              [&kind](const Mix& mix) {
                const auto* const counts = mix.operations.data();
                return std::accumulate(counts + static_cast<int>(kind.first), counts + static_cast<int>(kind.last) + 1,
                                       0U);
              });
  }

  void add_accesses() {
    std::set<std::tuple<bool, MemorySpace, std::uint8_t>> kinds;
    for (const ComparedColumn& column : columns_) {
      if (!column.mix) continue;
      for (const Mix::Access& access : column.mix->accesses) kinds.emplace(access.store, access.space, access.bytes);
    }
    for (const auto& [store, space, bytes] : kinds) add_access({store, space, bytes});
  }

  void add_access(Mix::Access kind) {
    const std::string_view space = memory_space_name(kind.space);
    const std::string one = fmt::format("{} {}", space, kind.store ? "store" : "load");
    ComparedMetric metric{
        {fmt::format("{}_{}", space, kind.store ? "stores" : "loads"), capitalized(one + "s")}, one, one + "s"};
    if (const unsigned bits = kind.bytes * 8U; bits != 0) {
      metric.row.key += fmt::format("_{}", bits);
      metric.row.title += fmt::format(", {}-bit", bits);
      for (std::string* noun : {&metric.one, &metric.many}) *noun += fmt::format(" of {} bits", bits);
    }
    add_count(std::move(metric), [kind](const Mix& mix) {
      for (const Mix::Access& access : mix.accesses) {
        if (access.store == kind.store && access.space == kind.space && access.bytes == kind.bytes) return access.count;
      }
      return 0U;
    });
  }

  void add_other_opcodes(bool even_equal) {
    std::set<std::string> names;
    for (const ComparedColumn& column : columns_) {
      if (!column.mix) continue;
      for (const Mix::Opcode& opcode : column.mix->opcodes) {
        if (!opcode.classified && !shown_opcodes_.contains(opcode.name)) names.emplace(opcode.name);
      }
    }
    for (const std::string& name : names) {
      add_opcode(name);
      if (!even_equal && !row_differs(all.back().row)) all.pop_back();
    }
  }

  void drop_last_unless(bool (*holds_for_some)(const results::Figure&)) {
    if (std::ranges::none_of(all.back().row.values, holds_for_some)) all.pop_back();
  }

  std::span<const ComparedColumn> columns_;
  std::set<std::string, std::less<>> shown_opcodes_;
};

// A row for each name in the mix of some column's hot loop, the most common first.
std::vector<results::ComparedRow> hot_loop_rows(std::span<const ComparedColumn> columns) {
  std::map<std::string, std::vector<std::uint32_t>> counts;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (!columns[index].result.hot_loop_mix) continue;
    for (const auto& [name, count] : *columns[index].result.hot_loop_mix)
      counts.try_emplace(name, columns.size()).first->second[index] = count;
  }
  std::vector<results::ComparedRow> rows;
  for (const auto& [name, numbers] : counts) {
    results::ComparedRow& row = rows.emplace_back(results::ComparedRow{"hot_loop_" + name, name});
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const bool known = columns[index].result.hot_loop_mix.has_value();
      row.values.push_back(known ? results::Figure(std::int64_t{numbers[index]}) : results::Figure());
    }
    row.shown.resize(columns.size());
  }
  sort_stably(rows, std::greater(),
              [&counts](const results::ComparedRow& row) { return std::ranges::max(counts[row.title]); });
  return rows;
}

std::vector<results::ComparedRow> differing_first(std::vector<results::ComparedRow> rows) {
  const auto all_equal = [](const auto& cells) { return std::ranges::count(cells, cells[0]) == std::ssize(cells); };
  for (results::ComparedRow& row : rows)
    row.same = row.values.size() > 1 && all_equal(row.values) && all_equal(row.shown);
  sort_stably(rows, {}, &results::ComparedRow::same);
  return rows;
}

// Empty where either figure is unknown.
std::optional<double> row_difference(const results::ComparedRow& row, std::size_t column, std::size_t base) {
  const auto value = figure_number(row.values[column]);
  const auto reference = figure_number(row.values[base]);
  return value && reference ? std::optional(*value - *reference) : std::nullopt;
}

using Change = std::pair<double, const ComparedMetric*>;  // By how much a row went up, or down.

std::string change_in_words(const Change& change) {
  const auto [amount, row] = change;
  if (row->one.empty()) return row->many;  // A ratio is no count.
  if (amount != std::floor(amount)) return fmt::format("{:.2f} {}", amount, row->many);
  return counted(std::llround(amount), row->one, row->many);
}

// "4 registers, 2 FADD and 1 branch", for the rows that went up (`sign` 1) or down (-1).
std::string list_changes(const ColumnGroup& group, const ComparedRows& rows, std::size_t column, int sign) {
  constexpr std::size_t kMostOpcodes = 6;
  constexpr double kLeastChangeOfRatio = 0.25;
  const std::size_t base = group.columns[column].result.base;
  const bool guessed = has_guessed_occupancy(group.columns[column].result.kernel) ||
                       has_guessed_occupancy(group.columns[base].result.kernel);
  std::vector<std::string> parts;
  std::vector<Change> opcodes;
  for (const ComparedMetric& metric : rows.all) {
    const std::string& key = metric.row.key;
    const double amount = sign * row_difference(metric.row, column, base).value_or(0);
    if (amount <= 0 || !metric.in_summary || key == "instructions" || key == "fma_chain_depth") continue;
    if (metric.one.empty() && amount < kLeastChangeOfRatio) continue;
    if (metric.counts_instructions) {
      opcodes.emplace_back(amount, &metric);
    } else {
      parts.push_back(change_in_words({amount, &metric}) +
                      (guessed && key == "occupancy_percent" ? " in the best case" : ""));
    }
  }
  if (opcodes.size() > kMostOpcodes) sort_stably(opcodes, std::greater(), &Change::first);
  double rest = 0;
  for (std::size_t index = 0; index < opcodes.size(); ++index) {
    if (index < kMostOpcodes || opcodes.size() == kMostOpcodes + 1) {
      parts.push_back(change_in_words(opcodes[index]));
    } else {
      rest += opcodes[index].first;
    }
  }
  if (rest != 0) parts.push_back(counted(std::llround(rest), "other instruction"));
  return join_as_prose(parts);
}

// People expect `v > 0 ? v : 0` to be a compare and a select, so say which it was.
std::string_view describe_selection(const Mix& mix, const Mix& base) {
  const auto gained = [&](std::string_view opcode) { return mix.count_of(opcode) > base.count_of(opcode); };
  if (gained("FSETP") && (gained("FSEL") || gained("SEL")))
    return "It chooses between values with a compare and a select.";
  if (gained("FMNMX") && !gained("FSETP"))
    return "Its maximum or minimum (such as a ReLU) became FMNMX, not a compare and a select.";
  return {};
}

// "Adds 4 registers and 2 FADD. Its FMA chain grows from 4 to 5."
std::string describe_difference(const ColumnGroup& group, const ComparedRows& rows, std::size_t column) {
  std::vector<std::string> sentences;
  if (const std::string gains = list_changes(group, rows, column, 1); !gains.empty())
    sentences.push_back("Adds " + gains + ".");
  if (const std::string losses = list_changes(group, rows, column, -1); !losses.empty())
    sentences.push_back("Drops " + losses + ".");

  const auto& mix = group.columns[column].mix;
  const auto& base = group.columns[group.columns[column].result.base].mix;
  if (!mix || !base) {
    sentences.emplace_back(
        "Its instructions cannot be compared: one side is PTX, or for a target that SASSScope cannot decode.");
    return join(sentences, " ");
  }
  if (mix->fma_chain_depth && base->fma_chain_depth && mix->fma_chain_depth != base->fma_chain_depth) {
    sentences.push_back(fmt::format("Its FMA chain {} from {} to {}.",
                                    mix->fma_chain_depth > base->fma_chain_depth ? "grows" : "shrinks",
                                    *base->fma_chain_depth, *mix->fma_chain_depth));
  }
  if (const std::string_view selection = describe_selection(*mix, *base); !selection.empty())
    sentences.emplace_back(selection);
  if (!sentences.empty()) return join(sentences, " ");
  const ComparedColumn& own = group.columns[column];
  return own.code == group.columns[own.result.base].code
             ? "Every figure is the same."
             : "Every figure is the same. Its code differs, and `diff` shows how.";
}

}  // namespace

bool is_of_one_vendor(std::span<const ComparedColumn> columns) {
  return std::ranges::count(columns, columns[0].vendor, &ComparedColumn::vendor) == std::ssize(columns);
}

void ColumnGroup::measure_against(std::size_t base, bool stepwise) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    columns[index].result.base = stepwise && index != 0 ? index - 1 : base;
  }
  against = stepwise ? "Each against the one before" : "Against " + columns[base].result.label;
}

ComparedColumn measure_column(StudyBatch& batch, const KernelStudy& study, const MetricOptions& options) {
  ComparedColumn column{{.kernel = {measure_kernel(batch, study, options)}}, study.kernel.target.vendor};
  if (const Mix* mix = measured_mix(batch, study, options)) column.mix = *mix;
  const KernelDigests digests = ImageDigests::open(*batch.module, {&study.kernel})->of(study.kernel);
  column.code = digests.whole();
  if (study.prediction() != nullptr) column.result.prediction = predicted_time_of(study);
  if (column.mix && column.mix->unknown == 0 && options.hot_loop) {
    column.result.hot_loop_mix.emplace();
    if (study.hot_loop() != kNoIndex) column.result.hot_loop_mix = loop_mix(study, study.hot_loop());
  }
  return column;
}

results::Comparison compare_columns(const std::vector<ColumnGroup>& groups, const MetricOptions& options,
                                    bool all_opcodes) {
  results::Comparison comparison;
  std::vector<ComparedColumn> every_column;
  for (const ColumnGroup& group : groups) {
    const ComparedRows rows(group.columns, options, all_opcodes);
    const std::size_t first = comparison.kernels.size();
    results::ComparisonTable& table = comparison.layout.tables.emplace_back(results::ComparisonTable{
        group.title, group.against, first, group.columns.size(), differing_first(rows.rows())});
    // Two vendors have no mnemonic in common.
    if (is_of_one_vendor(group.columns)) table.hot_loop_rows = differing_first(hot_loop_rows(group.columns));
    for (std::size_t index = 0; index < group.columns.size(); ++index) {
      results::ComparedKernel& kernel = comparison.kernels.emplace_back(group.columns[index].result);
      const auto add_difference = [&](const results::ComparedRow& row) {
        const std::optional<double> difference = row_difference(row, index, kernel.base);
        if (difference != 0) kernel.differences.emplace_back(row.key, difference);
      };
      std::ranges::for_each(rows.all, add_difference, &ComparedMetric::row);
      std::ranges::for_each(table.hot_loop_rows, add_difference);
      if (index != kernel.base) kernel.summary = describe_difference(group, rows, index);
      kernel.base += first;
    }
    every_column.insert(every_column.end(), group.columns.begin(), group.columns.end());
  }
  if (every_column.empty()) return comparison;
  ComparedRows rows(every_column, options, true);
  if (options.occupancy()) rows.add_metric(*find_metric(kBestCaseKey));
  comparison.layout.every_row = rows.rows();
  std::ranges::move(hot_loop_rows(every_column), std::back_inserter(comparison.layout.every_row));
  add_compared_times(comparison);
  return comparison;
}

}  // namespace sassscope
