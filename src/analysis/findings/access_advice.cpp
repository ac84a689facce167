#include "analysis/findings/access_advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <vector>

#include "analysis/cost/access_fixes.hpp"
#include "analysis/findings/assumed_block.hpp"
#include "analysis/findings/narrow_accesses.hpp"
#include "analysis/findings/pattern_worth.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

constexpr double kMostPriceLeft = 0.7;  // Of the whole kernel's, after a fix that changes all its accesses.

using Accesses = std::vector<const AccessPattern*>;

struct Advice {
  std::string text;                                 // Empty where the type's general advice fits.
  std::function<bool(const AccessPattern&)> helps;  // Without it, those that are spread like the first.
};

double runs_of(const RuleContext& context, const AccessPattern& access) {
  return context.analysis.frequency.runs[context.program.cfg.block_of(access.index)];
}

bool has_neighboring_lanes(const AccessPattern& access) {
  return access.stride && !access.stride->parameter && std::abs(access.stride->bytes) == access.request.bytes;
}

std::string stated_words(const StatedCost& cost, std::string_view unit) {
  constexpr std::array<std::string_view, 3> kEndings = {"", " in the worst request", " on average, rounded"};
  return counted(cost.count, unit).append(kEndings.at(static_cast<std::size_t>(cost.of)));
}

std::string padding_example(const Padding& padding, bool shows_rows, const Request& request) {
  const bool by_words = request.bytes == sizeof(float) && request.kind != RequestKind::Matrix;
  const std::uint32_t unit = by_words ? sizeof(float) : 1;  // Both sizes are multiples of a bank's word.
  const std::uint32_t row = padding.row_bytes / unit;
  const std::uint32_t extra = padding.bytes / unit;
  if (shows_rows)
    return fmt::format("If this array has rows of {} {}, make them {}.", row, by_words ? "floats" : "bytes",
                       row + extra);
  return fmt::format("That moves {} i of the whole array to i + i / {}{}.", by_words ? "word" : "byte", row,
                     extra == 1 ? "" : fmt::format(" * {}", extra));
}

// The better fix comes first. Empty if there is none.
std::string layout_advice(const LayoutFixes& fixes, const Request& request) {
  std::vector<std::string> sentences;
  const bool swizzle_first = fixes.swizzle && (!fixes.padding || fixes.padding_splits_copies);
  if (const auto& padding = fixes.padding) {
    sentences.push_back(
        fmt::format("{} {} bytes of padding after every {}, which gives {}. {}{}", swizzle_first ? "Or add" : "Add",
                    padding->bytes, with_commas(padding->row_bytes), counted(padding->wavefronts, "wavefront"),
                    padding_example(*padding, fixes.shows_rows, request),
                    fixes.padding_splits_copies
                        ? " But that padding makes the asynchronous copies into this array fetch some sectors twice."
                        : ""));
  }
  if (const auto& swizzle = fixes.swizzle) {
    sentences.insert(
        swizzle_first ? sentences.begin() : sentences.end(),
        fmt::format("{}wizzle {} of {} bytes: keep the {}-byte piece i at i ^ (row{} % {}), which gives {}.",
                    swizzle_first ? "S" : "Or s", fixes.shows_rows ? "the rows" : "it, taken as rows",
                    with_commas(swizzle->row_bytes), swizzle->piece_bytes,
                    swizzle->divisor == 1 ? "" : fmt::format(" / {}", swizzle->divisor), swizzle->modulus,
                    counted(swizzle->wavefronts, "wavefront")));
  }
  if (const auto& padding = fixes.narrow_padding) {
    sentences.push_back(
        fmt::format("Padding by {} bytes gives {}, but makes the compiler split the array's wider accesses.",
                    padding->bytes, counted(padding->wavefronts, "wavefront")));
  }
  return join(sentences, " ");
}

