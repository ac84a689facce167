#include "analysis/cost/access_counter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace sassscope {
namespace {

using Status = AccessPattern::Status;

// `in_rows` are the lanes whose next one is in the same row of the block.
std::optional<std::int64_t> common_step(const LaneWords& addresses, LaneMask lanes, LaneMask in_rows) {
  const LaneMask pairs = lanes & (lanes >> 1U) & in_rows;
  if (pairs == 0) return std::nullopt;
  const auto first = static_cast<unsigned>(std::countr_zero(pairs));
  const std::uint32_t step = addresses[first + 1] - addresses[first];
  LaneMask others = 0;
  for (unsigned lane = 0; lane + 1 < kLanes; ++lane)
    others |= kLaneBits[lane] & (addresses[lane + 1] - addresses[lane] != step ? UINT32_MAX : 0);
  return (others & pairs) == 0 ? std::optional<std::int64_t>(static_cast<std::int32_t>(step)) : std::nullopt;
}

std::pair<std::uint32_t, std::uint32_t> range_of(const LaneWords& addresses, LaneMask lanes) {
  std::uint32_t lowest = UINT32_MAX;
  std::uint32_t highest = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const std::uint32_t inactive = (lanes & kLaneBits[lane]) == 0 ? UINT32_MAX : 0;
    lowest = std::min(lowest, addresses[lane] | inactive);
    highest = std::max(highest, addresses[lane] & ~inactive);
  }
  return {lowest, highest};
}

bool find_space(const Lanes& window, const Lanes& base, AccessPattern& pattern) {
  if (window.has(LaneFacts::kShared)) {
    pattern.request.space = MemorySpace::Shared;
  } else if (window.opaque == 0 && window.has(LaneFacts::kArgument) && base.has(LaneFacts::kArgument)) {
    pattern.request.space = MemorySpace::Global;
  } else {
    pattern.status = Status::Unresolved;
  }
  return pattern.status != Status::Unresolved;
}

LaneWords addresses_of(const Lanes& base, std::uint32_t offset) {
  LaneWords addresses;
  base.uniform ? addresses.fill(base.words[0]) : void(addresses = base.words);
  for (std::uint32_t& address : addresses) address += offset;
  return addresses;
}

// Moving every lane by a multiple of this changes no count.
std::uint32_t period_of(const Request& request) {
  return request.space == MemorySpace::Shared ? std::max<std::uint32_t>(request.bytes, 4) : kSectorBytes;
}

// Lanes that take turns, as for `i % 2`, do so whatever was assumed for the block's index.
bool alternates(LaneMask taken) {
  constexpr unsigned kLongestPeriod = 8;
  for (unsigned period = 2; period <= kLongestPeriod; ++period) {
    if (taken >> period == (taken & (kAllLanes >> period))) return true;
  }
  return false;
}

}  // namespace

AccessCounter::AccessCounter(const Program& program, const LaneValues::Constants& constants, WaveHalves* halves)
    : program_(program),
      halves_(halves),
      first_site_(program.cfg.blocks().size() + 1),
      walk_(program, find_sites(), constants) {}

void AccessCounter::start() {
  walk_.forget();
  branches_.clear();
  remembered_ = {};
  unreached_ = 0;
  patterns_.assign(sites_.size(), AccessPattern());
  for (std::size_t at = 0; at < sites_.size(); ++at) {
    Site& site = sites_[at];
    static_cast<SiteCounts&>(site) = {};
    AccessPattern& pattern = patterns_[at];
    pattern.index = site.index;
    pattern.request = site.request;
    const std::uint32_t block = program_.cfg.block_of(site.index);
    if (program_.cfg.blocks()[block].routine != 0) {
      pattern.status = Status::Unresolved;
    } else if (program_.cfg.reachable(block)) {
      ++unreached_;
    }
  }
}

void AccessCounter::settle() {
  for (Site& site : sites_) site.settled = site.speculations != kNoIndex;
}

std::size_t AccessCounter::enter(std::uint32_t block, const WarpPath& path) {
  if (halves_ != nullptr) halves_->enter(block, path, walk_.values());
  for (std::uint32_t at = first_site_[block]; at < first_site_[block + 1]; ++at) {
    if (!sites_[at].settled) visit(sites_[at], patterns_[at], path);
  }
  return first_site_[block + 1] - first_site_[block];
}

