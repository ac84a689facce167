// What to try for a wasteful access, in words.
#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/findings/rules.hpp"

namespace sassscope {

inline constexpr double kSlotsForSector = 1;
inline constexpr double kSlotsForWavefront = 2;

// What a finding gives as the count of an access. An `AccessPattern` has the mean, which no single request may take.
struct StatedCost {
  enum class Of : std::uint8_t { Every, Worst, Mean };
  Of of = Of::Every;
  std::int64_t count = 0;
  std::int64_t ideal = 0;
};

StatedCost stated_cost(const AccessPattern& access);

// The lines that it reads decide its wavefronts too.
bool is_bypassing_copy(const AccessPattern& access);

// Both advise on `worst`, the finding's first site, and say so if that leaves out some of the others.
void advise_on_sectors(const RuleContext& context, const AccessPattern& worst, Finding& found);
void advise_on_banks(const RuleContext& context, const AccessPattern& worst, Finding& found);

// Whether `narrow` is a finding about narrow accesses that `uncoalesced` reports too, and so has the advice of.
bool is_folded_into(const RuleInputs& analysis, const Finding& uncoalesced, const Finding& narrow);

// For a finding whose usual advice changes what only Triton's compiler controls. Empty for the others.
std::string_view triton_advice(std::string_view id);

}  // namespace sassscope
