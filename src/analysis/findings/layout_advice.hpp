// The paddings and swizzles that remove a bank conflict, in words.
#pragma once

#include <string>
#include <string_view>

#include "analysis/cost/access_fixes.hpp"

namespace sassscope {

// The better fix comes first. Empty if there is none.
std::string layout_advice(const LayoutFixes& fixes, const Request& request);

// For a finding whose usual advice changes what only Triton's compiler controls. Empty for the others.
std::string_view triton_advice(std::string_view id);

}  // namespace sassscope
