#include "gate/pairing.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/sorting.hpp"
#include "base/text.hpp"
#include "diff/matching.hpp"
#include "diff/names.hpp"

namespace sassscope {
namespace {

// Gives equal names equal numbers, which are quicker to compare.
class NameNumbers {
 public:
  struct Names {
    std::size_t whole = 0;
    std::size_t loose = 0;
    std::string_view loose_text;
  };

  Names of(std::string_view demangled) {
    // Names are long, and equal ones mostly lie in one place of a `TextPool`.
    const auto [entry, is_new] = known_.try_emplace(demangled.data());
    if (!is_new) return entry->second;
    const std::string_view loose = loose_names_.keep(loose_name(demangled));
    return entry->second = {number_of(demangled), number_of(loose), loose};
  }

 private:
  std::size_t number_of(std::string_view name) { return numbers_.try_emplace(name, numbers_.size()).first->second; }

  TextPool loose_names_;
  std::unordered_map<const char*, Names> known_;
  std::unordered_map<std::string_view, std::size_t> numbers_;
};

// A line of the baseline, or a kernel of the build.
struct PairingEntry {
  PairingEntry(const KernelRecord& from, GatedKernel* built, NameNumbers& numbers)
      : record(&from), kernel(built), names(numbers.of(from.demangled)), processor(recorded_target(from).processor()) {}

  [[nodiscard]] std::string_view loose() const { return names.loose_text; }

  const KernelRecord* record;
  GatedKernel* kernel;
  NameNumbers::Names names;
  Target processor;
  bool taken = false;
  bool renumbered = false;  // A lambda of its family came or went, so its number may now name other code.
  bool succeeded = false;   // A kernel of its name or template took its place, or it is known where it went.
};

struct EntryGroup {
  std::vector<PairingEntry*> before;
  std::vector<PairingEntry*> after;
};

void drop_taken(EntryGroup& group) {
  for (auto* side : {&group.before, &group.after}) std::erase_if(*side, std::mem_fn(&PairingEntry::taken));
}

// A baseline does not say which lines are device functions, but those have no occupancy.
bool is_launched(const KernelRecord& record) { return record.figures[Figure::Occupancy].has_value(); }

std::string recorded_template(const KernelRecord& record) { return loose_template(record.demangled); }

// "fused" and "norm", of "ns::FusedNorm_kernel_v2<float>(float*)".
std::set<std::string> words_in_name(const KernelRecord& record) {
  constexpr std::size_t kShortestWord = 3;
  const std::string qualified = recorded_template(record);
  const std::string name = qualified.substr(qualified.rfind(':') + 1) + ' ';
  std::set<std::string> words;
  std::string word;
  bool after_lowercase = false;
  for (const char each : name) {
    const auto letter = static_cast<unsigned char>(each);
    if (std::isalpha(letter) == 0 || (after_lowercase && std::isupper(letter) != 0)) {
      if (word.size() >= kShortestWord) words.insert(to_lower(word));
      word.clear();
    }
    if (std::isalpha(letter) != 0) word += each;
    after_lowercase = std::islower(letter) != 0;
  }
  words.erase("kernel");
  return words;
}

// Without occupancy and the ratios, which depend on a launch that a renamed kernel has yet to inherit.
Digest figures_digest(const KernelRecord& record) {
  Digest digest = digest_of(record.dynamic_stack);
  for (const Figure figure : kFigures) {
    const std::optional<double> value = record.figures[figure];
    if (figure != Figure::Occupancy && !type_of(figure).is_ratio)
      digest = digest_of(digest, value.has_value(), value.value_or(0));
  }
  return digest;
}

BuildKernel stand_in_for(const KernelRecord& record) {
  constexpr std::uint16_t kMost = std::numeric_limits<std::uint16_t>::max();
  BuildKernel kernel;
  kernel.name = record.name;
  kernel.kind = is_launched(record) ? KernelKind::Kernel : KernelKind::Function;
  kernel.target = recorded_target(record);
  kernel.digests = std::make_unique<KernelDigests>();
  kernel.digests->code = figures_digest(record);
  // A kernel that regressed may look like another, so names decide, and its size only breaks their ties.
  kernel.digests->sketch.fill(kMost);
  kernel.digests->sketch[0] =
      static_cast<std::uint16_t>(std::min<double>(record.figures[Figure::Instructions].value_or(0), kMost));
  return kernel;
}

using EntryPairs = std::vector<std::pair<PairingEntry*, PairingEntry*>>;

EntryPairs match_entries(const EntryGroup& group, decltype(&match_kernels) match) {
  std::vector<PairingEntry*> entries = group.before;
  entries.insert(entries.end(), group.after.begin(), group.after.end());
  std::vector<BuildKernel> stand_ins;
  std::vector<const BuildKernel*> pointers;
  stand_ins.reserve(entries.size());
  pointers.reserve(entries.size());
  for (const PairingEntry* entry : entries) pointers.push_back(&stand_ins.emplace_back(stand_in_for(*entry->record)));
  const auto entry_of = [&](const BuildKernel* kernel) {
    return entries[static_cast<std::size_t>(kernel - stand_ins.data())];
  };
  const std::span all(pointers);
  EntryPairs pairs;
  for (const KernelDiff& row : match(all.first(group.before.size()), all.last(group.after.size()))) {
    if (row.paired()) pairs.emplace_back(entry_of(row.old_kernel), entry_of(row.new_kernel));
  }
  return pairs;
}

class BaselinePairer {
 public:
  BaselinePairer(std::span<const KernelRecord> baseline, std::span<GatedKernel> kernels) {
    before_.reserve(baseline.size());
    after_.reserve(kernels.size());
    for (const KernelRecord& record : baseline) before_.emplace_back(record, nullptr, numbers_);
    for (GatedKernel& kernel : kernels) after_.emplace_back(kernel.record, &kernel, numbers_);
  }

