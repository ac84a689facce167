#include "api/analyze/analyzed_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "api/launch.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

// Nobody mends a line of __shfl_sync or of __half's operators: the line that calls them is the one to show.
bool is_toolkit_header(std::string_view recorded) {
  std::string path(recorded);
  std::ranges::replace(path, '\\', '/');  // It may have been compiled on Windows.
  constexpr std::array<std::string_view, 5> kPrefixes = {"sm_", "cuda_", "device_", "vector_", "math_functions"};
  constexpr std::array<std::string_view, 4> kFolders = {"include/crt/", "include/cccl/", "include/cuda/",
                                                        "include/cooperative_groups"};
  const std::string_view name = file_name(path);
  const bool in_include = std::string_view(path).substr(0, path.size() - name.size()).ends_with("include/");
  return std::ranges::any_of(kFolders, [&](std::string_view folder) { return contains(path, folder); }) ||
         (in_include &&
          std::ranges::any_of(kPrefixes, [&](std::string_view start) { return name.starts_with(start); }));
}

using LineKey = std::tuple<std::uint32_t, std::uint32_t, std::string_view>;

// Equal for one line however it was inlined, within one `group`.
LineKey key_of(const SourceLocation* location, std::uint32_t group) {
  return location == nullptr ? LineKey(group, 0, {}) : LineKey(group, location->line, location->file);
}

}  // namespace

ModuleLines::ModuleLines(const Module& module) : source(module.source_lines()) {
  if (module.format() == ImageFormat::Ptx) files = ptx::read_file_names(module.bytes());
}

std::string short_location(const SourceLocation& location) {
  return fmt::format("{}:{}", file_name(location.file), location.line);
}

AnalyzedKernel::AnalyzedKernel(const Kernel& subject, const KernelCode& loaded, const ModuleLines& module_lines,
                               const Launch& given)
    : kernel(subject),
      code(loaded),
      launch(launch_of(subject, given)),
      program(code.instructions(), code.notes(), code.semantics()),
      analysis(code.is_ir() ? analyze_structure(program) : analyze_kernel(program, kernel, launch)),
      lines(module_lines.source ? module_lines.source->table(kernel) : code.ptx_lines()) {
  // A finding's first site stands for it, so it should be on the line whose sites together run most.
  for (Finding& finding : analysis.findings) {
    if (lines.empty()) break;
    std::map<LineKey, double> runs;
    for (const std::uint32_t index : finding.sites) {
      runs[key_of(location(index), 0)] += analysis.frequency.runs[program.cfg.block_of(index)];
    }
    std::ranges::stable_sort(finding.sites, std::greater(),
                             [&](std::uint32_t index) { return runs[key_of(location(index), 0)]; });
  }
}

const SourceLocation* AnalyzedKernel::location(std::uint32_t index) const {
  const SourceLocation* found = lines.at(program.code[index].address);
  while (found != nullptr && lines.call_site(*found) != nullptr && is_toolkit_header(found->file)) {
    found = lines.call_site(*found);
  }
  return found;
}

std::string AnalyzedKernel::address(std::uint32_t index) const {
  return code.is_ir() ? fmt::format("#{}", index) : fmt::format("{:#x}", program.code[index].address);
}

std::string AnalyzedKernel::place(std::uint32_t index) const {
  const SourceLocation* found = location(index);
  return found == nullptr ? address(index) : short_location(*found);
}

std::pair<std::uint32_t, std::uint32_t> AnalyzedKernel::extent_of_loop(std::uint32_t loop) const {
  const auto [first, last] = std::ranges::minmax(program.forest.loops()[loop].blocks);
  return {program.cfg.blocks()[first].begin, program.cfg.blocks()[last].end - 1};
}

