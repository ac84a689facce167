#include "analysis/cost/access_fixes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "analysis/cost/request_cost.hpp"

namespace sassscope {
namespace {

constexpr std::uint32_t kShortestRow = 32;
constexpr std::size_t kMostRequestsTried = 24;
constexpr double kMostExcessLeft = 0.25;

std::uint32_t bytes_of_all_banks(const AccessPattern& access) {
  return access.wave && access.wave->shape.lds == LdsLayout::Wide ? 2 * kWavefrontBytes : kWavefrontBytes;
}

// The most common distance between the runs of neighboring bytes that a request touches.
std::uint32_t row_bytes_of(const AccessPattern& access) {
  std::vector<std::uint32_t> addresses;
  for (LaneMask rest = access.lanes; rest != 0; rest &= rest - 1)
    addresses.push_back(access.addresses[std::countr_zero(rest)]);
  std::ranges::sort(addresses);
  std::vector<std::uint32_t> distances;
  std::uint32_t run = addresses.front();
  for (std::size_t at = 1; at < addresses.size(); ++at) {
    if (addresses[at] - addresses[at - 1] < kShortestRow) continue;
    distances.push_back(addresses[at] - std::exchange(run, addresses[at]));
  }
  if (distances.empty()) return bytes_of_all_banks(access);
  return std::ranges::max(distances, {}, [&](std::uint32_t each) { return std::ranges::count(distances, each); });
}

auto padded_by(const Padding& padding) {
  return [padding](std::uint32_t offset) { return offset + offset / padding.row_bytes * padding.bytes; };
}

auto swizzled_by(const Swizzle& swizzle) {
  return [swizzle](std::uint32_t offset) {
    return offset ^ (offset / swizzle.row_bytes / swizzle.divisor % swizzle.modulus * swizzle.piece_bytes);
  };
}

// The accesses whose addresses overlap those of one access, and so go to the same array.
class SharedArray {
 public:
  SharedArray(const AccessPattern& conflicting, std::span<const AccessPattern> accesses, std::span<const double> runs)
      : conflicting_(conflicting), start_(conflicting.lowest) {
    add(conflicting, 0);
    for (std::size_t at = 0; at < accesses.size(); ++at) {
      const AccessPattern& access = accesses[at];
      const bool overlaps = access.lowest <= conflicting.highest && access.highest >= conflicting.lowest;
      if (access.is_shared() && access.has_addresses() && overlaps) add(access, runs[at]);
    }
    excess_ = excess_with([](std::uint32_t offset) { return offset; });
  }

  // No access may be torn apart, or lose its alignment.
  [[nodiscard]] std::uint32_t piece_bytes() const { return piece_bytes_; }
  [[nodiscard]] bool is_filled_past_l1() const { return is_filled_past_l1_; }
  [[nodiscard]] std::uint32_t bank_bytes() const { return bytes_of_all_banks(conflicting_); }

  // No request may go on from one row into the next. Some must fill a row, unless all go down columns of long rows. A
  // short distance may be each lane's piece of a row, and a negative one an antidiagonal.
  [[nodiscard]] bool has_rows_of(std::uint32_t row) const {
    if (conflicting_.stride && conflicting_.stride->bytes < 0) return false;
    std::uint32_t longest = 0;
    for (const auto& request : requests_) {
      const AccessPattern& access = *request.first;
      std::uint32_t begin = 0;
      std::uint32_t end = UINT32_MAX;
      for (LaneMask rest = access.lanes; rest != 0; rest &= rest - 1) {
        const std::uint32_t offset = access.addresses[std::countr_zero(rest)] - start_;
        if (offset != end) begin = offset;
        end = offset + access.request.bytes;
        if (begin / row != (end - 1) / row) return false;
        if (begin != offset) longest = std::max(longest, end - begin);
      }
    }
    const bool goes_down = conflicting_.stride && std::cmp_equal(conflicting_.stride->bytes, row);
    return longest == row || (longest == 0 && goes_down && row >= bank_bytes());
  }

  // The wavefronts of the conflicting access, if the new places are better than any before and good enough.
  std::optional<std::uint32_t> try_layout(const auto& place, double& least_excess) const {
    const double excess = excess_with(place);
    if (excess > kMostExcessLeft * excess_ || excess >= least_excess) return std::nullopt;
    const std::uint32_t count = cost_with(conflicting_, place).count;
    if (count >= cost_with(conflicting_, [](std::uint32_t offset) { return offset; }).count) return std::nullopt;
    least_excess = excess;
    return count;
  }

  [[nodiscard]] RequestCost cost_with(const AccessPattern& access, const auto& place) const {
    return access.cost_with([&](std::uint32_t address) { return start_ + place(address - start_); });
  }

  [[nodiscard]] std::vector<const AccessPattern*> helped_by(const LayoutFixes& fixes) const {
    std::vector<const AccessPattern*> helped;
    for (const auto& [access, runs] : requests_) {
      const std::uint32_t now = cost_with(*access, std::identity()).count;
      if ((!fixes.padding || cost_with(*access, padded_by(*fixes.padding)).count < now) &&
          (!fixes.swizzle || cost_with(*access, swizzled_by(*fixes.swizzle)).count < now))
        helped.push_back(access);
    }
    return helped;
  }

