#include "views/list_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "report/csv_writer.hpp"
#include "report/format_in_order.hpp"
#include "study/metrics.hpp"
#include "views/page/explorer.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kRoomForEveryColumn = 120;
constexpr std::size_t kWideTerminal = 140;
constexpr std::size_t kRowsAtOnce = TableStream::kRowsForWidths;

// "FADD=2 FFMA=6"
Cell opcode_list_cell(const results::Kernel& kernel) {
  if (!kernel.opcodes || !*kernel.opcodes) return {};
  std::string text;
  for (const auto& [name, count] : **kernel.opcodes) {
    text += (text.empty() ? "" : " ") + name + "=" + std::to_string(count);
  }
  return text;
}

// "FFMA 512, LDS 32, IADD3 20"
Cell most_common_opcodes_cell(const results::Kernel& kernel) {
  constexpr std::size_t kShown = 3;
  if (!kernel.opcodes || !*kernel.opcodes) return {};
  using OpcodeCount = results::ByName<std::uint32_t>::value_type;
  const auto precedes = [](const OpcodeCount* a, const OpcodeCount* b) {
    return std::tie(b->second, a) < std::tie(a->second, b);
  };
  const auto address = [](const OpcodeCount& entry) { return &entry; };
  std::array<const OpcodeCount*, kShown> most{};
  std::ranges::partial_sort_copy(std::views::transform(**kernel.opcodes, address), most, precedes);
  std::string text;
  for (const OpcodeCount* entry : most) {
    if (entry == nullptr) break;
    text.append(text.empty() ? "" : ", ").append(entry->first).append(" ").append(std::to_string(entry->second));
  }
  return text;
}

Cell stage_cell(const results::Kernel& kernel) { return kernel.stage ? Cell(*kernel.stage) : Cell(); }

// "float* y, global_buffer (8 B), 4 B": as much as the image says, of those that the caller passes.
Cell arguments_cell(const results::Kernel& kernel) {
  if (!kernel.arguments || !*kernel.arguments) return {};
  std::vector<std::string> parts;
  for (const results::Argument& each : **kernel.arguments) {
    if (each.hidden) continue;
    const std::string size = std::to_string(each.size.value_or(0)) + " B";
    const std::string type = each.type.value_or(each.kind ? *each.kind + " (" + size + ")" : size);
    parts.push_back(each.name ? type + " " + *each.name : type);
  }
  return join(parts, ", ");
}

std::vector<const Metric*> metrics_of_layout(const results::ListLayout& layout) {
  std::vector<const Metric*> metrics;
  for (const Metric& metric : all_metrics()) {
    if (std::ranges::count(layout.figures, metric.key) != 0) metrics.push_back(&metric);
  }
  return metrics;
}

// Returns their titles.
std::vector<std::string> hide_zero_columns(Table& table) {
  std::vector<std::string> titles;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const auto is_zero = [index](const Row& row) { return row[index].number() == 0; };
    if (std::ranges::all_of(table.rows, is_zero)) titles.push_back(std::exchange(table.columns[index].title, {}));
  }
  return titles;
}

Table target_totals_table(const results::ListSummary& summary) {
  Table table{.columns = {{"", "Arch", Column::Kind::Text},
                          {"", "Kernels"},
                          {"", "Max regs"},
                          {"", "Max shared"},
                          {"", "With stack"},
                          {"", "Code"}}};
  for (const results::TargetTotals& totals : summary.targets) {
    table.rows.push_back({totals.label, with_commas(totals.kernels), totals.most_registers, totals.most_shared_bytes,
                          totals.kernels_with_stack ? with_commas(*totals.kernels_with_stack) : Cell(),
                          readable_size(totals.code_bytes)});
  }
  return table;
}

}  // namespace

ListWriter::ListWriter(const results::ListLayout& layout, const Presentation& presentation, Output& output)
    : presentation_(presentation), output_(output), json_(output, "kernels"), page_{.layout = {layout}} {
  presentation.format == Format::Csv ? lay_out_csv(layout) : lay_out_for_people(layout);
  lines_ = std::make_unique<TableStream>(columns_, presentation, output);
}

void ListWriter::add_column(std::string_view name, Column::Kind kind, Read read, bool beyond_nvidia) {
  columns_.push_back({std::string(name), std::string(name), kind});
  readers_.push_back({std::move(read), beyond_nvidia});
}