void AccessCounter::branch(std::uint32_t block, const WarpPath& path, LaneMask taken, bool certain) {
  if (path.uncertain_until || walk_.target_of(block) == kNoIndex) return;
  const bool splits = taken != 0 && taken != path.lanes;
  if (!certain && splits && (path.lanes != kAllLanes || !alternates(taken))) return;
  if (branches_.empty()) branches_.resize(program_.cfg.blocks().size());
  Branch& tally = branches_[block];
  ++tally.visits;
  if (!splits || tally.splits++ != 0) return;
  tally.taken = taken;
  tally.not_taken = path.lanes & ~taken;
}

std::vector<ValueId> AccessCounter::global_addresses() const {
  std::vector<ValueId> found;
  for (std::size_t at = 0; at < sites_.size(); ++at) {
    if (!patterns_[at].is_shared() && patterns_[at].status == Status::NotReached) found.push_back(sites_[at].base);
  }
  return found;
}

void AccessCounter::count_wave() {
  for (const WaveHalves::Joined& each : halves_->take()) {
    Site& site = sites_[each.site];
    AccessPattern& pattern = patterns_[each.site];
    if (each.executed) ++site.executions;
    if (each.request.lanes == 0 || each.speculations != site.speculations) continue;
    if (count(site, pattern, wave_cost(pattern.request, each.request))) pattern.set_wave(each.request);
  }
}

void AccessCounter::finish(std::span<const Parameter> parameters, AccessPatterns& result) {
  LaneMask in_rows = kAllLanes;
  for (std::uint32_t row = result.block[0], end = row; row > 1 && end <= kLanes; end += row)
    in_rows &= ~kLaneBits[end - 1];
  for (std::size_t at = 0; at < sites_.size(); ++at) finish(sites_[at], patterns_[at], in_rows, parameters);
  result.accesses = std::move(patterns_);
  for (std::uint32_t block = 0; block < branches_.size(); ++block) {
    const Branch& tally = branches_[block];
    if (tally.splits == 0) continue;
    result.divergences.push_back({block, walk_.target_of(block), walk_.rejoin_of(block),
                                  static_cast<double>(tally.splits) / tally.visits, tally.taken, tally.not_taken});
  }
}

std::vector<ValueId> AccessCounter::find_sites() {
  std::vector<ValueId> wanted = halves_ != nullptr ? halves_->wanted() : std::vector<ValueId>();
  Values& values = program_.values;
  values.reserve(program_.code.size());
  const auto is_access = [](const Instruction& each) {
    return each.space != MemorySpace::None && each.space != MemorySpace::Constant;
  };
  const std::vector<std::uint32_t>& candidates = program_.survey().memory_instructions;
  sites_.reserve(candidates.size());
  wanted.reserve(2 * candidates.size() + program_.cfg.blocks().size());
  for (const std::uint32_t index : candidates) {
    const Instruction& instruction = program_.code[index];
    if (!is_access(instruction) || instruction.guard.never()) continue;
    const std::uint32_t block = program_.cfg.block_of(index);
    const Requests requests = program_.semantics.requests(instruction);
    for (const Request& request : requests.all()) {
      ++first_site_[block + 1];
      Site& site = sites_.emplace_back();
      site.index = index;
      site.request = request;
      if (program_.cfg.blocks()[block].routine != 0 || !program_.cfg.reachable(block)) continue;
      std::tie(site.base, site.offset) = values.split_offset(values.address(index, request));
      wanted.push_back(site.base);
      site.condition = request.space == MemorySpace::Shared ? values.guard(index) : values.condition(index);
      if (site.condition && values.constant_of(*site.condition) == 1U) site.condition.reset();
      if (site.condition) wanted.push_back(*site.condition);
      if (request.space == MemorySpace::Generic)
        wanted.push_back(site.window.emplace(values.address(index, request, 1)));
    }
  }
  std::partial_sum(first_site_.begin(), first_site_.end(), first_site_.begin());
  return wanted;
}

