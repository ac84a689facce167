#include "views/profiling/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "base/text/shortening.hpp"
#include "base/unicode.hpp"
#include "image/short_names.hpp"
#include "views/analysis/analysis_page.hpp"
#include "views/profiling/counters_report.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kWidthOfLog = 120;
constexpr std::size_t kNarrowestKernel = 30;

// "gemm<4>(float*) #2 [grid 4096, arg 1=8]" has the kernel's name, and then what tells its launches apart.
std::pair<std::string, std::string> name_and_group(const WorkloadResult& workload) {
  const std::string& shown = workload.details.shown_name;
  if (workload.demangled.empty() || !shown.starts_with(workload.demangled + " ")) return {printable(shown), ""};
  return {printable(workload.demangled), printable(shown.substr(workload.demangled.size() + 1))};
}

Cell rate_cell(std::optional<double> rate, double least) {
  return rate >= least ? Cell(readable_figure(rate.value_or(0))) : Cell();
}

Cell bound_cell(const std::optional<recording::RooflinePlace>& place) {
  if (!place || !place->bound) return {};
  std::string text(name_of(*place->bound));
  return place->share_of_bound ? text + " " + percent(*place->share_of_bound) : text;
}

Cell finding_cell(const RecordedCode& code) {
  if (code.findings.empty()) return code.analyzed ? Cell("none") : Cell();
  Cell cell(code.findings.front().id);
  cell.style = severity_style(code.findings.front().severity);
  return cell;
}

std::size_t room_for_names(const Table& table, std::size_t width) {
  constexpr std::size_t kGap = 2;
  std::size_t used = 0;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t widest = display_width(table.columns[column].title);
    if (widest == 0) continue;
    for (const Row& row : table.rows) widest = std::max(widest, display_width(row[column].text()));
    used += widest + kGap;
  }
  return width - std::min(width, used);
}

// A few groups of launches each get a row. Among many, a kernel's time would be split into rows that are too small to
// show.
std::vector<KernelTotal> summary_rows(const CountersResult& result) {
  std::vector<KernelTotal> rows = result.chosen.kernels;
  if (result.workloads.size() <= kWorkloadsOnScreen) {
    rows.clear();
    for (const WorkloadResult& workload : result.workloads)
      rows.push_back({rows.size(), 1, workload.launches.value_or(0), workload.total_ns().value_or(0)});
    sort_stably(rows, std::greater(), &KernelTotal::total_ns);
  }
  rows.resize(std::min<std::size_t>(rows.size(), kWorkloadsOnScreen));
  return rows;
}

KernelTotal sum_of_kernels(std::span<const KernelTotal> kernels) {
  KernelTotal sum;
  for (const KernelTotal& kernel : kernels)
    sum = {0, sum.workloads + kernel.workloads, sum.launches + kernel.launches, sum.total_ns + kernel.total_ns};
  return sum;
}

Paragraph summary_head(const CountersResult& result, std::span<const KernelTotal> rows) {
  const RecordingResult& recording = result.recordings[0];
  const KernelTotal all = sum_of_kernels(result.chosen.kernels);
  const KernelTotal shown = sum_of_kernels(rows);
  std::string text = counted(result.chosen.kernels.size(), recording.vendor == Vendor::Apple ? "workload" : "kernel");
  if (all.launches != 0) text += " in " + counted(all.launches, "launch", "launches");
  if (all.total_ns > 0) text += " took " + readable_duration(all.total_ns);
  if (recording.device) text += " on " + *recording.device;
  text += ".";
  if (shown.workloads < all.workloads && all.total_ns > 0)
    text += fmt::format(" These {} took {} of that.", rows.size(), percent(shown.total_ns / all.total_ns));
  return {{{text}}};
}