LoopLines AnalyzedKernel::lines_of_loop(std::uint32_t loop) const {
  const Loop& shape = program.forest.loops()[loop];
  const SourceLocation* closing = location(program.cfg.blocks()[shape.latches.back()].end - 1);
  if (closing == nullptr) return {};
  LoopLines span{closing, closing->line, closing->line};
  for (const std::uint32_t block : shape.blocks) {
    for (const Instruction& instruction : program.instructions_of(block)) {
      const SourceLocation* each = lines.at(instruction.address);
      while (each != nullptr && each->call_site != closing->call_site) each = lines.call_site(*each);
      if (each == nullptr || each->file != closing->file) continue;
      span.first = std::min(span.first, each->line);
      span.last = std::max(span.last, each->line);
    }
  }
  // A `for` or `while` starts at its branch's line. Earlier lines are values that the compiler computes anew inside.
  if (span.last > closing->line) span.first = closing->line;
  return span;
}

std::string AnalyzedKernel::place_of_loop(std::uint32_t loop) const {
  const LoopLines span = lines_of_loop(loop);
  if (span.location == nullptr) {
    const auto [first, last] = extent_of_loop(loop);
    return address(first) + "-" + address(last);
  }
  const std::string_view file = file_name(span.location->file);
  return span.first == span.last ? fmt::format("{}:{}", file, span.first)
                                 : fmt::format("{}:{}-{}", file, span.first, span.last);
}

std::string AnalyzedKernel::hot_loop_reason() const {
  const LoopSummary& hot = analysis.loops[analysis.hot_loop];
  const auto is_guess = [](const TripCount& count) { return count.kind == TripCount::Kind::Unknown; };
  std::string reason =
      fmt::format("{}, with about {} of the work", analysis.loops.size() == 1 ? "the only loop" : "the heaviest loop",
                  percent(hot.work_share));
  if (hot.own_instructions != hot.instructions) reason += " outside its inner loops";
  if (analysis.frequency.measured) return reason + " (by the recorded counts)";
  if (std::ranges::any_of(analysis.frequency.trips, is_guess))
    reason += fmt::format(" (taking unknown trip counts as {:.0f})", Frequency::kAssumedTrips);
  return reason;
}

std::vector<std::pair<std::string, std::uint32_t>> AnalyzedKernel::named_mix(std::uint32_t loop) const {
  std::vector<std::pair<std::string, std::uint32_t>> mix;
  for (const MixEntry& entry : analysis.loops[loop].mix) {
    std::string name = code.short_name(entry.example);
    const auto same = std::ranges::find(mix, name, [](const auto& each) -> const std::string& { return each.first; });
    (same != mix.end() ? *same : mix.emplace_back(std::move(name), 0)).second += entry.count;
  }
  std::ranges::stable_sort(mix, std::greater(), [](const auto& each) { return each.second; });
  return mix;
}

std::vector<AnalyzedKernel::Origin> AnalyzedKernel::origins_at_peak() const {
  std::vector<Origin> origins;
  std::map<LineKey, std::size_t> known;
  for (const Pressure::Value& value : analysis.pressure.values_at_peak) {
    const bool made = value.made_at != kNoIndex;
    const SourceLocation* line = made ? location(value.made_at) : nullptr;
    const std::uint32_t block = made && line == nullptr ? program.cfg.block_of(value.made_at) : kNoIndex;
    const auto [entry, is_new] = known.try_emplace(key_of(line, block), origins.size());
    if (is_new) origins.push_back({value.made_at, {}});
    origins[entry->second].registers.push_back(value.number);
  }
  std::ranges::stable_sort(origins, std::greater(), [](const Origin& origin) { return origin.registers.size(); });
  return origins;
}

std::vector<AnalyzedKernel::SpillSite> AnalyzedKernel::spill_sites() const {
  std::vector<SpillSite> sites;
  std::map<LineKey, std::size_t> known;
  for (const std::uint32_t index : analysis.local.spills) {
    const auto [entry, is_new] = known.try_emplace(key_of(location(index), program.loop_at(index)), sites.size());
    if (is_new) sites.push_back({index, {}});
    sites[entry->second].bytes.add(program.code[index]);
    sites[entry->second].weight += analysis.frequency.runs[program.cfg.block_of(index)];
  }
  std::ranges::stable_sort(sites, std::greater(), &SpillSite::weight);
  return sites;
}

double AnalyzedKernel::score() const {
  double left = 1;
  for (const Finding& finding : analysis.findings) left *= 1 - finding.cost;
  return 1 - left;
}

}  // namespace sassscope