  Pairing run() {
    mark_renumbered_lambdas();
    const auto name = [](const PairingEntry& entry) {
      return entry.renumbered ? entry.names.loose : entry.names.whole;
    };
    pair_namesakes([&](const PairingEntry& entry) {
      return NameKey(name(entry), entry.record->arch, entry.record->unit, entry.processor);
    });
    pair_namesakes(
        [&](const PairingEntry& entry) { return NameKey(name(entry), entry.record->arch, "", entry.processor); });
    // By the processor, so that going from sm_90 to sm_90a does not leave every kernel unchecked.
    pair_namesakes([&](const PairingEntry& entry) { return NameKey(name(entry), "", "", entry.processor); });
    pair_namesakes(family_key);
    find_lost_targets();
    pair_renamed();
    for (PairingEntry& entry : after_) {
      if (!entry.taken) entry.kernel->is_new = true;
    }
    for (const PairingEntry& entry : before_) {
      if (!entry.succeeded) pairing_.vanished.push_back(entry.record);
      if (!entry.taken) pairing_.gone.push_back(entry.record);
    }
    std::ranges::sort(pairing_.gone);  // Into the baseline's order.
    return std::move(pairing_);
  }

 private:
  using NameKey = std::tuple<std::size_t, std::string_view, std::string_view, Target>;

  static NameKey family_key(const PairingEntry& entry) { return {entry.names.loose, "", "", entry.processor}; }

  // Of the entries that are not taken, in the order of their keys. A library has nearly as many groups as kernels.
  void for_each_group(const std::function<NameKey(const PairingEntry&)>& key,
                      const std::function<void(EntryGroup&)>& visit) {
    std::vector<std::pair<NameKey, PairingEntry*>> keyed;
    keyed.reserve(before_.size() + after_.size());
    for (auto* side : {&before_, &after_}) {
      for (PairingEntry& entry : *side) {
        if (!entry.taken) keyed.emplace_back(key(entry), &entry);
      }
    }
    std::ranges::stable_sort(keyed, {}, &std::pair<NameKey, PairingEntry*>::first);
    EntryGroup group;
    for (std::size_t at = 0; at < keyed.size(); ++at) {
      PairingEntry* entry = keyed[at].second;
      (entry->kernel == nullptr ? group.before : group.after).push_back(entry);
      if (at + 1 < keyed.size() && keyed[at + 1].first == keyed[at].first) continue;
      visit(group);
      group.before.clear();
      group.after.clear();
    }
  }

  EntryGroup leftovers() {
    EntryGroup all;
    for_each_group([](const PairingEntry&) { return NameKey(); }, [&all](EntryGroup& group) { all = group; });
    return all;
  }