void ListWriter::add_figure_column(std::string_view name, std::string key, bool beyond_nvidia) {
  const bool is_opcode = find_metric(key) == nullptr;
  const auto read = [is_opcode, key = std::move(key)](const results::Kernel& kernel) {
    Cell cell = is_opcode ? opcode_count(kernel, key) : kernel.figure(key);
    cell.shown = shown_figure(kernel, key);
    return cell;
  };
  add_column(name, Column::Kind::Number, read, beyond_nvidia);
}

// What the list is sorted or filtered by has a column, even if it would not otherwise.
void ListWriter::add_highlighted_columns(const results::ListLayout& layout, std::vector<std::string> shown) {
  for (const std::string& key : layout.highlighted) {
    if (std::ranges::count(shown, key) == 0) add_figure_column(key, shown.emplace_back(key));
  }
}

// Scripts may take columns by position, so the released order stays.
void ListWriter::lay_out_csv(const results::ListLayout& layout) {
  const auto add_figures = [&](const auto& wanted) {
    for (const Metric* metric : metrics_of_layout(layout)) {
      if (wanted(*metric)) add_figure_column(metric->key, std::string(metric->key));
    }
  };
  constexpr auto kText = Column::Kind::Text;
  add_column("name", kText, &results::Kernel::name);
  add_column("demangled", kText, &results::Kernel::demangled);
  add_column("kind", kText, &results::Kernel::kind);
  add_column("arch", kText, [](const results::Kernel& kernel) { return std::string_view(kernel.arch); });
  add_column("format", kText, [](const results::Kernel& kernel) { return std::string_view(kernel.format); });
  add_column("origin", kText, [](const results::Kernel& kernel) { return std::string_view(kernel.origin); });
  add_figures([](const Metric& metric) { return !metric.is(Metric::kBeyondNvidia) && metric.key != kBestCaseKey; });
  add_highlighted_columns(layout, layout.figures);
  if (layout.mix) add_column("opcodes", kText, opcode_list_cell);
  add_column("target", kText, [](const results::Kernel& kernel) { return kernel.remarks.target; });
  add_column("stage", kText, stage_cell);
  add_figures([](const Metric& metric) { return metric.is(Metric::kBeyondNvidia); });
  if (layout.arguments) add_column("arguments", kText, arguments_cell);
  add_figures([](const Metric& metric) { return metric.key == kBestCaseKey; });
}

void ListWriter::lay_out_for_people(const results::ListLayout& layout) {
  using Kind = Column::Kind;
  add_column("Arch", Kind::Text, [](const results::Kernel& kernel) { return kernel.remarks.label; });
  if (layout.functions) add_column("Kind", Kind::Text, &results::Kernel::kind);
  add_column("Stage", Kind::Text, stage_cell, true);
  std::vector<std::string> shown;
  for (const Metric* metric : metrics_of_layout(layout)) {
    if (metric->column.empty() || (metric->is(Metric::kOfLaunch) && !layout.block_size)) continue;
    add_figure_column(metric->column, shown.emplace_back(metric->key), metric->is(Metric::kBeyondNvidia));
  }
  add_highlighted_columns(layout, std::move(shown));
  if (layout.arguments) add_column("Arguments", Kind::Text, arguments_cell);
  if (layout.mix && presentation_.width.value_or(kWideTerminal) >= kWideTerminal) {
    add_column("Most common", Kind::Text, most_common_opcodes_cell);
  }
  if (layout.source == results::ListLayout::Source::File) {
    add_column("File", Kind::Name, [](const results::Kernel& kernel) { return kernel.remarks.file; });
  } else if (layout.source == results::ListLayout::Source::Origin) {
    add_column("Origin", Kind::Name, [](const results::Kernel& kernel) { return std::string_view(kernel.origin); });
  }
  // Last, where a name of any length leaves the figures aligned.
  add_column("Kernel", Kind::Name, &results::Kernel::demangled);
}

Row ListWriter::row(const results::Kernel& kernel) const {
  Row cells;
  cells.reserve(readers_.size());
  for (const Reader& reader : readers_) cells.push_back(reader.read(kernel));
  return cells;
}

