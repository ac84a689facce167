#include "views/analysis/analysis_page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/resources/occupancy.hpp"
#include "base/sorting.hpp"
#include "base/text.hpp"
#include "base/text/shortening.hpp"
#include "base/unicode.hpp"
#include "image/demangle.hpp"
#include "image/short_names.hpp"
#include "recording/units.hpp"
#include "study/kernel_study.hpp"
#include "views/analysis/access_text.hpp"
#include "views/analysis/prediction_report.hpp"
#include "views/analysis/sample_text.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kFindingsOnPage = 3;
constexpr std::size_t kLoopsOnPage = 4;
constexpr std::size_t kOpcodesOnPage = 7;
constexpr std::size_t kPlacesOnPage = 3;
constexpr std::size_t kWidestQuote = 90;

std::string trips_text(const results::Loop& loop) {
  if (loop.trip_count) return with_commas(*loop.trip_count);
  return loop.max_trip_count ? "<=" + with_commas(*loop.max_trip_count) : "?";
}

results::Traffic traffic_in(const results::Loop& loop, std::initializer_list<std::string_view> spaces) {
  results::Traffic sum;
  for (const auto& [space, moved] : loop.memory) {
    if (std::ranges::count(spaces, space) == 0) continue;
    sum = {sum.read_bytes + moved.read_bytes, sum.written_bytes + moved.written_bytes, sum.complete && moved.complete};
  }
  return sum;
}

std::string bytes_cell(const results::Traffic& moved) {
  return with_commas(moved.read_bytes + moved.written_bytes) + (moved.complete ? "" : "+");
}

// "50%: 4 blocks per SM of 256 threads, limited by registers. Saving 8 registers gives 63%. ..."
std::string occupancy_text(const Occupancy& now, bool dynamic_shared_unknown, bool has_budgets) {
  constexpr std::array<std::string_view, 7> kLimiters = {"the kernel's launch bounds",
                                                         "warp slots",
                                                         "block slots",
                                                         "registers",
                                                         "shared memory",
                                                         "barriers",
                                                         "scalar registers"};
  constexpr std::array<std::string_view, 7> kSources = {"",
                                                        " (from Triton's metadata)",
                                                        " (required)",
                                                        " (its launch bound)",
                                                        " (the best size)",
                                                        " (as recorded)",
                                                        " (the experiment's)"};
  std::string limiters;
  for (const Limiter each : now.limiters) {
    limiters.append(limiters.empty() ? "" : " and ").append(kLimiters.at(static_cast<std::size_t>(each)));
  }
  std::string blocks =
      fmt::format("{} threads{}", now.block_size, kSources.at(static_cast<std::size_t>(now.block_size_source)));
  if (now.remarks.dynamic_shared_bytes != 0) {
    blocks += fmt::format(" and {} dynamic shared bytes", with_commas(now.remarks.dynamic_shared_bytes));
  }
  const std::uint32_t waves = now.waves_per_simd.value_or(0);
  const std::string resident =
      waves != 0 ? counted(waves, "wave") + " per SIMD with blocks" : counted(now.blocks_per_sm, "block") + " per SM";
  std::string text = now.blocks_per_sm == 0 && waves == 0
                         ? fmt::format("a block of {} cannot launch, for {}.", blocks, limiters)
                         : fmt::format("{}: {} of {}, limited by {}.",
                                       occupancy_percent(now.fraction, now.best_case && !dynamic_shared_unknown),
                                       resident, blocks, limiters);
  if (dynamic_shared_unknown) {
    return fmt::format("{}{} It uses dynamic shared memory of unknown size: give that with --dynamic-shared.",
                       now.blocks_per_sm == 0 ? "" : "at most ", text);
  }
  if (has_budgets) return text;  // Its roles need that block size, and share out all of its registers.
  if (const auto& next = now.next_step) {
    text += fmt::format(" Saving {} gives {}.", savings_text(next->fewer_registers, next->fewer_shared_bytes),
                        percent(next->fraction));
  }
  if (now.best_block_size && now.best_fraction > now.fraction) {
    text += fmt::format(" Blocks of {} give {}.", *now.best_block_size, percent(now.best_fraction));
  }
  if (now.blocks_per_sm == 0) return text;
  return text + fmt::format(" Spare: {}, {} shared bytes.", counted(now.spare_registers, "register"),
                            with_commas(now.spare_shared_bytes));
}