void AccessCounter::visit(Site& site, AccessPattern& pattern, WarpPath path) {
  LaneValues& values = walk_.values();
  const auto number = static_cast<std::uint32_t>(&site - sites_.data());
  if (path.speculations == 0) halves_ != nullptr ? halves_->execute(number) : void(++site.executions);
  if (site.condition) path = narrowed(path, values.of(*site.condition, path.lanes), true, kNoIndex, program_.cfg);
  if (pattern.request.lanes < kLanes) path.lanes &= (1U << pattern.request.lanes) - 1;
  if (path.lanes == 0 || path.speculations > site.speculations) return;
  if (path.speculations < site.speculations) {
    if (site.speculations == kNoIndex) {
      --unreached_;
    } else {
      static_cast<SiteCounts&>(site) = {.executions = site.executions};
      pattern = {pattern.index, pattern.request};
    }
    site.speculations = path.speculations;
    pattern.status = Status::Resolved;
  }
  if (pattern.status > Status::ParameterDependent) return;
  const Lanes& base = values.of(site.base, path.lanes);
  const bool opaque = (base.opaque & path.lanes) != 0;
  if (opaque && !is_only_shifted(pattern, base, path.lanes)) {
    pattern.status = base.has(LaneFacts::kData) ? Status::DataDependent : Status::Unresolved;
    return;
  }
  if (site.window && !find_space(values.of(*site.window, path.lanes), base, pattern)) return;
  if (halves_ != nullptr) {
    halves_->add(number, path, addresses_of(base, site.offset));
  } else if (opaque) {
    count_shifted(site, pattern, base, path.lanes);
  } else {
    const std::optional<RequestCost> cost = pattern.request.kind == RequestKind::Copy
                                                ? cost_of_copy(site, pattern, base, path.lanes)
                                                : cost_of(site, pattern.request, base, path.lanes);
    if (!cost) return;
    if (count(site, pattern, *cost)) {
      pattern.lanes = path.lanes;
      pattern.addresses = addresses_of(base, site.offset);
    }
  }
  pattern.at_most = pattern.at_most || path.uncertain_until.has_value();
  if (base.factor != kNoWord && (!base.uniform || opaque) && !std::has_single_bit(path.lanes)) {
    pattern.status = Status::ParameterDependent;
    pattern.is_pitch = pattern.is_pitch || base.has(LaneFacts::kSteps);
    site.factor = base.factor;
  }
}

// Whether the only unknown in an address is an offset that all lanes loaded from one place.
bool AccessCounter::is_only_shifted(const AccessPattern& pattern, const Lanes& base, LaneMask lanes) const {
  const Request& request = pattern.request;
  return (base.opaque & lanes) == lanes && base.has(LaneFacts::kData) && !base.has(LaneFacts::kVarying) &&
         (request.space == MemorySpace::Shared || request.space == MemorySpace::Global) &&
         std::has_single_bit(request.bytes) && request.kind != RequestKind::Copy && halves_ == nullptr;
}

bool AccessCounter::count(Site& site, AccessPattern& pattern, RequestCost cost) {
  ++site.requests;
  pattern.count += cost.count;
  pattern.ideal += cost.ideal;
  const std::int64_t excess = std::int64_t{cost.count} - cost.ideal;
  pattern.varies = pattern.varies || (site.requests > 1 && excess != site.most_excess);
  return excess > std::exchange(site.most_excess, std::max(site.most_excess, excess));
}

// The offset keeps the access aligned, and leaves its known low bits alone. Of the rest, the best case counts.
void AccessCounter::count_shifted(Site& site, AccessPattern& pattern, const Lanes& base, LaneMask lanes) {
  const Request& request = pattern.request;
  const std::uint32_t period = period_of(request);
  const std::uint32_t step = std::max<std::uint32_t>(request.bytes, 1U << base.low_bits);
  const std::uint32_t misaligned = (base[std::countr_zero(lanes)] + site.offset) % request.bytes;
  std::optional<RequestCost> best;
  LaneWords best_addresses{};
  for (std::uint32_t shift = 0; shift < period && (!best || best->count > best->ideal); shift += step) {
    const LaneWords addresses = addresses_of(base, site.offset - misaligned + shift);
    const RequestCost cost = request_cost(request, addresses, lanes);
    if (best && best->count <= cost.count) continue;
    best = cost;
    best_addresses = addresses;
  }
  pattern.at_least = pattern.at_least || step < period;
  if (!best || !count(site, pattern, *best)) return;
  pattern.lanes = lanes;
  pattern.addresses = best_addresses;
}