 private:
  // Unrolled code repeats a request at other offsets, and one of them stands for all.
  void add(const AccessPattern& access, double runs) {
    piece_bytes_ = std::max<std::uint32_t>(piece_bytes_, std::bit_ceil(access.request.bytes));
    start_ = std::min(start_, access.lowest);
    if (access.request.form == RequestForm::Bypass) is_filled_past_l1_ = true;
    const auto same = std::ranges::find_if(requests_, [&](const auto& known) {
      const AccessPattern& other = *known.first;
      const auto shifted = [&](std::uint32_t a, std::uint32_t b) {
        return a - access.addresses[0] == b - other.addresses[0];
      };
      return other.lanes == access.lanes && other.request.bytes == access.request.bytes &&
             other.request.kind == access.request.kind &&
             std::ranges::equal(access.addresses, other.addresses, shifted);
    });
    if (same != requests_.end()) {
      same->second += runs;
    } else if (requests_.size() < kMostRequestsTried) {
      requests_.emplace_back(&access, runs);
    }
  }

  double excess_with(const auto& place) const {
    double excess = 0;
    for (const auto& [access, runs] : requests_) {
      const RequestCost cost = cost_with(*access, place);
      excess += runs * (cost.count - std::min(cost.count, cost.ideal));
    }
    return excess;
  }

  const AccessPattern& conflicting_;
  std::vector<std::pair<const AccessPattern*, double>> requests_;
  std::uint32_t start_;
  std::uint32_t piece_bytes_ = 4;
  double excess_ = 0;
  bool is_filled_past_l1_ = false;
};

std::optional<Padding> find_padding(const SharedArray& array, std::uint32_t row) {
  std::optional<Padding> best;
  double least = HUGE_VAL;
  for (std::uint32_t bytes = array.piece_bytes(); bytes <= row / 2 && bytes < array.bank_bytes() && least > 0;
       bytes *= 2) {
    if (const auto wavefronts = array.try_layout(padded_by({row, bytes}), least)) best = {row, bytes, *wavefronts};
  }
  return best;
}

std::optional<Padding> find_narrow_padding(const SharedArray& array, const AccessPattern& conflicting,
                                           const Padding& wide) {
  const std::uint32_t bytes = std::max<std::uint32_t>(4, std::bit_ceil(conflicting.request.bytes));
  if (bytes >= array.piece_bytes()) return std::nullopt;
  const std::uint32_t wavefronts = array.cost_with(conflicting, padded_by({wide.row_bytes, bytes})).count;
  return wavefronts < wide.wavefronts ? std::optional(Padding{wide.row_bytes, bytes, wavefronts}) : std::nullopt;
}

std::optional<Swizzle> find_swizzle(const SharedArray& array, std::uint32_t row) {
  const std::uint32_t piece = array.piece_bytes();
  const std::uint32_t modulus = std::min(row & -row, array.bank_bytes()) / piece;
  std::optional<Swizzle> best;
  double least = HUGE_VAL;
  for (std::uint32_t divisor = 1; divisor <= 8 && modulus > 1 && least > 0; divisor *= 2) {
    if (const auto wavefronts = array.try_layout(swizzled_by({row, piece, divisor, modulus}), least))
      best = {row, piece, divisor, modulus, *wavefronts};
  }
  return best;
}

}  // namespace

LayoutFixes find_layout_fixes(const AccessPattern& conflicting, std::span<const AccessPattern> accesses,
                              std::span<const double> runs) {
  const SharedArray array(conflicting, accesses, runs);
  for (const std::uint32_t row : {row_bytes_of(conflicting), array.bank_bytes()}) {
    if (row % array.piece_bytes() != 0) continue;
    LayoutFixes fixes = {find_padding(array, row), find_swizzle(array, row)};
    if (fixes.padding) fixes.narrow_padding = find_narrow_padding(array, conflicting, *fixes.padding);
    fixes.padding_splits_copies = fixes.padding && array.is_filled_past_l1() && row % kSectorBytes == 0 &&
                                  fixes.padding->bytes % kSectorBytes != 0;
    fixes.shows_rows = array.has_rows_of(row);
    if (!fixes.padding && !fixes.swizzle) continue;
    fixes.helped = array.helped_by(fixes);
    return fixes;
  }
  return {};
}

std::optional<std::uint32_t> sectors_when_packed(const AccessPattern& strided) {
  if (!strided.stride || strided.stride->parameter || strided.stride->bytes == 0) return std::nullopt;
  const auto stride = static_cast<std::uint32_t>(std::abs(strided.stride->bytes));
  const auto packed = [&](std::uint32_t address) {
    return (address - strided.lowest) / stride * strided.request.bytes;
  };
  const std::uint32_t first = packed(strided.addresses[std::countr_zero(strided.lanes)]);
  const RequestCost cost = strided.cost_with([&](std::uint32_t address) { return packed(address) - first; });
  return cost.count < strided.count ? std::optional(cost.count) : std::nullopt;
}

}  // namespace sassscope