// "2 HGMMA.64x64x16.F32, 1 LDTM"
std::string counts_text(const results::ByName<std::uint32_t>& counts) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) parts.push_back(with_commas(count) + " " + name);
  return join(parts, ", ");
}

// "warp 0", or "warps 1, 4-11"
std::string warps_text(std::span<const std::uint32_t> warps) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < warps.size(); first = ++last) {
    while (last + 1 < warps.size() && warps[last + 1] == warps[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(warps[first]) : fmt::format("{}-{}", warps[first], warps[last]));
  }
  return (warps.size() == 1 ? "warp " : "warps ") + join(runs, ", ");
}

std::string finding_title(const results::Finding& finding) {
  if (!finding.saves_ns) return fmt::format("{} ({})", finding.id, finding.severity);
  if (finding.cost < 0.005) return fmt::format("{} (a fix saves almost nothing)", finding.id);
  return fmt::format("{} (a fix saves {}, {})", finding.id, readable_duration(*finding.saves_ns),
                     percent(finding.cost));
}

class AnalysisPage {
 public:
  AnalysisPage(const results::KernelAnalysis& kernel, bool everything) : kernel_(kernel), everything_(everything) {}

  [[nodiscard]] std::string overview() const {
    std::string resources = kernel_.remarks.resources;
    if (has_budgets()) resources.insert(std::min(resources.find(','), resources.size()), " at launch");
    return fmt::format("{}, {}{}{}.{}",
                       counted(kernel_.instructions, kernel_.level == "air" ? "IR instruction" : "instruction"),
                       counted(kernel_.loops.size(), "loop"), resources.empty() ? "" : ", ", resources,
                       !is_ir() && kernel_.findings.empty() ? " No findings." : "");
  }

  [[nodiscard]] Table loop_table() const {
    std::vector<const results::Loop*> chosen;
    chosen.reserve(kernel_.loops.size());
    for (const results::Loop& loop : kernel_.loops) chosen.push_back(&loop);
    sort_stably(chosen, std::greater(), [this](const results::Loop* loop) {
      return std::pair(loop->hot || is_main_loop(*loop), loop->remarks.work_share);
    });
    chosen.resize(shown(chosen, std::max(kLoopsOnPage, kernel_.roles.size() + 1)).size());
    std::ranges::sort(chosen);
    const std::size_t count = kernel_.loops.size();
    const std::string title = chosen.size() == count ? "Loop" : fmt::format("Loop ({} of {})", chosen.size(), count);
    Table table{.columns = {{"", title, Column::Kind::Text},
                            {"", "At", Column::Kind::Text},
                            {"", "Depth"},
                            {"", "Iterations"},
                            {"", "Instr"},
                            {"", "Arith"},
                            {"", "Global B"},
                            {"", "Shared B"},
                            {"", "Local B"},
                            {"", "Work", Column::Kind::Number, Provenance::Estimated}}};
    for (const results::Loop* loop : chosen) {
      std::string note = loop->hot ? " hot" : (loop->rare ? " rare" : "");
      const auto role = std::ranges::find(kernel_.roles, loop->id, &results::Role::main_loop);
      if (role != kernel_.roles.end() && role->kind != results::RoleKind::Other)
        note.append(" ").append(name_of(role->kind));
      table.rows.push_back(
          {fmt::format("L{}{}", loop->id, note), loop->remarks.place, loop->depth, trips_text(*loop),
           with_commas(loop->instructions), with_commas(loop->remarks.arithmetic) + (loop->arithmetic ? "" : "+"),
           bytes_cell(traffic_in(*loop, {"global", "generic", "texture"})), bytes_cell(traffic_in(*loop, {"shared"})),
           bytes_cell(traffic_in(*loop, {"local"})), percent(loop->remarks.work_share)});
      if (loop->hot) table.rows.back().front().style = Style::Strong;
    }
    return table;
  }