  static std::vector<std::pair<std::size_t, Target>> names_and_processors(const std::vector<PairingEntry>& entries) {
    std::vector<std::pair<std::size_t, Target>> all;
    all.reserve(entries.size());
    for (const PairingEntry& entry : entries) all.emplace_back(entry.names.whole, entry.processor);
    std::ranges::sort(all);
    return all;
  }

  void mark_renumbered_lambdas() {
    if (names_and_processors(before_) == names_and_processors(after_)) return;
    const auto names_of = [](const std::vector<PairingEntry*>& entries) {
      std::set<std::size_t> names;
      for (const PairingEntry* entry : entries) names.insert(entry->names.whole);
      return names;
    };
    const auto is_lambda = [](const PairingEntry& entry) { return contains(entry.record->demangled, "'lambda"); };
    for_each_group(family_key, [&](const EntryGroup& family) {
      if (family.before.empty() || names_of(family.before) == names_of(family.after) || !is_lambda(*family.before[0]))
        return;
      for (const auto* side : {&family.before, &family.after}) {
        for (PairingEntry* entry : *side) entry->renumbered = true;
      }
    });
  }

  void add_partners(const EntryGroup& group, bool presumed = false) {
    Partners& partners = pairing_.partners.emplace_back(Partners{.presumed = presumed});
    for (std::size_t i = 0; i < group.after.size(); ++i) {
      PairingEntry& before = *group.before[i];
      PairingEntry& after = *group.after[i];
      before.taken = after.taken = true;
      before.succeeded = before.succeeded || !presumed;
      after.kernel->baseline_line = before.record->line;
      if (before.names.loose != after.names.loose) after.kernel->former_name = before.record->demangled;
      partners.before.push_back(before.record);
      partners.after.push_back(after.kernel);
    }
  }

  void pair_unchanged(EntryGroup& group) {
    const auto figures = [](const PairingEntry* entry) {
      return std::tie(entry->record->figures.values, entry->record->dynamic_stack, entry->record->findings);
    };
    std::multimap<decltype(figures(nullptr)), PairingEntry*> unpaired;
    for (PairingEntry* entry : group.before) unpaired.emplace(figures(entry), entry);
    for (PairingEntry* entry : group.after) {
      const auto equal = unpaired.find(figures(entry));
      if (equal == unpaired.end()) continue;
      add_partners({{equal->second}, {entry}});
      unpaired.erase(equal);
    }
    drop_taken(group);
  }

  // Where a name is left more often on one side, the changed ones wait for a later stage.
  void pair_namesakes(const std::function<NameKey(const PairingEntry&)>& key) {
    for_each_group(key, [this](EntryGroup& group) {
      if (group.before.empty() || group.after.empty()) return;
      if (group.before.size() + group.after.size() > 2) pair_unchanged(group);
      if (group.before.size() == group.after.size() && !group.after.empty()) add_partners(group);
    });
  }

  void find_lost_targets() {
    struct Copies {
      int before = 0;
      int after = 0;
    };
    if (std::ranges::all_of(before_, &PairingEntry::taken)) return;
    std::map<std::size_t, std::map<Target, Copies>> by_name;
    for (const PairingEntry& entry : after_) {
      // A device function may be inlined for one target and not for another.
      if (entry.kernel->outline->kind == KernelKind::Kernel) ++by_name[entry.names.loose][entry.processor].after;
    }
    for (const PairingEntry& entry : before_) ++by_name[entry.names.loose][entry.processor].before;
    for (PairingEntry& entry : before_) {
      if (entry.taken) continue;
      std::map<Target, Copies>& targets = by_name[entry.names.loose];
      Copies& own = targets[entry.processor];
      // Of a name that several libraries or overloads have, only some copies may have lost the target.
      const auto keeps_more = [&own](const auto& other) {
        const auto [had, has] = other.second;
        return has > own.after && (own.after == 0 || (had != 0 && has >= had));
      };
      if (own.after >= own.before || std::ranges::none_of(targets, keeps_more)) continue;
      --own.before;
      entry.taken = entry.succeeded = true;
      pairing_.gone.push_back(entry.record);
      pairing_.lost_target.push_back(entry.record);
    }
  }