void add_diagnoses(const CountersResult& result, const WorkloadIndices& shown, Report& report) {
  constexpr std::size_t kDiagnosed = 2;
  constexpr std::size_t kWidestName = 50;
  const std::vector<std::string> names = summary_names(result, shown, kWidestName);
  Bullets list;
  for (std::size_t row = 0; row < std::min(shown.size(), kDiagnosed); ++row) {
    const std::vector<std::string> sentences = diagnosis(result.workloads[shown[row]]);
    if (sentences.empty()) continue;
    Line& line = list.items.emplace_back(Line{{names[row], Style::Code}, {": "}});
    for (const std::string& sentence : sentences) line.push_back({sentence, Style::Plain, line.size() > 2});
  }
  if (!list.items.empty()) report.blocks.emplace_back(std::move(list));
}

}  // namespace

std::vector<std::string> summary_names(const CountersResult& result, const WorkloadIndices& shown, std::size_t width) {
  constexpr std::size_t kNarrowestPart = 8;
  std::vector<std::string> names;
  std::vector<std::string> groups;
  for (const WorkloadResult& workload : result.workloads) {
    auto [name, group] = name_and_group(workload);
    names.push_back(std::move(name));
    groups.push_back(std::move(group));
  }
  // The groups of one kernel are told apart in up to half of the room.
  std::map<std::string_view, std::vector<std::string>> groups_by_name;
  for (const std::size_t index : shown) groups_by_name[names[index]].push_back(groups[index]);
  for (auto& [name, own] : groups_by_name) {
    const auto without_launch = [](std::string_view group) { return trim(group.substr(0, group.find('['))); };
    const std::vector<std::string> whole = own;
    for (std::string& group : own) {
      if (std::ranges::count(whole, without_launch(group), without_launch) == 1)
        group = std::string(without_launch(group));
    }
    const std::size_t left = width - std::min(width, display_width(drop_noise(std::array{std::string(name)})[0]) + 1);
    own = shorten_names(own, std::max({left, width / 2 - 1, kNarrowestPart}));
    std::ranges::reverse(own);
  }
  const std::vector<std::string> plain = drop_noise(names);
  std::map<std::size_t, std::vector<std::string>> by_room;
  std::vector<std::string> texts;
  for (const std::size_t index : shown) {
    std::vector<std::string>& own = groups_by_name[names[index]];
    const std::string group = own.back().empty() ? "" : " " + own.back();
    own.pop_back();
    const std::size_t room = std::max(width - std::min(width, display_width(group)), kNarrowestPart);
    if (!by_room.contains(room)) by_room[room] = shorten_names(plain, room);
    texts.push_back(by_room[room][index] + group);
  }
  return texts;
}

std::vector<std::string> diagnosis(const WorkloadResult& workload) {
  const RecordedCode& code = workload.details.code;
  std::vector<std::string> sentences;
  if (workload.roofline) sentences.push_back(workload.roofline->summary);
  if (code.sampled && !code.sampled->stalls.empty()) sentences.push_back(code.sampled->stalls.front().summary);
  if (!code.findings.empty()) {
    const LeadingFinding& finding = code.findings.front();
    sentences.push_back(fmt::format("Its top finding is {} ({}){}.", finding.id, finding.severity,
                                    finding.place.empty() ? "" : ", at " + finding.place));
  }
  return sentences;
}