Table ListWriter::table(std::span<const results::Kernel> kernels) const {
  Table result;
  result.rows.reserve(kernels.size());
  for (const results::Kernel& kernel : kernels) result.rows.push_back(row(kernel));
  const bool nvidia = std::ranges::any_of(kernels, [](const results::Kernel& each) { return each.remarks.nvidia; });
  result.columns = columns_;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    if (nvidia && !readers_[index].beyond_nvidia) continue;
    if (std::ranges::none_of(result.rows, [index](const Row& cells) { return cells[index].known(); })) {
      result.columns[index].title.clear();
    }
  }
  return result;
}

Commit ListWriter::add(std::span<const results::Kernel> kernels) {
  if (kernels.empty()) return {};
  std::string text;
  if (presentation_.format == Format::Json) {
    JsonWriter json(text);
    for (const results::Kernel& kernel : kernels) json.value(kernel);
    return [this, text = std::move(text)] { json_.add(text); };
  }
  if (fits_terminal_) {
    return [this, more = std::vector(kernels.begin(), kernels.end())]() mutable {
      std::ranges::move(more, std::back_inserter(page_.kernels));
      if (page_.kernels.size() >= kRowsAtOnce) write_page();
    };
  }
  if (presentation_.format != Format::Csv) return lines_->add(table(kernels));
  for (const results::Kernel& kernel : kernels) append_csv_row(text, columns_, row(kernel));
  return [this, text = std::move(text)] {
    if (!std::exchange(started_, true)) output_.write(table_as_csv({.columns = columns_}));
    output_.write(text);
  };
}

void ListWriter::write_page() {
  if (std::exchange(started_, true)) output_.write("\n");
  write_report(report(page_), presentation_, output_);
  output_.flush();
  page_.kernels.clear();
}

// For a terminal, and for HTML.
Report ListWriter::report(const results::KernelList& list) const {
  Report result;
  if (list.page && presentation_.format == Format::Html) {
    add_explorer(*list.page, result);
    // The page's table of kernels has the figures, but no room for these two columns.
    if (!list.layout.arguments && list.layout.source != results::ListLayout::Source::Origin) return result;
    Table wide = table(list.kernels);
    for (Column& column : wide.columns) {
      if (column.kind == Column::Kind::Number) column.title.clear();
    }
    result.blocks.emplace_back(Heading{list.layout.arguments ? "Arguments" : "Origins"});
    result.blocks.emplace_back(std::move(wide));
    return result;
  }
  const results::ListSummary& summary = list.summary;
  if (!summary.targets.empty()) {
    result.blocks.emplace_back(target_totals_table(summary));
    result.blocks.emplace_back(Heading{fmt::format("The first {} of {}, by {}", list.kernels.size(),
                                                   with_commas(summary.kernel_count), summary.order)});
  }
  if (!list.kernels.empty()) {
    Table rows = table(list.kernels);
    const bool crowded = list.layout.mix && presentation_.width.value_or(kWideTerminal) < kRoomForEveryColumn;
    const std::vector<std::string> zeros = crowded ? hide_zero_columns(rows) : std::vector<std::string>();
    result.blocks.emplace_back(std::move(rows));
    if (!zeros.empty()) result.blocks.emplace_back(Paragraph{{{"0 in every row: " + join(zeros, ", "), Style::Dim}}});
  }
  if (!summary.targets.empty()) {
    const char* hint = "Narrow it with -k, --arch, --where or --sort. --all, a pipe or -o gives every row.";
    result.blocks.emplace_back(Paragraph{{{hint, Style::Dim}}});
  }
  return result;
}

void ListWriter::finish(const results::KernelList& list) {
  if (!page_.kernels.empty()) write_page();
  if (fits_terminal_ || !streams()) return write_report(report(list), presentation_, output_);
  format_in_order(list.kernels, kRowsAtOnce, presentation_, [this](auto some) { return add(some); });
  if (presentation_.format != Format::Json) return lines_->flush();
  json_.finish(list);
}

void write_kernel_list(const results::KernelList& list, const Presentation& presentation, Output& output) {
  ListWriter(list.layout, presentation, output).finish(list);
}

std::string kernel_json(const results::Kernel& kernel) {
  std::string text;
  JsonWriter(text).value(kernel);
  return text.substr(text.find('{'));
}

}  // namespace sassscope
