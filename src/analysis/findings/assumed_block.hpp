// A finding's numbers may depend on a block that was only assumed. It then names that block, and gives its main number
// for the other usual ones.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/findings/rules.hpp"

namespace sassscope {

// The finding's main number by those patterns, if they have one.
using NumberByPatterns = std::function<std::optional<std::int64_t>(const AccessPatterns&)>;

// Adds the figures. For a minor finding it only names the block, since each other one takes a walk.
void note_assumed_block(const RuleContext& context, Finding& finding, const NumberByPatterns& number);

// Starts a sentence with `rest`, which is in lower case: "With an assumed block of 32x8, it takes" or "It takes".
std::string with_assumed_block(const Figures& f, std::string rest);

// " It takes 16 with a block of 16x16, and 8 with 8x8.", where `start` is "It takes". That is left out if no other
// block differs. For any assumed block, a sentence follows that names the option for the real one.
std::string other_blocks_sentence(const Figures& f, std::string_view start);

[[nodiscard]] bool differs_by_block(const Figures& f);

// Where the kernel's shared memory is too small for the assumed block, the patterns of the first usual block that it is
// large enough for. Otherwise null.
const AccessPatterns* patterns_of_smaller_block(const RuleContext& context);

}  // namespace sassscope