  [[nodiscard]] Bullets facts() const {
    Bullets list;
    const auto fact = [&list](std::string_view label, std::string text, Style style = Style::Strong) {
      list.items.push_back({{std::string(label) + ": ", style}, {std::move(text)}});
    };
    for (const std::string& caution : kernel_.cautions) fact("Caution", caution + ".", Style::Warning);
    if (kernel_.sampled) list.items.push_back(stalls_line(*kernel_.sampled, everything_));
    bool all_named = kernel_.tensor_instructions.empty();
    for (const results::Role& role : kernel_.roles) {
      all_named = all_named || role.tensor_instructions == kernel_.tensor_instructions;
      constexpr std::array<std::string_view, 4> kLabels = {"Producer", "Consumer", "Idle", "Other role"};
      fact(kLabels.at(static_cast<std::size_t>(role.kind)), role_text(role));
    }
    for (const results::Loop& loop : kernel_.loops) {
      if (loop.hot) fact("Hot loop", fmt::format("L{} is {}.", loop.id, kernel_.hot_loop_reason.value_or("")));
      if (!loop.hot && !everything_) continue;
      fact(fmt::format("L{} mix", loop.id), mix_text(loop));
      fact(fmt::format("L{} chains", loop.id), chains_text(loop.chains));
      all_named = all_named || loop.tensor_instructions == kernel_.tensor_instructions;
    }
    if (!all_named) fact("Tensor instructions", counts_text(kernel_.tensor_instructions) + ".");
    if (!kernel_.hot_loop || everything_) fact("Chains", chains_text(kernel_.chains));
    if (kernel_.accesses && !kernel_.accesses->patterns.empty()) fact("Accesses", accesses_text(*kernel_.accesses));
    if (kernel_.executed) fact("Executed", executed_text(*kernel_.executed));
    if (kernel_.pressure && kernel_.pressure->address) fact("Registers", pressure_text(*kernel_.pressure));
    if (kernel_.remarks.has_stack) fact("Local memory", local_memory_text(kernel_.spills.value_or(results::Spills())));
    if (kernel_.occupancy)
      fact("Occupancy", occupancy_text(*kernel_.occupancy, kernel_.dynamic_shared_unknown, has_budgets()));
    return list;
  }

 private:
  [[nodiscard]] bool is_ir() const { return !kernel_.findings.applies; }

  [[nodiscard]] bool has_budgets() const {
    return std::ranges::any_of(kernel_.roles,
                               [](const results::Role& role) { return role.register_budget.has_value(); });
  }
  [[nodiscard]] bool is_main_loop(const results::Loop& loop) const {
    return std::ranges::count(kernel_.roles, loop.id, &results::Role::main_loop) != 0;
  }

  [[nodiscard]] std::string role_text(const results::Role& role) const {
    std::string text = (role.chosen_at_run_time ? "some of " : "") + warps_text(role.warps);
    if (kernel_.occupancy && kernel_.occupancy->best_case) text += " (the block size is assumed)";
    if (role.register_budget) text += fmt::format(", {} registers by setmaxnreg", *role.register_budget);
    if (role.kind == results::RoleKind::Idle) return text + ".";
    text += fmt::format(", {} live at the peak.", role.peak_registers);
    if (role.main_loop)
      text += fmt::format(" Main loop: L{} at {}.", *role.main_loop, kernel_.loops.at(*role.main_loop).remarks.place);
    results::ByName<std::uint32_t> named = role.tensor_instructions;
    named.insert(named.end(), role.copies.begin(), role.copies.end());
    return named.empty() ? text : text + " It has " + counts_text(named) + ".";
  }

  template <typename T>
  [[nodiscard]] std::span<const T> shown(const std::vector<T>& all, std::size_t limit) const {
    return std::span(all).first(everything_ ? all.size() : std::min(all.size(), limit));
  }

  template <typename Placed>
  [[nodiscard]] std::string place(const Placed& placed, std::optional<std::uint32_t> loop = {}) const {
    const std::string text = placed.file ? short_location({*placed.file, placed.line.value_or(0)})
                                         : address_text(placed.address.value_or(0), is_ir());
    return loop ? fmt::format("{} in L{}", text, *loop) : text;
  }

  [[nodiscard]] std::string mix_text(const results::Loop& loop) const {
    std::vector<std::string> parts;
    for (const auto& [name, count] : shown(loop.mix, kOpcodesOnPage)) parts.push_back(with_commas(count) + " " + name);
    std::uint32_t others = 0;
    for (const auto& [name, count] : std::span(loop.mix).subspan(parts.size())) others += count;
    if (others != 0) parts.push_back(counted(others, "other"));
    std::vector<std::string> ratios;
    for (const std::string_view space : {"global", "generic", "shared"}) {
      for (const auto& [name, moved] : loop.memory) {
        if (name == space && moved.arithmetic_per_byte > 0)
          ratios.push_back(fmt::format("{:.3g} {}", *moved.arithmetic_per_byte, space));
      }
    }
    std::string text = join(parts, ", ") + ".";
    if (!loop.tensor_instructions.empty()) text += " Tensor: " + counts_text(loop.tensor_instructions) + ".";
    return ratios.empty() ? text : text + " Arithmetic per byte: " + join(ratios, ", ") + ".";
  }

