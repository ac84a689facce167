// Findings about the form of loads and stores.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "analysis/findings/assumed_block.hpp"
#include "analysis/findings/narrow_accesses.hpp"
#include "analysis/findings/rules.hpp"
#include "base/text.hpp"
#include "model/gpus/amd_processors.hpp"

namespace sassscope {
namespace {

constexpr double kGenericAccessSlots = 1.5;
constexpr double kLeastCostOfGenericAccesses = 0.1;
constexpr std::uint32_t kBytesOfFloat4 = 16;
constexpr std::uint32_t kLongestRun = 16;  // Instructions from a load to the store of its result.
constexpr double kNarrowAccessSlots = 3;
constexpr double kUniformAccessSlots = 1;  // One cache line serves the whole warp.
// Every sector of a store goes on to L2, while L1 serves a load the sectors that its neighbor fetched.
constexpr double kSlotsForStoredSector = 1;
constexpr double kSlotsForLoadedSector = 0.25;

std::optional<Finding> find_generic_accesses(const RuleContext& context) {
  // Before gfx9 there is no other way to reach global memory through a pointer.
  if (const AmdProcessor* processor = AmdProcessor::of(context.kernel.target);
      processor != nullptr && processor->generation < 9)
    return {};
  Sites sites(context);
  for (const std::uint32_t i : context.program.survey().memory_instructions) {
    const Instruction& instruction = context.program.code[i];
    const bool moves = instruction.operation == Operation::Load || instruction.operation == Operation::Store;
    if (moves && instruction.space == MemorySpace::Generic) sites.add(i, kGenericAccessSlots);
  }
  std::optional<Finding> found = sites.finding();
  // It also keeps the compiler from reordering and merging accesses, which is most of its price in a plain kernel.
  if (found) {
    found->minor =
        found->cost < kLeastCostOfGenericAccesses || (!context.time().is_plain() && sites.is_lost_in_the_rest());
    const auto is_ordered = [&](std::uint32_t i) {
      return context.analysis.frequency.idioms[i] == Idiom::OrderedAccess;
    };
    if (std::ranges::all_of(found->sites, is_ordered))
      found->advice =
          "These accesses are volatile or atomic. If they are inline PTX, name their space, as in ld.global.";
  }
  return found;
}

// The wide access takes what one of its parts took.
double share_of_merging(const RuleContext& context, std::span<const NarrowRun> runs) {
  const KernelTime& time = context.time();
  Demand saved;
  for (const NarrowRun& run : runs) {
    const std::uint32_t first = run.accesses.front();
    Demand each = {.issue = 2, .cache = kSlotsForCacheCycle};  // With some of the arithmetic for its address.
    const std::span<const AccessPattern> patterns = context.analysis.patterns.at(first);
    if (!patterns.empty() && patterns.front().likely_waste() > 1) each.add(time.excess_of(patterns.front()));
    saved.add(each, static_cast<double>(run.accesses.size() - 1) * time.runs(context.program.cfg.block_of(first)));
  }
  return time.share_of(saved);
}

// Such a kernel likely stores vectors too. But nvcc may split a store through a cast pointer to one element.
bool loads_vectors(const RuleContext& context, std::uint32_t bytes) {
  constexpr std::uint32_t kWidestScalar = 8;
  return context.kernel.target.vendor == Vendor::Nvidia && bytes > kWidestScalar &&
         std::ranges::any_of(context.program.code, [bytes](const Instruction& each) {
           return each.operation == Operation::Load && each.space == MemorySpace::Global && each.access_bytes == bytes;
         });
}

std::optional<Finding> find_narrow(const RuleContext& context, Operation direction) {
  const double sector_slots = direction == Operation::Store ? kSlotsForStoredSector : kSlotsForLoadedSector;
  Sites sites(context);
  std::int64_t narrow = 0;
  std::int64_t interleaved = 0;
  std::uint32_t widest = 0;
  bool assumes_aligned_rows = false;
  bool assumes_parameters = false;
  std::vector<const NarrowRun*> spread;  // Those of the sites whose sectors are known.
  std::vector<std::uint32_t> involved;
  const std::vector<NarrowRun> runs = find_narrow_runs(context, direction);
  for (const NarrowRun& run : runs) {
    const std::int64_t before = sites.count();
    const auto saved = static_cast<double>(run.accesses.size() - 1);
    sites.add(std::ranges::min(run.accesses), run.uniform
                                                  ? saved * kUniformAccessSlots
                                                  : saved * kNarrowAccessSlots + sector_slots * run.wasted_sectors);
    if (sites.count() == before) continue;
    narrow += static_cast<std::int64_t>(run.accesses.size());
    if (run.interleaved) ++interleaved;
    assumes_aligned_rows = assumes_aligned_rows || run.assumes_aligned_rows;
    widest = std::max(widest, run.bytes);
    if (run.wasted_sectors != 0) {
      spread.push_back(&run);
      assumes_parameters = assumes_parameters || context.analysis.patterns.at(run.accesses.front()).front().status ==
                                                     AccessPattern::Status::ParameterDependent;
    }
    involved.insert(involved.end(), run.accesses.begin(), run.accesses.end());
  }
  const auto saved_sectors = [&spread](const AccessPatterns& patterns) -> std::optional<std::int64_t> {
    double sectors = 0;
    for (const NarrowRun* run : spread) {
      const AccessPattern& first = patterns.at(run->accesses.front()).front();
      if (!first.is_counted()) return std::nullopt;
      sectors += sectors_saved_by_merging(first, run->accesses.size());
    }
    return std::llround(sectors);
  };
  const std::int64_t wasted_sectors = saved_sectors(context.analysis.patterns).value_or(0);
  const bool may_alias = 2 * interleaved > sites.count();
  std::optional<Finding> found = sites.finding({{"accesses", narrow},
                                                {"widest_bytes", widest},
                                                {"wasted_sectors", wasted_sectors},
                                                {"may_alias", may_alias},
                                                {"assumes_aligned_rows", assumes_aligned_rows}});
  if (!found || context.analysis.only_types) return found;
  found->involved = std::move(involved);
  found->minor = (!context.time().is_bare() && share_of_merging(context, runs) < kNoticeableShare) ||
                 context.is_one_short_thread();
  if (assumes_parameters) found->figures.values.emplace_back("depends_on_parameters", 1);
  if (wasted_sectors != 0) note_assumed_block(context, *found, saved_sectors);
  const std::uint32_t first = found->sites.front();
  const std::uint32_t end = std::min(first + kLongestRun, static_cast<std::uint32_t>(context.program.code.size()));
  const auto repeats = [&](std::uint32_t index) { return is_stored_again(context.program, index); };
  if (may_alias && direction == Operation::Load && std::ranges::any_of(std::views::iota(first, end), repeats)) {
    found->advice =
        "The code stores to one address again and again. Keep that result in a variable, and store it once. Then, if "
        "the data is aligned, load it through a vector type.";
  } else if (may_alias) {
    found->advice = fmt::format(
        "If the data is aligned, {} through a vector type of {} bytes. __restrict__ alone does not prove the "
        "alignment.",
        direction == Operation::Load ? "load these elements before the stores,"
                                     : "collect these elements and store them at once,",
        widest);
  } else if (direction == Operation::Store && loads_vectors(context, widest)) {
    found->advice = fmt::format(
        "The kernel already loads {} bytes at once. If its source stores vectors here too, the compiler may have split "
        "them. "
        "Index a pointer to the vector type, as in ((float4*)out)[i / 4], instead of casting out + i.",
        widest);
  } else if (widest < kBytesOfFloat4) {
    // A larger alignment would pad the struct.
    found->advice = fmt::format(
        "If the data is aligned, {} it through a vector type of {} bytes, or copy it as a whole struct with "
        "__align__({}).",
        direction == Operation::Store ? "store" : "load", widest, widest);
  }
  return found;
}

std::string narrow_evidence(const Figures& f, std::string_view noun, std::string_view opposites) {
  std::string text =
      fmt::format("With aligned data, {} of neighboring bytes could be merged into {} of up to {} bytes{}.",
                  counted(f["accesses"], noun), with_commas(f["sites"]), f["widest_bytes"],
                  f.where(fmt::format("these {}", f["sites"])));
  if (f["wasted_sectors"] != 0) {
    const std::string saving = fmt::format("that would save a warp about {} if it ran each of them once{}.",
                                           counted(f["wasted_sectors"], "sector"),
                                           f.has("depends_on_parameters") ? " and the parameters were large" : "");
    text += " " + with_assumed_block(f, saving) + other_blocks_sentence(f, "It would save about");
  }
  if (f["assumes_aligned_rows"] != 0) text += " Every row must then start at a multiple of the wide access's size.";
  if (f["may_alias"] != 0)
    text += fmt::format(" If the {} that lie between them may alias, the compiler cannot merge them.", opposites);
  return text;
}

constexpr auto kAccessFindings = std::to_array<FindingType>({
    {.id = "narrow-loads",
     .title = "Neighboring narrow loads",
     .advice = "If the data is aligned, load it through a vector type such as float4, or copy it as a whole struct "
               "with __align__(16).",
     .rule = [](const RuleContext& context) { return find_narrow(context, Operation::Load); },
     .evidence = [](const Figures& f) { return narrow_evidence(f, "load", "stores"); }},
    {.id = "narrow-stores",
     .title = "Neighboring narrow stores",
     .advice = "If the data is aligned, store it through a vector type such as float4, or copy it as a whole struct "
               "with __align__(16).",
     .rule = [](const RuleContext& context) { return find_narrow(context, Operation::Store); },
     .evidence = [](const Figures& f) { return narrow_evidence(f, "store", "loads"); }},
    {.id = "generic-access",
     .title = "Loads or stores through generic pointers",
     .advice = "Keep shared and global pointers on separate paths, or state the memory space with "
               "__builtin_assume(__isGlobal(p)).",
     .amd_advice =
         "Keep LDS and global pointers on separate paths, and pass pointers as kernel arguments, not inside memory.",
     .rule = find_generic_accesses,
     .evidence =
         [](const Figures& f) {
           return fmt::format("{} whose memory space is found only at run time{}.",
                              counted(f["sites"], "access", "accesses"), f.where());
         }},
});

}  // namespace

std::span<const FindingType> access_findings() { return kAccessFindings; }

}  // namespace sassscope