  // Leftovers with a sign of being the same kernel, surest first: its template, a word of its name, its parameters.
  std::vector<EntryGroup> groups_of_kin() {
    enum class Sign : std::uint8_t { Template, Word, Parameters };
    std::map<std::pair<Sign, std::string>, EntryGroup> by_sign;
    const EntryGroup left = leftovers();
    for (const auto side : {&EntryGroup::before, &EntryGroup::after}) {
      for (PairingEntry* entry : left.*side) {
        const auto add = [&](Sign sign, std::string_view text) {
          if (!text.empty()) (by_sign[{sign, std::string(text)}].*side).push_back(entry);
        };
        add(Sign::Template, recorded_template(*entry->record));
        for (const std::string& word : words_in_name(*entry->record)) add(Sign::Word, word);
        add(Sign::Parameters, parameter_types(entry->record->demangled));
      }
    }
    std::multimap<std::pair<Sign, std::size_t>, EntryGroup*> rarest_first;
    for (auto& [sign, group] : by_sign) {
      rarest_first.emplace(std::pair(sign.first, group.before.size() + group.after.size()), &group);
    }
    std::vector<EntryGroup> groups;
    groups.reserve(rarest_first.size());
    for (const auto& [unused, group] : rarest_first) groups.push_back(std::move(*group));
    return groups;
  }

  void pair_renamed() {
    std::vector<PairingEntry*> changed;  // Lines that may have more successors than one.
    const auto pair_within = [&](EntryGroup group, decltype(&match_kernels) match) {
      drop_taken(group);
      if (group.before.empty() || group.after.empty()) return;
      for (const auto& [before, after] : match_entries(group, match)) {
        const bool unchanged = figures_digest(*before->record) == figures_digest(*after->record);
        const bool same_template = recorded_template(*before->record) == recorded_template(*after->record);
        add_partners({{before}, {after}}, !same_template && !unchanged);
        if (same_template || !unchanged) changed.push_back(before);
        if (same_template) continue;
        pairing_.gone.push_back(before->record);
        after->kernel->is_new = true;
        after->kernel->only_renamed = unchanged;
      }
    };
    pair_within(leftovers(), &match_kernels);
    for (EntryGroup& kin : groups_of_kin()) pair_within(std::move(kin), &pair_by_target);
    pair_further_successors(changed);
  }

  // One kernel may have become several, as when a template gains a parameter with two values.
  void pair_further_successors(const std::vector<PairingEntry*>& changed) {
    constexpr std::ptrdiff_t kNeighbors = 16;  // On each side, by name. It keeps huge template families linear.
    using Family = std::tuple<Target, bool, std::string>;
    const auto family_of = [](const PairingEntry& entry, bool by_template) {
      return Family(entry.processor, is_launched(*entry.record), by_template ? recorded_template(*entry.record) : "");
    };
    std::map<Family, std::vector<PairingEntry*>> families;
    for (PairingEntry* entry : changed) families[family_of(*entry, entry->succeeded)].push_back(entry);
    for (auto& [unused, family] : families) sort_stably(family, {}, &PairingEntry::loose);
    for (PairingEntry* entry : leftovers().after) {
      auto found = families.find(family_of(*entry, true));
      if (found == families.end()) found = families.find(family_of(*entry, false));
      if (found == families.end()) continue;
      const std::vector<PairingEntry*>& family = found->second;
      const auto place = std::ranges::lower_bound(family, entry->loose(), {}, &PairingEntry::loose);
      std::vector nearest(place - std::min(kNeighbors, place - family.begin()),
                          place + std::min(kNeighbors, family.end() - place));
      const std::set<std::string> words = words_in_name(*entry->record);
      std::erase_if(nearest, [&words](const PairingEntry* line) {
        const auto is_shared = [&words](const std::string& word) { return words.contains(word); };
        return !line->succeeded && std::ranges::none_of(words_in_name(*line->record), is_shared);
      });
      for (const auto& [before, after] : match_entries({nearest, {entry}}, &pair_by_target)) {
        add_partners({{before}, {after}}, true);
        after->kernel->is_new = true;
      }
    }
  }

  NameNumbers numbers_;
  std::vector<PairingEntry> before_;
  std::vector<PairingEntry> after_;
  Pairing pairing_;
};

}  // namespace

Pairing pair_with_baseline(std::span<const KernelRecord> baseline, std::span<GatedKernel> kernels) {
  return BaselinePairer(baseline, kernels).run();
}

}  // namespace sassscope