  [[nodiscard]] std::string chains_text(const results::Chains& chains) const {
    const auto length = [](const results::Chain& chain) {
      return fmt::format("{}, ~{} cycles", counted(chain.instructions, "instruction"),
                         with_commas(chain.estimated_cycles));
    };
    std::string text;
    if (const auto cycles = chains.estimated_issue_cycles)
      text = fmt::format("~{} cycles to issue. ", with_commas(*cycles));
    text += fmt::format("Critical path: {}.", length(chains.critical_path.value_or(results::Chain())));
    if (chains.fma_chain_depth) text += fmt::format(" FMA depth {}.", *chains.fma_chain_depth);
    if (!chains.longest_carried || chains.longest_carried->empty()) return text;
    const results::Chain& longest = chains.longest_carried->front();
    return text + fmt::format(" {}; longest loop-carried chain: {}, at {}.",
                              counted(chains.accumulators.value_or(0), "accumulator"), length(longest), place(longest));
  }

  [[nodiscard]] std::string executed_text(const results::Executed& executed) const {
    std::vector<std::string> parts;
    for (const results::ExecutedLine& line : shown(executed.lines, kPlacesOnPage)) {
      const double share = static_cast<double>(line.instructions) / static_cast<double>(executed.instructions);
      parts.push_back(fmt::format("{} at {}", percent(share), place(line, line.remarks.loop)));
    }
    return fmt::format("{} in one recorded launch: {}.", counted(executed.instructions, "warp instruction"),
                       join(parts, ", "));
  }

  [[nodiscard]] std::string pressure_text(const results::Pressure& pressure) const {
    std::vector<std::string> parts;
    std::size_t others = pressure.peak;
    for (const results::LiveValues& values : shown(pressure.values, kPlacesOnPage)) {
      parts.push_back(fmt::format("{} from {}", values.registers.size(), values.address ? place(values) : "the entry"));
      others -= values.registers.size();
    }
    if (others != 0) parts.push_back(counted(others, "other"));
    return fmt::format("{} live at the peak, {}: {}.", pressure.peak, place(pressure, pressure.loop),
                       join(parts, ", "));
  }

  [[nodiscard]] std::string local_memory_text(const results::Spills& spills) const {
    constexpr std::array<std::string_view, 7> kCauses = {"__launch_bounds__",
                                                         "-maxrregcount",
                                                         "__maxnreg__ or another register limit",
                                                         "the hardware's 255 registers",
                                                         "saving around calls",
                                                         "ptxas's own choice",
                                                         "setmaxnreg"};
    std::vector<std::string> parts;
    const auto add = [&parts](std::uint32_t bytes, const char* what) {
      if (bytes != 0) parts.push_back(with_commas(bytes) + what);
    };
    add(spills.slot_bytes, " bytes of spill slots");
    add(spills.local_array_bytes.value_or(0), " bytes of local arrays");
    add(spills.call_frame_bytes.value_or(0), " bytes for calls");
    std::string text = parts.empty() ? "" : join(parts, ", ") + ". ";
    const std::string_view estimate = spills.estimated ? " (estimated)" : "";
    if (!spills.cause) return text + fmt::format("No spills{}.", estimate);
    text += fmt::format("Spills store {} bytes and load {}{}", with_commas(spills.store_bytes),
                        with_commas(spills.load_bytes), estimate);
    if (spills.callee_store_bytes + spills.callee_load_bytes != 0) {
      text += fmt::format(", and in callees {} and {}", with_commas(spills.callee_store_bytes),
                          with_commas(spills.callee_load_bytes));
    }
    std::string_view cause = kCauses.at(static_cast<std::size_t>(*spills.cause));
    if (kernel_.level == "amdgpu") {
      if (spills.cause == SpillCause::Hardware) cause = "the hardware's limit on registers";
      if (spills.cause == SpillCause::LaunchBounds) cause = "its maximum block size, or its waves per execution unit";
    }
    parts.clear();
    for (const results::SpillSite& site : shown(spills.sites, 2)) {
      parts.push_back(fmt::format("{} at {}", with_commas(site.store_bytes + site.load_bytes), place(site, site.loop)));
    }
    return text + fmt::format(": {}{}. Cause: {}.", join(parts, ", "),
                              parts.size() < spills.sites.size() ? " and elsewhere" : "", cause);
  }

