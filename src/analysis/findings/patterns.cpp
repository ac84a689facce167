// Findings about what the lanes of a warp do together: the sectors and banks that they touch.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/cost/request_cost.hpp"
#include "analysis/findings/access_advice.hpp"
#include "analysis/findings/assumed_block.hpp"
#include "analysis/findings/pattern_worth.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

// A kernel that wastes that much in all has the finding, however little its accesses weigh beside its arithmetic.
constexpr double kCostOfWastefulKernel = 0.02;
// Of the price, where the cache serves the rest of the sectors to neighboring accesses, or a stride may well be 1.
constexpr double kShareOfDoubtfulWaste = 0.25;

bool has_parameter_stride(const AccessPattern& access) { return access.stride && access.stride->parameter; }

bool is_wasteful(const AccessPattern& access) { return access.likely_waste() >= kLeastWaste; }

std::vector<const AccessPattern*> wasteful_accesses(const RuleContext& context, MemorySpace space) {
  std::vector<const AccessPattern*> found;
  for (const AccessPattern& access : context.analysis.patterns.accesses) {
    if (access.request.space == space && is_wasteful(access)) found.push_back(&access);
  }
  return found;
}

AccessTotals totals_of(const RuleContext& context, const AccessPatterns& patterns, MemorySpace space) {
  return patterns.totals(space, context.program.cfg, context.analysis.frequency);
}

void note_block_of(const RuleContext& context, const AccessPattern& worst, Finding& found) {
  if (worst.measured) return;
  const auto at = static_cast<std::size_t>(&worst - context.analysis.patterns.accesses.data());
  note_assumed_block(context, found, [at](const AccessPatterns& patterns) {
    const AccessPattern& there = patterns.accesses[at];
    return there.is_counted() ? std::optional(stated_cost(there).count) : std::nullopt;
  });
}

// A finding that takes parameters as large counts every access that is then wasteful, as the listing shows them. Those
// whose stride is not known to be a row's length add nothing to its cost.
void add_unpriced_sites(const RuleContext& context, Sites& sites, Finding& found) {
  for (const AccessPattern& access : context.analysis.patterns.accesses) {
    if (access.request.space == MemorySpace::Global && access.status == AccessPattern::Status::ParameterDependent &&
        !access.at_most && !is_wasteful(access) && access.count >= kLeastWaste * access.ideal)
      sites.add(access.index, 0);
  }
  if (std::optional<Finding> all = sites.finding({}, found.cost)) {
    found.sites = std::move(all->sites);
    found.figures = std::move(all->figures);
  }
}

// The most expensive site is the one that wastes most in all its runs, and another may have a worse single request.
std::int64_t highest_count(std::span<const AccessPattern* const> wasteful, std::vector<std::uint32_t> sites) {
  std::ranges::sort(sites);
  std::int64_t highest = 0;
  for (const AccessPattern* access : wasteful) {
    if (!std::ranges::binary_search(sites, access->index)) continue;
    const StatedCost cost = stated_cost(*access);
    if (cost.of != StatedCost::Of::Mean) highest = std::max(highest, cost.count);
  }
  return highest;
}

