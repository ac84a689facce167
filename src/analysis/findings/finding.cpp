#include "analysis/findings/finding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sassscope {

std::int64_t Figures::operator[](std::string_view name) const {
  for (const auto& [known, value] : values) {
    if (known == name) return value;
  }
  throw Error(fmt::format("the finding has no figure '{}'", name));
}

bool Figures::has(std::string_view name) const {
  return std::ranges::any_of(values, [name](const auto& each) { return each.first == name; });
}

std::string Figures::where(std::string_view whole) const {
  // Only a recording shows which loop is hot. A launch may never enter the one that looks it.
  const std::int64_t hot = has("hot_loop_measured") ? (*this)["sites_in_hot_loop"] : 0;
  const std::int64_t some = hot != 0 ? hot : (*this)["sites_in_loops"];
  const std::string_view loops = (*this)["loops"] == 1 ? "a loop" : "loops";
  const std::string_view place = hot != 0 ? "the hot loop" : loops;
  if (some == 0) return {};
  const std::string_view copies = (*this)["sites_in_loops"] > 1 ? " (counting any unrolled copies)" : "";
  return some == (*this)["sites"] ? fmt::format(" in {}{}", place, copies)
                                  : fmt::format(", {} of {} in {}{}", with_commas(some), whole, place, copies);
}

std::string Figures::sites(std::string_view noun, std::string_view plural) const {
  return counted((*this)["sites"], noun, plural) + where();
}

const FindingType& finding_type_named(std::string_view id) {
  std::vector<std::string> ids;
  for (const FindingType& type : finding_types()) {
    if (type.id == id) return type;
    ids.emplace_back(type.id);
  }
  throw Error(fmt::format("there is no finding '{}'; the ids are {}", id, join(ids, ", ")));
}

std::string_view Finding::severity() const {
  if (cost >= 0.25) return "high";
  return cost >= 0.1 ? "medium" : "low";
}

}  // namespace sassscope
