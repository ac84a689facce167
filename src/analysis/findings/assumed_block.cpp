#include "analysis/findings/assumed_block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "analysis/resources/dynamic_shared.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

struct OtherBlockFigures {
  std::string_view x;
  std::string_view y;
  std::string_view count;
};
constexpr std::array<OtherBlockFigures, 2> kOtherBlockFigures = {
    {{"second_block_x", "second_block_y", "second_block_count"},
     {"third_block_x", "third_block_y", "third_block_count"}}};

// A warp that reaches over more shared memory than the kernel has, has more lanes than its blocks do.
bool outgrows_shared_memory(const RuleContext& context, const AccessPatterns& patterns) {
  const std::uint32_t declared = context.kernel.resources.shared_bytes.value_or(0);
  const auto reaches_beyond = [&](const AccessPattern& each) {
    return each.is_shared() && each.has_addresses() && each.highest - each.lowest >= declared;
  };
  if (declared == 0 || !std::ranges::any_of(patterns.accesses, reaches_beyond)) return false;
  const std::optional<Occupancy>& occupancy = context.analysis.occupancy;
  return occupancy && !occupancy->remarks.dynamic_shared_given &&
         !lacks_dynamic_shared_size(context.program, context.kernel, *occupancy);
}

std::vector<const AccessPatterns*> patterns_of_other_blocks(const RuleContext& context) {
  const AccessPatterns& now = context.analysis.patterns;
  PatternFinder& finder = context.analysis.other_patterns;
  std::vector<const AccessPatterns*> others;
  if (now.uses_rows) {
    for (const std::uint32_t width : {32U, 16U, 8U}) {
      if (width != now.block[0] && !now.width_is_in_code) others.push_back(&finder.kept({.row = width}));
    }
    return others;
  }
  const std::uint32_t most = context.analysis.launch.threads.value_or(1024);
  for (const std::uint32_t threads : {outgrows_shared_memory(context, now) ? 16U : 64U, 1024U}) {
    if (threads != now.block[0] && threads <= most) others.push_back(&finder.kept({.threads = threads}));
  }
  return others;
}

std::string block_words(std::int64_t x, std::int64_t y) {
  return y == 1 ? counted(x, "thread") : fmt::format("{}x{}", x, y);
}

}  // namespace

const AccessPatterns* patterns_of_smaller_block(const RuleContext& context) {
  const AccessPatterns& now = context.analysis.patterns;
  if (!now.block_assumed || context.analysis.frequency.measured || !outgrows_shared_memory(context, now))
    return nullptr;
  const std::vector<const AccessPatterns*> others = patterns_of_other_blocks(context);
  const auto fitting =
      std::ranges::find_if(others, [&](const auto* each) { return !outgrows_shared_memory(context, *each); });
  return fitting == others.end() ? nullptr : *fitting;
}

void note_assumed_block(const RuleContext& context, Finding& finding, const NumberByPatterns& number) {
  const AccessPatterns& now = context.analysis.patterns;
  if (!now.block_assumed) return;
  auto& figures = finding.figures.values;
  std::size_t differing = 0;
  if (!finding.minor) {
    for (const AccessPatterns* other : patterns_of_other_blocks(context)) {
      if (outgrows_shared_memory(context, *other) && !outgrows_shared_memory(context, now)) continue;
      const std::optional<std::int64_t> there = number(*other);
      if (!there || there == number(now) || differing == kOtherBlockFigures.size()) continue;
      const OtherBlockFigures& names = kOtherBlockFigures.at(differing++);
      figures.insert(figures.end(), {{names.x, other->block[0]}, {names.y, other->block[1]}, {names.count, *there}});
    }
    if (differing == 0 && !now.uses_rows && now.block[0] >= kLanes) return;
  }
  figures.insert(figures.end(), {{"assumed_block_x", now.block[0]}, {"assumed_block_y", now.block[1]}});
}

std::string with_assumed_block(const Figures& f, std::string rest) {
  if (f.has("assumed_block_x"))
    return fmt::format("With an assumed block of {}, {}", block_words(f["assumed_block_x"], f["assumed_block_y"]),
                       rest);
  rest.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(rest.front())));
  return rest;
}

std::string other_blocks_sentence(const Figures& f, std::string_view start) {
  const std::string_view remedy =
      f.has("assumed_block_x")
          ? " These numbers hold only for an assumed block: give the real one with --block-size X,Y."
          : "";
  if (!differs_by_block(f)) return std::string(remedy);
  const auto& [second, third] = kOtherBlockFigures;
  std::string text = fmt::format(" {} {} with a block of {}", start, with_commas(f[second.count]),
                                 block_words(f[second.x], f[second.y]));
  if (f.has(third.count))
    text += fmt::format(", and {} with {}", with_commas(f[third.count]), block_words(f[third.x], f[third.y]));
  return text.append(".").append(remedy);
}

bool differs_by_block(const Figures& f) { return f.has(kOtherBlockFigures.front().count); }

}  // namespace sassscope