void add_summary_table(const CountersResult& result, const WorkloadIndices& shown, Table table,
                       std::span<const std::string_view> spare, const Presentation& presentation, Report& report) {
  constexpr double kLeastTflops = 0.1;
  table.columns.insert(table.columns.end(), {measured_column("TFLOP/s"),
                                             measured_column("GB/s"),
                                             {"", "Bound", Column::Kind::Text},
                                             {"", "Top finding", Column::Kind::Text}});
  for (std::size_t row = 0; row < shown.size(); ++row) {
    const WorkloadResult& workload = result.workloads[shown[row]];
    const auto gb_per_s = workload.gb_per_s ? workload.gb_per_s : workload.average_of("dram_bandwidth");
    table.rows[row].insert(table.rows[row].end(), {rate_cell(workload.tflops, kLeastTflops), rate_cell(gb_per_s, 1),
                                                   bound_cell(workload.roofline), finding_cell(workload.details.code)});
  }
  hide_empty_columns(table);
  const std::size_t width = presentation.width.value_or(kWidthOfLog);
  const std::size_t needed = std::ranges::max(summary_names(result, shown, kNarrowestKernel), {}, display_width).size();
  for (const std::string_view title : spare) {
    const auto column = std::ranges::find(table.columns, title, &Column::title);
    if (column != table.columns.end() && room_for_names(table, width) < std::min(needed, kNarrowestKernel))
      column->title.clear();
  }
  std::vector<std::string> names =
      summary_names(result, shown, std::max(room_for_names(table, width), kNarrowestKernel / 2));
  table.columns.push_back({"", "Kernel", Column::Kind::Name});
  for (std::size_t row = 0; row < shown.size(); ++row) table.rows[row].emplace_back(std::move(names[row]));
  report.blocks.emplace_back(std::move(table));
}

void add_summary_remarks(const CountersResult& result, const WorkloadIndices& shown, Report& report) {
  constexpr std::size_t kMostRemarks = 4;
  constexpr std::size_t kLongestRemark = 300;
  constexpr std::size_t kWidestName = 50;
  std::vector<Span> remarks = recording_remarks(result.recordings[0]);
  const std::vector<std::string> names = summary_names(result, shown, kWidestName);
  for (std::size_t row = 0; row < shown.size(); ++row) {
    for (const std::string& flag : result.workloads[shown[row]].flags) remarks.push_back({names[row] + ": " + flag});
  }
  // No warning is left out, since each is a reason to doubt the figures.
  const auto warnings = static_cast<std::size_t>(std::ranges::count(remarks, Style::Warning, &Span::style));
  const std::size_t count = std::min(remarks.size(), std::max(warnings, kMostRemarks));
  Bullets list;
  for (const Span& remark : std::span(remarks).first(count))
    list.items.push_back({{cut_to_width(remark.text, kLongestRemark), remark.style}});
  if (count < remarks.size())
    list.items.back().push_back({fmt::format(" (and {})", counted(remarks.size() - count, "more note")), Style::Dim});
  if (list.items.empty()) return;
  if (auto* earlier = report.blocks.empty() ? nullptr : std::get_if<Bullets>(&report.blocks.back())) {
    earlier->items.insert(earlier->items.end(), list.items.begin(), list.items.end());
  } else {
    report.blocks.emplace_back(std::move(list));
  }
}

void add_summary(const CountersResult& result, const Presentation& presentation, Report& report) {
  const std::vector<KernelTotal> rows = summary_rows(result);
  const double total = sum_of_kernels(result.chosen.kernels).total_ns;
  WorkloadIndices shown;
  Table table{.columns = {measured_column("Share"), measured_column("Launches"), measured_column("Median")}};
  for (const KernelTotal& row : rows) {
    const std::optional<double> median = result.workloads[shown.emplace_back(row.leader)].duration_ns;
    table.rows.push_back({total > 0 ? Cell(percent(row.total_ns / total)) : Cell(),
                          row.launches != 0 ? Cell(with_commas(row.launches)) : Cell(),
                          median ? Cell((row.workloads > 1 ? "*" : "") + readable_duration(*median)) : Cell()});
  }
  if (!rows.empty()) {
    report.blocks.emplace_back(summary_head(result, rows));
    add_summary_table(result, shown, std::move(table), std::array<std::string_view, 3>{"GB/s", "Launches", "TFLOP/s"},
                      presentation, report);
    if (sum_of_kernels(rows).workloads > rows.size()) {
      report.blocks.emplace_back(Paragraph{
          {{"* From this column on, the row describes the kernel's group of launches that took the most time.",
            Style::Dim}}});
    }
    add_diagnoses(result, shown, report);
  }
  add_summary_remarks(result, shown, report);
}

}  // namespace sassscope
