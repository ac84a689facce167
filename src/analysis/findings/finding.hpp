// Something in a kernel that likely costs time, with the evidence and what to try.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sassscope {

// A finding's evidence. The names are constants, and scripts see them.
struct Figures {
  // Throws `Error` for a name that the rule did not give.
  [[nodiscard]] std::int64_t operator[](std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;

  // For a finding that `Sites` made: " in a loop", ", 3 of them in loops", or nothing. `whole` names its sites.
  [[nodiscard]] std::string where(std::string_view whole = "them") const;
  // The same after their number: "4 calls in a loop".
  [[nodiscard]] std::string sites(std::string_view noun, std::string_view plural = {}) const;

  std::vector<std::pair<std::string_view, std::int64_t>> values;
};

struct Finding;
struct RuleContext;

// All that there is to one kind of finding. Each family's file has a table of these.
struct FindingType {
  std::string_view id;  // Stable: scripts and rules name it.
  std::string_view title;
  std::string_view advice;
  std::string_view amd_advice;  // Where `advice` names what only NVIDIA's compiler has.
  std::optional<Finding> (*rule)(const RuleContext& context) = nullptr;
  std::string (*evidence)(const Figures& figures) = nullptr;
};

inline constexpr std::string_view kStubFinding = "stub-kernel";

// Of all families. A finding's `type` points into it, so types compare by their order here.
std::span<const FindingType> finding_types();
// Throws `Error`, naming the ids, if there is none like it.
const FindingType& finding_type_named(std::string_view id);

struct Finding {
  double cost = 0;  // The share of the kernel's time that a fix might save, from 0 to 1. Use it only for ranking.
  Figures figures;
  std::string advice;                 // A rule leaves it empty where its type's advice fits.
  std::vector<std::uint32_t> sites;   // Instruction indices, the most expensive first. Empty if it is the whole kernel.
  const FindingType* type = nullptr;  // A rule need not set it.
  bool first_site_is_fixed = false;   // The figures are those of that site.
  // True, but not worth acting on. It is given only to those who ask for its id, as the rules of `check` do.
  bool minor = false;
  bool atypical = false;  // For `keeps_minor`: it would be minor only if few of its template's instances had it.
  std::vector<std::uint32_t> involved;  // The instructions that a fix replaces, where those are more than its sites.
  std::optional<double> saves_ns;       // By the launch's prediction. `cost` is then its share of the time.

  [[nodiscard]] std::string evidence() const { return type->evidence(figures); }
  // "high", "medium" or "low".
  [[nodiscard]] std::string_view severity() const;
};

}  // namespace sassscope