const AccessPattern& when_exchanged(const RuleContext& context, const AccessPattern& access) {
  const auto at = static_cast<std::size_t>(&access - context.analysis.patterns.accesses.data());
  return context.analysis.other_patterns.kept({.exchanged = true}).accesses[at];
}

// The count of `worst` with threadIdx.x and threadIdx.y exchanged, if that helps the whole kernel.
std::optional<StatedCost> count_when_exchanged(const RuleContext& context, const AccessPattern& worst) {
  const AccessPatterns& now = context.analysis.patterns;
  if (!now.uses_rows || now.block[1] == 1 || !worst.has_addresses()) return std::nullopt;
  const AccessPatterns& then = context.analysis.other_patterns.kept({.exchanged = true});
  if (then.block != now.block) return std::nullopt;
  double price_now = 0;
  double price_then = 0;
  for (std::size_t at = 0; at < now.accesses.size(); ++at) {
    const AccessPattern& before = now.accesses[at];
    const AccessPattern& after = then.accesses[at];
    if (!before.has_addresses()) continue;
    if (!after.is_counted()) return std::nullopt;
    // Lanes that stored to different places still must. If they do not, the code was misread for want of a parameter.
    if (before.request.kind == RequestKind::Store && after.lanes == before.lanes && 2 * after.ideal <= before.ideal)
      return std::nullopt;
    const double slots = runs_of(context, before) * (before.is_shared() ? kSlotsForWavefront : kSlotsForSector);
    price_now += slots * before.request_share * before.count;
    price_then += slots * after.request_share * after.count;
  }
  const AccessPattern& fixed = when_exchanged(context, worst);
  if (fixed.count * kLeastWaste > worst.count || price_then > kMostPriceLeft * price_now) return std::nullopt;
  return stated_cost(fixed);
}

std::optional<Advice> exchange_advice(const RuleContext& context, const AccessPattern& worst,
                                      std::string_view block_remark) {
  const std::optional<StatedCost> cost = count_when_exchanged(context, worst);
  if (!cost) return std::nullopt;
  const std::string text =
      worst.is_shared()
          ? fmt::format("Swap threadIdx.x and threadIdx.y, which gives {}.", stated_words(*cost, "wavefront"))
          : fmt::format("Swap threadIdx.x and threadIdx.y, so that neighboring lanes go along a row. That gives {}.",
                        stated_words(*cost, "sector"));
  return Advice{text + std::string(block_remark),
                [&context](const AccessPattern& each) { return when_exchanged(context, each).count < each.count; }};
}

// A fix is counted for the one request whose addresses are kept.
std::string_view worst_request_remark(const AccessPattern& worst) {
  return worst.varies ? " That applies to its worst request. Its other requests differ and were not checked." : "";
}

// Unrolled copies of an access have the same distances between their lanes.
bool is_spread_alike(const AccessPattern& one, const AccessPattern& other) {
  if (!one.has_addresses() || !other.has_addresses()) return one.status == other.status;
  if (one.stride && other.stride) {
    return std::abs(one.stride->bytes) == std::abs(other.stride->bytes) &&
           one.stride->parameter.has_value() == other.stride->parameter.has_value();
  }
  const LaneMask both = one.lanes & other.lanes;
  if (std::popcount(both) < 2) return false;
  const auto gap = [&](int lane) { return one.addresses[lane] - other.addresses[lane]; };
  for (LaneMask rest = both; rest != 0; rest &= rest - 1) {
    if (gap(std::countr_zero(rest)) != gap(std::countr_zero(both))) return false;
  }
  return true;
}