RequestCost AccessCounter::cost_of(const Site& site, const Request& request, const Lanes& base, LaneMask lanes) {
  const std::uint32_t what = static_cast<std::uint32_t>(request.space) << 24U |
                             static_cast<std::uint32_t>(request.form) << 20U |
                             static_cast<std::uint32_t>(request.kind) << 16U | std::uint32_t{request.bytes} << 8U |
                             (site.offset & (period_of(request) - 1));
  const std::array key = {site.base, walk_.values().version(site.base), lanes, what};
  Remembered& entry = remembered_[(site.base * 5 + what) % remembered_.size()];
  if (entry.key != key) entry = {key, request_cost(request, addresses_of(base, site.offset), lanes)};
  return entry.cost;
}

// The two sides of a copy are neighbors among the sites, and each may depend on the other's addresses.
std::optional<RequestCost> AccessCounter::cost_of_copy(const Site& site, AccessPattern& pattern, const Lanes& base,
                                                       LaneMask lanes) {
  const Request& request = pattern.request;
  if (!pattern.is_shared() && request.form == RequestForm::Plain) return cost_of(site, request, base, lanes);
  const Site& other = (&site)[pattern.is_shared() ? -1 : 1];
  const Lanes& other_base = walk_.values().of(other.base, lanes);
  if ((other_base.opaque & lanes) != 0) {
    pattern.status = other_base.has(LaneFacts::kData) ? Status::DataDependent : Status::Unresolved;
    return std::nullopt;
  }
  const LaneWords own = addresses_of(base, site.offset);
  const LaneWords others = addresses_of(other_base, other.offset);
  return pattern.is_shared() ? copy_cost(request, others, own, lanes, lanes)
                             : copy_cost(request, own, others, lanes, lanes);
}

void AccessCounter::finish(const Site& site, AccessPattern& pattern, LaneMask in_rows,
                           std::span<const Parameter> parameters) {
  if (pattern.status > Status::ParameterDependent) return;
  pattern.count /= site.requests;
  pattern.ideal /= site.requests;
  if (site.speculations == 0) pattern.request_share = static_cast<double>(site.requests) / site.executions;
  std::tie(pattern.lowest, pattern.highest) = range_of(pattern.addresses, pattern.lanes);
  for (unsigned lane = kLanes; pattern.wave && lane < pattern.wave->shape.lanes; ++lane) {
    if (!pattern.wave->has(lane)) continue;
    pattern.lowest = std::min(pattern.lowest, pattern.wave->addresses[lane]);
    pattern.highest = std::max(pattern.highest, pattern.wave->addresses[lane]);
  }
  if (pattern.count <= pattern.ideal && pattern.status == Status::Resolved) return;
  if (pattern.is_shared() && pattern.request.bytes > 4 && pattern.lanes != kAllLanes && !pattern.wave) {
    LaneWords packed{};
    for (unsigned lane = 0; lane < kLanes; ++lane) packed[lane] = lane * pattern.request.bytes;
    pattern.has_idle_groups = request_cost(pattern.request, packed, pattern.lanes).count >=
                              request_cost(pattern.request, pattern.addresses, pattern.lanes).count;
  }
  const std::optional<std::int64_t> step = common_step(pattern.addresses, pattern.lanes, in_rows);
  if (!step) return;
  if (pattern.status == Status::Resolved || std::abs(*step) < typical_parameter(0)) {
    pattern.stride = {*step};
  } else if (site.factor != kOtherWords && *step % typical_parameter(site.factor) == 0) {
    const std::int64_t times = *step / typical_parameter(site.factor);
    const std::optional<ParameterWord> word = parameter_word(parameters, site.factor);
    if (word && std::abs(times) < typical_parameter(0)) pattern.stride = {times, word};
  }
}

}  // namespace sassscope
