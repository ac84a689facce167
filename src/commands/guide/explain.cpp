#include "commands/guide/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "analysis/findings/finding.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text/letters.hpp"
#include "guide/instructions.hpp"
#include "guide/names.hpp"
#include "guide/volumes/key_terms.hpp"
#include "recording/shared_metrics.hpp"

namespace sassscope {
namespace {

using guide::Basis;
using guide::Entries;
using guide::Entry;
using guide::Explanation;

constexpr std::size_t kLongestTerm = 4096;

std::optional<Explanation> explain_finding(std::string_view term) {
  for (const FindingType& type : finding_types()) {
    if (!guide::same_name(type.id, term) && !guide::same_name(type.title, term)) continue;
    const auto found = Entries::built_in().find(Entry::Kind::Finding, type.id);
    if (!found) break;
    Explanation explanation = Explanation::of(*found->entry, "finding", std::string(type.id));
    explanation.summary = fmt::format("{}. {}", type.title, explanation.summary);
    explanation.add_note({"Try", std::string(type.advice), Basis::Defined});
    return explanation;
  }
  return std::nullopt;
}

// By its id, its title, or a tool's name for it, which may lack the ".avg.pct..." that says how it is summed.
bool names_counter(const recording::SharedMetric& metric, std::string_view term) {
  const auto is_source = [term](const recording::MetricSource& source) {
    const std::string_view name = source.name;
    return source.formula == nullptr &&
           (guide::same_name(name, term) || guide::same_name(name.substr(0, name.find('.')), term));
  };
  const bool is_stall = metric.id.starts_with("stall_");
  return guide::same_name(metric.id, term) || guide::same_name(metric.title, term) ||
         (is_stall && contains(metric.id.substr(6), "_") && guide::same_name(metric.id.substr(6), term)) ||
         std::ranges::any_of(metric.sources, is_source);
}

std::optional<Explanation> explain_counter(const recording::SharedMetric& metric) {
  const auto found = Entries::built_in().find(Entry::Kind::Counter, metric.id);
  if (!found) return std::nullopt;
  Explanation explanation = Explanation::of(*found->entry, "counter", metric.id);
  explanation.add_note({"Unit", std::string(metric.unit), Basis::Defined});
  explanation.add_note({"Note", std::string(metric.note), Basis::Inferred});
  std::vector<std::string> vendors;
  for (const recording::MetricSource& source : metric.sources) {
    const std::string vendor = source.vendor == Vendor::Nvidia ? "NVIDIA"
                               : source.vendor == Vendor::Amd  ? "AMD"
                                                               : "Apple";
    if (std::ranges::count(vendors, vendor) != 0) continue;
    vendors.push_back(vendor);
    explanation.add_note({vendor, "`" + source.name + "`", Basis::Defined});
  }
  explanation.targets_note = "Recordings of " + join_as_prose(vendors) + " GPUs";
  return explanation;
}

std::optional<Explanation> explain_concept(std::string_view term) {
  const std::string key = guide::term_key(term);
  const auto is_term = [&](std::string_view name) {
    // Underscores are part of such a name as __ldg, which is not LDG.
    return name.starts_with('_') == term.starts_with('_') && guide::term_key(name) == key;
  };
  for (const Entry& entry : Entries::built_in().all()) {
    if (entry.kind == Entry::Kind::Concept && std::ranges::any_of(entry.names, is_term)) {
      return Explanation::of(entry, "concept", std::string(entry.names.front()));
    }
  }
  return std::nullopt;
}

std::vector<Explanation> explain_name(std::string_view term) {
  std::vector<Explanation> all;
  const auto add = [&all](std::optional<Explanation> explanation) {
    if (explanation) all.push_back(std::move(*explanation));
  };
  add(explain_concept(term));
  add(explain_finding(term));
  for (const recording::SharedMetric& metric : recording::shared_metrics()) {
    if (names_counter(metric, term)) add(explain_counter(metric));
  }
  return all;
}

std::vector<std::string> every_term(const guide::KeyTerms& key_terms) {
  std::vector<std::string> names;
  for (const Entry& entry : Entries::built_in().all()) {
    if (entry.kind == Entry::Kind::Modifier) continue;
    for (const std::string_view name : entry.names) {
      if (!guide::has_wildcard(name)) names.emplace_back(name);
    }
  }
  std::ranges::move(key_terms.names(), std::back_inserter(names));
  return names;
}

[[noreturn]] void throw_unknown_term(std::string_view term, const guide::KeyTerms& key_terms) {
  // Of an instruction, only the mnemonic can have been unknown.
  const std::vector<guide::InstructionLine> lines = guide::split_instruction_line(term);
  std::string_view word = term;
  if (!lines.empty() && (contains(term, ",") || contains(lines[0].opcode, ".") || !lines[0].guard.empty())) {
    word = lines[0].opcode;
    word = word.substr(0, word.find('.', 1));
  }
  throw Error(fmt::format("unknown term '{}'{}", word, guide::nearest_hint(word, every_term(key_terms))));
}

// What the entries and the tables say.
std::vector<Explanation> explain_from_entries(std::string_view term, const std::vector<Explanation>& instructions) {
  std::vector<Explanation> names = explain_name(term);
  // Several plain words are a phrase before they are an opcode with operands: "call not inlined", "mma fragment".
  const bool is_phrase = contains(term, " ") && term.find_first_of(",;@.%$0123456789") == std::string_view::npos;
  if (!is_phrase) names.insert(names.begin(), instructions.begin(), instructions.end());
  if (!names.empty()) return names;

  std::vector<Explanation> others = guide::explain_operand(term);
  // A GPU's name is found within other words, as in "RTX 4090", so an address such as [R2+0x4] must not be tried.
  if (term.find_first_of("[,%") == std::string_view::npos) {
    if (auto target = guide::explain_target(term)) others.insert(others.begin(), std::move(*target));
  }
  return others;
}

// A volume may define the term too. An entry for the same thing gains its sections, and a namesake is added.
void add_key_term(const guide::Book& book, std::string_view term, std::vector<Explanation>& explanations) {
  auto defined = guide::KeyTerms(book, term).explain(term);
  if (!defined) return;
  const auto same = std::ranges::find_if(explanations, [](const Explanation& each) {
    return each.kind == "concept" || each.kind == "finding" || each.kind == "counter";
  });
  if (same != explanations.end()) return same->add_links(join(defined->links, " "));
  // A term of several words only looks like an instruction with operands.
  explanations.insert(contains(term, " ") ? explanations.begin() : explanations.end(), std::move(*defined));
}

std::vector<Explanation> meanings_of(const guide::Book& book, std::string_view term) {
  std::vector<Explanation> instructions = guide::explain_instruction(term);
  std::vector<Explanation> found = explain_from_entries(term, instructions);
  const bool has_mark = term.starts_with('.') || term.starts_with('_');
  if (!has_mark) add_key_term(book, term, found);
  if (!found.empty()) return found;

  // Parsing every volume is most of the work, and no title is like mere punctuation or like a long line of code.
  constexpr std::size_t kLongestTitle = 200;
  const bool may_be_title = term.size() <= kLongestTitle && std::ranges::any_of(term, is_ascii_letter);
  const guide::KeyTerms key_terms(book, may_be_title ? "" : term);
  auto titled = key_terms.explain(term);
  if (titled && (!has_mark || titled->name.starts_with(term.front()))) return {std::move(*titled)};
  // In PTX any word could be a variable, but "max pooling" is no instruction.
  std::erase_if(instructions, [](const Explanation& each) { return each.kind.starts_with("PTX"); });
  if (!instructions.empty()) return instructions;
  found = guide::explain_modifier(term.substr(std::size_t{has_mark}));
  if (found.empty()) throw_unknown_term(term, key_terms);
  return found;
}

}  // namespace

ExplainResult explain_term(std::string_view term) {
  term = trim(term);
  if (term.empty()) throw Error("the term is empty: try sassscope explain LDG");
  if (term.size() > kLongestTerm)
    throw Error(fmt::format("a term may have at most {} bytes", with_commas(kLongestTerm)));
  const guide::Book book;
  ExplainResult result{meanings_of(book, term)};
  for (Explanation& entry : result.entries) {
    for (const std::string& link : entry.links) {
      if (const auto place = book.follow(link))
        entry.guide.push_back({place->number(), place->title(), {place->label()}});
    }
  }
  return result;
}

}  // namespace sassscope