// Whether accesses fill the 8 or 16 bytes from one lane to the next, but do not all run under one condition.
bool is_split_by_conditions(const RuleContext& context, const AccessPattern& worst, const Accesses& flagged) {
  const std::int64_t stride = worst.stride && !worst.stride->parameter ? worst.stride->bytes : 0;
  if (worst.request.kind != RequestKind::Load && worst.request.kind != RequestKind::Store) return false;
  if (stride != 8 && stride != 16) return false;
  const Program& program = context.program;
  const auto condition_of = [&](const AccessPattern& access) {
    return std::pair(program.cfg.block_of(access.index), program.values.guard(access.index));
  };
  std::uint32_t filled = 0;  // A bit for each byte.
  bool differ = false;
  for (const AccessPattern* each : flagged) {
    if (each->request.kind != worst.request.kind || each->lowest / stride != worst.lowest / stride ||
        each->request.bytes >= stride || !is_spread_alike(*each, worst) ||
        program.loop_at(each->index) != program.loop_at(worst.index))
      continue;
    filled |= ((1U << each->request.bytes) - 1) << (each->lowest % stride);
    differ = differ || (each->lowest != worst.lowest && condition_of(*each) != condition_of(worst));
  }
  return differ && filled == (1U << stride) - 1;
}

Advice coalescing_advice(const RuleContext& context, const AccessPattern& worst, const Accesses& flagged,
                         std::string_view block_remark) {
  if (worst.status == AccessPattern::Status::DataDependent) {
    if (worst.request.kind == RequestKind::Atomic)
      return {
          "If there are few addresses, accumulate in shared memory first, and then update each address once per "
          "block."};
    return {
        "Sort or bin the indices, so that neighboring lanes get neighboring addresses. Or give each index a wider "
        "element, or a whole warp."};
  }
  if (!worst.has_addresses()) return {};
  if (is_stored_again(context.program, worst.index)) {
    std::vector<std::uint32_t> sums;
    for (const AccessPattern* each : flagged) {
      if (is_stored_again(context.program, each->index)) sums.push_back(each->lowest);
    }
    std::ranges::sort(sums);
    return {"The code stores to this address again and again. Keep that result in a variable, and store it once.",
            [sums](const AccessPattern& each) { return std::ranges::binary_search(sums, each.lowest); }};
  }
  if (std::optional<Advice> advice = exchange_advice(context, worst, block_remark)) return *advice;
  if (worst.is_split_by_destination()) {
    return {
        "Its sources are coalesced, but a copy that bypasses L1 fetches a sector twice unless its halves go side by "
        "side into 32 aligned bytes of shared memory. Use a swizzle, or padding by 32 bytes.",
        &AccessPattern::is_split_by_destination};
  }
  if (worst.status != AccessPattern::Status::Resolved && !worst.is_pitch && !worst.measured) {
    return {
        "If that stride is above 1, keep the data with these elements side by side. Give its value with --arg to "
        "see the real count."};
  }
  if (has_neighboring_lanes(worst))
    return {
        "Neighboring lanes already use neighboring addresses, but in short or unaligned runs. Let each run fill "
        "whole sectors of 32 bytes."};
  const std::int64_t stride = std::abs(worst.stride.value_or(AccessPattern::Stride()).bytes);
  if (is_split_by_conditions(context, worst, flagged)) {
    return {fmt::format(
        "Each lane {0}s its {1} bytes in parts, under separate conditions. If those are bounds checks, check once for "
        "the whole vector, {0} it through an aligned vector type, and handle the tail separately.",
        worst.request.kind == RequestKind::Load ? "load" : "store", stride)};
  }
  const std::optional<std::uint32_t> sectors = sectors_when_packed(worst);
  // Where there are rows, lanes that lie apart go down a column.
  if (!sectors || context.analysis.patterns.uses_rows || stride > 256) return {};
  return {fmt::format(
      "{}Put these elements side by side: use a struct of arrays, or give neighboring lanes neighboring elements "
      "instead of one contiguous range each. With an aligned start, that gives {}.{}{}",
      worst.request.kind == RequestKind::Load && context.time().shares_sectors(worst)
          ? "Other loads use more of these sectors, so the cache may hide part of the cost. "
          : "",
      counted(*sectors, "sector"), worst_request_remark(worst), block_remark)};
}