// The figures are those of the most expensive site, which is also returned.
const AccessPattern* describe_waste(const RuleContext& context, Sites& sites,
                                    std::span<const AccessPattern* const> wasteful, std::optional<Finding>& found) {
  if (sites.empty()) return nullptr;
  const AccessPatterns& patterns = context.analysis.patterns;
  const bool shared = wasteful.front()->is_shared();
  const AccessTotals totals = totals_of(context, patterns, wasteful.front()->request.space);
  found = sites.finding({}, totals.ratio() >= kLeastWaste ? kCostOfWastefulKernel : 0);
  if (!found || context.analysis.only_types) return nullptr;
  found->first_site_is_fixed = true;
  const AccessPattern& worst = most_wasteful(context, wasteful, found->sites);
  if (worst.status == AccessPattern::Status::ParameterDependent && !worst.measured)
    add_unpriced_sites(context, sites, *found);
  const auto site = std::ranges::find(found->sites, worst.index);
  std::rotate(found->sites.begin(), site, site + 1);
  auto& figures = found->figures.values;
  const StatedCost cost = stated_cost(worst);
  figures.emplace_back(shared ? "wavefronts" : "sectors", cost.count);
  figures.emplace_back(shared ? "ideal_wavefronts" : "ideal_sectors", cost.ideal);
  if (cost.of != StatedCost::Of::Every) {
    figures.emplace_back("worst_request", cost.of == StatedCost::Of::Worst);
    figures.emplace_back("mean_hundredths", std::llrint(100 * worst.count));
    figures.emplace_back("mean_ideal_hundredths", std::llrint(100 * worst.ideal));
  }
  if (cost.of == StatedCost::Of::Worst) {
    const std::int64_t highest = highest_count(wasteful, found->sites);
    if (highest > cost.count) figures.emplace_back("highest_count", highest);
  }
  if (cost.of != StatedCost::Of::Mean && !patterns.wave_size)
    figures.emplace_back("active_lanes", std::popcount(worst.lanes));
  figures.emplace_back("bytes", worst.request.bytes);
  if (patterns.wave_size) figures.emplace_back("wave_size", *patterns.wave_size);
  if (worst.stride && !is_bypassing_copy(worst)) figures.emplace_back("stride_bytes", worst.stride->bytes);
  if (worst.stride && patterns.block[0] > 1 && patterns.block[0] < kLanes && patterns.block[1] > 1)
    figures.emplace_back("row_lanes", patterns.block[0]);
  if (has_parameter_stride(worst)) {
    const ParameterWord word = *worst.stride->parameter;  // NOLINT(bugprone-unchecked-optional-access)
    figures.emplace_back("stride_parameter", word.number);
    if (word.member_offset) figures.emplace_back("stride_member_offset", *word.member_offset);
  }
  if (worst.measured) {
    figures.emplace_back("measured", 1);
    if (worst.status == AccessPattern::Status::DataDependent) figures.emplace_back("depends_on_data", 1);
    return &worst;
  }
  if (worst.status != AccessPattern::Status::Resolved) figures.emplace_back("depends_on_parameters", 1);
  if (worst.at_least) figures.emplace_back("at_least", 1);
  return &worst;
}

std::optional<Finding> find_uncoalesced(const RuleContext& context) {
  const std::vector<const AccessPattern*> wasteful = wasteful_accesses(context, MemorySpace::Global);
  Sites sites(context);
  for (const AccessPattern* access : wasteful) {
    const bool doubtful =
        access->waste() == 1 || (access->request.kind == RequestKind::Load && context.time().shares_sectors(*access));
    sites.add(access->index, kSlotsForSector * access->excess() * (doubtful ? kShareOfDoubtfulWaste : 1));
  }
  std::optional<Finding> found;
  const AccessPattern* worst = describe_waste(context, sites, wasteful, found);
  if (worst == nullptr || !found) return found;
  found->minor = !is_worth_coalescing(context, wasteful, *worst, found->cost);
  if (!context.is_wanted(*found)) return {};
  note_block_of(context, *worst, *found);
  advise_on_sectors(context, *worst, *found);
  return found;
}

std::optional<Finding> find_conflicts_of_block(const RuleContext& context) {
  const std::vector<const AccessPattern*> wasteful = wasteful_accesses(context, MemorySpace::Shared);
  Sites sites(context);
  for (const AccessPattern* access : wasteful) sites.add(access->index, kSlotsForWavefront * access->excess());
  std::optional<Finding> found;
  const AccessPattern* worst = describe_waste(context, sites, wasteful, found);
  if (worst == nullptr || !found) return found;
  found->minor = !is_worth_rearranging(context, wasteful, *worst, found->cost);
  if (!context.is_wanted(*found)) return {};
  note_block_of(context, *worst, *found);
  advise_on_banks(context, *worst, *found);
  return found;
}

// No launch has the counts of a block that the code rules out.
std::optional<Finding> find_bank_conflicts(const RuleContext& context) {
  std::optional<Finding> found = find_conflicts_of_block(context);
  const AccessPatterns* smaller =
      found && !found->minor && !context.analysis.only_types ? patterns_of_smaller_block(context) : nullptr;
  if (smaller == nullptr) return found;
  const RuleInputs inputs = context.analysis.with(*smaller);
  return find_conflicts_of_block({context.program, context.kernel, inputs, context.earlier, context.type});
}

