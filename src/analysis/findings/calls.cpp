// Findings about calls. Each price is about the number of instructions that a fix saves.
#include <algorithm>

#include "analysis/findings/rules.hpp"

namespace sassscope {
namespace {

constexpr double kCallSlots = 12;
constexpr double kCheckSlots = 5;  // The branch around a printf or a failed assertion, and what it holds up.
constexpr double kLeastCostOfPrintf = 0.02;
constexpr double kLeastCostOfCall = 0.05;
constexpr double kLeastCostOfAssert = 0.1;

// However cheap, it is found, since a rule of `check` may forbid it.
std::optional<Finding> find_calls_of(const RuleContext& context, Helper::Kind kind, double slots, double floor) {
  return Sites(context).add_calls(kind, slots).finding({}, floor);
}

std::optional<Finding> find_user_calls(const RuleContext& context) {
  std::optional<Finding> found = find_calls_of(context, Helper::Kind::User, kCallSlots, 0.01);
  if (found) found->minor = found->cost < kLeastCostOfCall || context.is_one_short_thread();
  return found;
}

// The last words before a trap are no leftover.
std::optional<Finding> find_printfs(const RuleContext& context) {
  std::optional<Finding> found =
      find_calls_of(context, Helper::Kind::Printf, kCallSlots + kCheckSlots, kLeastCostOfPrintf);
  const Cfg& cfg = context.program.cfg;
  const auto precedes_failure = [&](std::uint32_t index) {
    const auto next = cfg.successors(cfg.block_of(index));
    return next.size() == 1 && context.analysis.frequency.rare[next.front()];
  };
  if (found && std::ranges::all_of(found->sites, precedes_failure)) {
    found->minor = true;
    found->cost = kLeastCostOfPrintf;
    found->advice = "It prints only before a failure. Removing it saves at most its registers and its test.";
  }
  return found;
}

// A check that runs once for each thread is worth what it costs.
std::optional<Finding> find_asserts(const RuleContext& context) {
  Sites sites(context);
  std::optional<Finding> found = sites.add_calls(Helper::Kind::Assert, kCheckSlots).finding({}, 0.01);
  if (!found || context.analysis.only_types) return found;
  found->minor =
      found->cost < kLeastCostOfAssert || found->figures["sites_in_loops"] == 0 || sites.is_lost_in_the_rest();
  if (found->figures["sites_in_loops"] != 0)
    found->advice = std::string(context.type->advice) + " If you can, check once, before the loop.";
  return found;
}

constexpr auto kCallFindings = std::to_array<FindingType>({
    {.id = "call-not-inlined",
     .title = "A call that was not inlined",
     .advice = "If the function is yours and is not recursive, use __forceinline__ with a visible definition, a "
               "template instead of a function pointer, or -dlto.",
     .amd_advice = "If the function is yours and is not recursive, use __forceinline__ with a visible definition, or a "
                   "template instead of a function pointer.",
     .rule = find_user_calls,
     .evidence = [](const Figures& f) { return f.sites("call") + ". Instructions are not scheduled across a call."; }},
    {.id = "printf",
     .title = "printf in device code",
     .advice = "Remove it unless you need its output. Even a call that never runs can cost registers and a branch.",
     .rule = find_printfs,
     .evidence = [](const Figures& f) { return f.sites("call") + "."; }},
    {.id = "assert",
     .title = "assert in device code",
     .advice = "Build with -DNDEBUG. That removes a standard assert, but not a macro that calls __assert_fail itself.",
     .rule = find_asserts,
     .evidence = [](const Figures& f) { return f.sites("check") + "."; }},
});

}  // namespace

std::span<const FindingType> call_findings() { return kCallFindings; }

}  // namespace sassscope