Advice conflict_advice(const RuleContext& context, const AccessPattern& worst, std::string_view block_remark) {
  if (!worst.has_addresses()) {
    return {worst.status == AccessPattern::Status::DataDependent
                ? "If there is room, keep several copies of the table, interleaved so that each lane's has its own "
                  "banks."
                : "Let neighboring lanes use neighboring words, or pad or swizzle the array's rows."};
  }
  if (is_bypassing_copy(worst)) {
    return {
        "This copy bypasses L1, so its wavefronts also depend on the lines that it reads. Let 8 neighboring lanes "
        "copy one aligned line of 128 bytes to another, which a swizzle allows and padding by 16 bytes does not.",
        is_bypassing_copy};
  }
  if (worst.request.kind == RequestKind::Atomic && worst.lowest == worst.highest)
    return {"All lanes update one address. Reduce within the warp first, and let one lane update it."};
  const std::vector<AccessPattern>& all = context.analysis.patterns.accesses;
  std::vector<double> runs;
  runs.reserve(all.size());
  for (const AccessPattern& access : all) runs.push_back(runs_of(context, access));
  const LayoutFixes fixes = find_layout_fixes(worst, all, runs);
  if (std::string text = layout_advice(fixes, worst.request); !text.empty()) {
    if (fixes.swizzle && std::ranges::count(context.program.code, Operation::Matrix, &Instruction::operation) != 0)
      text += " If the wmma API reads this array, it cannot be swizzled.";
    return {text.append(worst_request_remark(worst)).append(block_remark),
            [helped = fixes.helped](const AccessPattern& each) {
              return std::ranges::any_of(helped, [&](const AccessPattern* one) { return is_spread_alike(*one, each); });
            }};
  }
  if (std::optional<Advice> advice = exchange_advice(context, worst, block_remark)) return *advice;
  if (!has_neighboring_lanes(worst)) return {};
  return {
      "Neighboring lanes already use neighboring words, but a warp spans several rows. Choose a row length with "
      "which those rows lie in different banks."};
}

std::string_view block_remark_for(const Finding& found) {
  return differs_by_block(found.figures) ? " That is for the assumed block." : "";
}

// In the order of its sites.
Accesses flagged_by(const RuleContext& context, const Finding& found, MemorySpace space) {
  Accesses flagged;
  for (const std::uint32_t index : found.sites) {
    for (const AccessPattern& access : context.analysis.patterns.at(index)) {
      if (access.request.space == space) flagged.push_back(&access);
    }
  }
  return flagged;
}

std::string with_its_reach(const RuleContext& context, const Advice& advice, const AccessPattern& worst,
                           Accesses flagged) {
  if (advice.text.empty()) return std::string(context.type->advice);
  const std::size_t all = flagged.size();
  std::erase_if(flagged, [&](const AccessPattern* each) {
    return each == &worst || (advice.helps ? advice.helps(*each) : is_spread_alike(*each, worst));
  });
  if (flagged.empty()) return advice.text;
  const AccessPattern& next = *flagged.front();
  const bool has_stride = next.stride && !next.stride->parameter && !is_bypassing_copy(next);
  const std::string example = fmt::format(
      "at {:#x}{}", context.program.code[next.index].address,
      has_stride ? fmt::format(", whose lanes are {} apart,", counted(std::abs(next.stride->bytes), "byte")) : ",");
  return fmt::format("{} This advice is for {} of the {} accesses. The {} {} may need a separate fix.", advice.text,
                     with_commas(all - flagged.size()), with_commas(all),
                     flagged.size() == 1 ? "other," : "others, such as the one", example);
}

}  // namespace

StatedCost stated_cost(const AccessPattern& access) {
  StatedCost stated{.count = std::llround(access.count), .ideal = std::llround(access.ideal)};
  // A copy's cost follows from both of its sides, and a pattern has the addresses of one.
  if (access.measured || access.request.kind == RequestKind::Copy) {
    if (access.measured || access.varies || access.count != static_cast<double>(stated.count))
      stated.of = StatedCost::Of::Mean;
    return stated;
  }
  const RequestCost worst = access.cost_with(std::identity());
  return access.varies || access.count != worst.count ? StatedCost{StatedCost::Of::Worst, worst.count, worst.ideal}
                                                      : stated;
}