std::string stride_sentence(const Figures& f) {
  if (f.has("depends_on_data")) return " Its addresses come from loaded data.";
  const bool assumes = f.has("depends_on_parameters");
  if (!f.has("stride_bytes"))
    return assumes ? " The distance between lanes depends on parameters, which are assumed to be large." : "";
  const std::string_view subject = f.has("worst_request") ? "In the worst request, lanes" : "Lanes";
  const std::string lanes =
      f.has("row_lanes") ? fmt::format("{} in a row of {}", subject, f["row_lanes"]) : std::string(subject);
  const std::int64_t bytes = std::abs(f["stride_bytes"]);
  if (!f.has("stride_parameter"))
    return fmt::format(" {} are {} apart{}.", lanes, counted(bytes, "byte"),
                       assumes ? ", if the parameters are large" : "");
  ParameterWord word{static_cast<std::uint32_t>(f["stride_parameter"])};
  if (f.has("stride_member_offset")) word.member_offset = f["stride_member_offset"];
  return fmt::format(" {} are {} × n bytes apart, where n is parameter {}{}.", lanes, bytes, word.text(),
                     assumes ? fmt::format("; the count holds from n = {}", (kSectorBytes + bytes - 1) / bytes) : "");
}

std::string requester_words(const Figures& f) {
  if (f.has("wave_size")) return fmt::format("a wave of {}", f["wave_size"]);
  if (!f.has("active_lanes")) return "a warp";
  return f["active_lanes"] == kLanes ? "a full warp" : "a warp with " + counted(f["active_lanes"], "active lane");
}

std::string waste_evidence(const Figures& f, std::string_view kind, std::string_view unit, std::int64_t count,
                           std::int64_t ideal) {
  const auto mean = [&f](std::string_view name) { return static_cast<double>(f[name]) / 100; };
  const bool is_worst = f.has("worst_request") && f["worst_request"] != 0;
  const bool is_mean = f.has("worst_request") && !is_worst;
  std::string_view verb = f.has("depends_on_parameters") ? "can take" : "takes";
  if (f.has("measured")) verb = "was measured at";
  const std::string_view subject = f["sites"] == 1 ? "it" : "the first one shown";
  const std::string_view bound = f.has("at_least") ? "at least " : "";
  const std::string cost =
      is_mean ? fmt::format("{}a mean of {:.3g} {}s for {}, where {:.3g}", bound, mean("mean_hundredths"), unit,
                            requester_words(f), mean("mean_ideal_hundredths"))
              : fmt::format("{}{} for {}{}, where {}", bound, counted(count, unit), requester_words(f),
                            is_worst ? " in the worst request that was analyzed" : "", ideal);
  std::string text = fmt::format("{}. {}", f.sites(fmt::format("{} access", kind), fmt::format("{} accesses", kind)),
                                 with_assumed_block(f, fmt::format("{} {} {} would suffice.", subject, verb, cost)));
  text += stride_sentence(f);
  if (is_worst) text += fmt::format(" The mean of the requests that were analyzed is {:.3g}.", mean("mean_hundredths"));
  std::string_view owner = is_worst ? "Its worst request" : "It";
  if (f.has("highest_count")) {
    text += fmt::format(" The worst request of any of these accesses {} {}.", verb, f["highest_count"]);
    owner = "That of the first one shown";
  }
  text += other_blocks_sentence(f, fmt::format("{} {}{}", owner, verb, is_mean ? " about" : ""));
  return f.has("wave_size") ? text + " The counts were not checked on AMD hardware." : text;
}

constexpr auto kPatternFindings = std::to_array<FindingType>({
    {.id = "uncoalesced-access",
     .title = "Uncoalesced global accesses",
     .advice = "Let neighboring lanes use neighboring addresses. If they must go down a column, move a tile by rows "
               "through shared memory.",
     .rule = find_uncoalesced,
     .evidence =
         [](const Figures& f) {
           return waste_evidence(f, "wasteful global", "sector", f["sectors"], f["ideal_sectors"]);
         }},
    {.id = "bank-conflict",
     .title = "Bank conflicts in shared memory",
     .advice =
         "Let neighboring lanes use neighboring words, by padding the rows, swizzling them or changing the layout.",
     .rule = find_bank_conflicts,
     .evidence =
         [](const Figures& f) {
           return waste_evidence(f, "conflicting shared", "wavefront", f["wavefronts"], f["ideal_wavefronts"]);
         }},
});

}  // namespace

std::span<const FindingType> pattern_findings() { return kPatternFindings; }

}  // namespace sassscope