  const results::KernelAnalysis& kernel_;
  bool everything_;
};

}  // namespace

Style severity_style(std::string_view severity) {
  if (severity == "high") return Style::Bad;
  return severity == "medium" ? Style::Warning : Style::Strong;
}

Bullets finding_list(std::span<const results::Finding> findings, bool everything) {
  const bool has_uncoalesced = std::ranges::count(findings, "uncoalesced-access", &results::Finding::id) != 0;
  Bullets list;
  std::vector<std::string> rest;
  bool has_high = false;
  for (const results::Finding& finding : findings) {
    const bool repeats = has_uncoalesced && std::ranges::any_of(finding.figures, [](const auto& figure) {
                           return figure.first == "repeats_uncoalesced_access";
                         });
    if (!everything && (repeats || list.items.size() == kFindingsOnPage || (has_high && finding.severity == "low"))) {
      rest.push_back(finding_title(finding) +
                     (finding.remarks.places.empty() ? "" : " at " + finding.remarks.places.front()));
      continue;
    }
    has_high = has_high || finding.severity == "high";
    Line& line = list.items.emplace_back();
    line.push_back({finding_title(finding), severity_style(finding.severity)});
    std::vector<std::string> places = finding.remarks.places;
    if (const std::size_t most = kPlacesOnPage * (everything ? 10 : 1); places.size() > most) {
      places.resize(most);
      places.emplace_back("...");
    }
    if (!places.empty()) line.push_back({" at " + join(places, ", ")});
    if (const std::string quote = clipped(on_one_line(finding.remarks.quote), kWidestQuote); !quote.empty()) {
      line.push_back({": "});
      line.push_back({quote, Style::Code});
    }
    line.insert(line.end(), {{finding.evidence, Style::Plain, true}, {"Try: ", Style::Good, true}, {finding.advice}});
  }
  if (!rest.empty()) list.items.push_back({{"Also " + join(rest, ", ") + ". "}, {"--all shows them.", Style::Dim}});
  return list;
}

Heading kernel_heading(std::string_view demangled, std::string_view target, const Presentation& presentation) {
  constexpr std::size_t kNarrowest = 40;
  std::string name(without_signature(demangled));
  if (const auto width = presentation.width) {
    name = shorten_names(std::array{printable(name)}, 2 * std::max(*width, kNarrowest) - kNarrowest).front();
  }
  return {fmt::format("{} ({})", name, target)};
}

void add_analysis_page(const results::KernelAnalysis& kernel, bool everything, std::vector<ReportBlock>& blocks) {
  const AnalysisPage page(kernel, everything);
  blocks.emplace_back(Paragraph{{{page.overview()}}});
  if (kernel.prediction) blocks.emplace_back(prediction_facts(*kernel.prediction, everything));
  if (!kernel.findings.empty()) blocks.emplace_back(finding_list(kernel.findings, everything));
  if (kernel.sampled) blocks.emplace_back(sampled_line_table(*kernel.sampled, everything));
  if (!kernel.loops.empty()) blocks.emplace_back(page.loop_table());
  blocks.emplace_back(page.facts());
  if (everything && kernel.accesses && !kernel.accesses->patterns.empty())
    blocks.emplace_back(access_table(*kernel.accesses));
}

Bullets analysis_facts(const results::KernelAnalysis& kernel) {
  Bullets list = kernel.prediction ? prediction_facts(*kernel.prediction, true) : Bullets();
  const Bullets others = AnalysisPage(kernel, false).facts();
  list.items.insert(list.items.end(), others.items.begin(), others.items.end());
  return list;
}

void add_glossary(const results::ByName<std::string>& terms, std::vector<ReportBlock>& blocks) {
  Bullets list;
  for (const auto& [term, summary] : terms) list.items.push_back({{term, Style::Code}, {": " + summary}});
  if (!list.items.empty()) blocks.emplace_back(std::move(list));
}

}  // namespace sassscope