bool is_bypassing_copy(const AccessPattern& access) {
  return access.is_shared() && access.request.form == RequestForm::Bypass;
}

bool is_folded_into(const RuleInputs& analysis, const Finding& uncoalesced, const Finding& narrow) {
  constexpr double kMostTimesAsCostly = 3;
  if (narrow.minor || uncoalesced.minor || !narrow.figures.has("widest_bytes") || narrow.involved.empty() ||
      narrow.cost > kMostTimesAsCostly * uncoalesced.cost)
    return false;
  // Whoever asks for it by its id gets it in full, and so does a prediction, which gives it a saving of its own.
  if (analysis.keeps_minor && analysis.keeps_minor(narrow)) return false;
  std::vector<std::uint32_t> sites = uncoalesced.sites;
  std::ranges::sort(sites);
  const auto is_flagged = [&sites](std::uint32_t index) { return std::ranges::binary_search(sites, index); };
  return is_flagged(narrow.sites.front()) &&
         2 * std::ranges::count_if(narrow.involved, is_flagged) >= std::ssize(narrow.involved);
}

void advise_on_sectors(const RuleContext& context, const AccessPattern& worst, Finding& found) {
  const Accesses flagged = flagged_by(context, found, MemorySpace::Global);
  // Where a lane's whole run fits in one wide access, that is the simpler fix.
  const auto fitting = std::ranges::find_if(context.earlier, [&](const Finding& narrow) {
    return !narrow.minor && narrow.figures.has("widest_bytes") &&
           std::ranges::count(narrow.involved, worst.index) != 0 && worst.stride && !worst.stride->parameter &&
           std::abs(worst.stride->bytes) <= narrow.figures["widest_bytes"];
  });
  const bool fits = fitting != context.earlier.end();
  if (fits) found.cost = std::min(found.cost, fitting->cost);
  std::string widening;
  std::vector<std::uint32_t> widened;
  for (const Finding& narrow : context.earlier) {
    const bool is_fitting = fits && &narrow == &*fitting;
    if (!is_fitting && !is_folded_into(context.analysis, found, narrow)) continue;
    widening += fmt::format(" For {}: {}", narrow.type->id, narrow.advice);
    widened.insert(widened.end(), narrow.involved.begin(), narrow.involved.end());
  }
  if (fits) {
    std::ranges::sort(widened);
    const auto is_widened = [&](const AccessPattern& each) { return std::ranges::binary_search(widened, each.index); };
    found.advice =
        with_its_reach(context, {"Each lane's bytes fit in one wide access." + widening, is_widened}, worst, flagged);
    return;
  }
  found.advice =
      with_its_reach(context, coalescing_advice(context, worst, flagged, block_remark_for(found)), worst, flagged);
  if (!widening.empty()) found.advice += " Wider accesses would remove part of the waste." + widening;
}

void advise_on_banks(const RuleContext& context, const AccessPattern& worst, Finding& found) {
  found.advice = with_its_reach(context, conflict_advice(context, worst, block_remark_for(found)), worst,
                                flagged_by(context, found, MemorySpace::Shared));
}

std::string_view triton_advice(std::string_view id) {
  if (id == "bank-conflict") {
    return "In Triton, the compiler lays out shared memory, often for a reduction or a change of layout. Try a smaller "
           "num_warps, or a block that is wider in the dimension that is not reduced.";
  }
  if (id == "serialized-wgmma") return "In Triton, try other num_stages, num_warps or block sizes.";
  if (id != "uncoalesced-access" && !id.starts_with("narrow-")) return {};
  return "In Triton, make the block long in the dimension that goes along memory. If it is, a mask may prevent wide "
         "accesses: if its bound n is a multiple of 8, write n // 8 * 8, or else mask only the last block.";
}

}  // namespace sassscope
