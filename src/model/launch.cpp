#include "model/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text/decimal.hpp"
#include "model/gpus/sm_limits.hpp"

namespace sassscope {
namespace {

// A size above `most` becomes one more than that.
std::pair<Dim3, std::size_t> parse_dimensions(std::string_view text, std::string_view setting, std::uint32_t most) {
  std::string spelled = to_lower(text);
  std::ranges::replace(spelled, 'x', ',');
  const std::vector<std::string_view> parts = split(spelled, ',');
  Dim3 sizes = {1, 1, 1};
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    const auto size = parse_unsigned(trim(parts[axis]));
    if (!size || axis >= sizes.size()) {
      throw Error(
          fmt::format("{}: '{}' is not one, two or three whole numbers, such as 256, 16x16 or 8,8,4", setting, text));
    }
    sizes.at(axis) = static_cast<std::uint32_t>(std::min<std::uint64_t>(*size, most + 1));
  }
  return {sizes, parts.size()};
}

std::optional<std::variant<std::int64_t, double>> parse_argument_value(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  if (const auto whole = digits.starts_with("0x") ? parse_unsigned(digits.substr(2), 16) : parse_unsigned(digits)) {
    return static_cast<std::int64_t>(negative ? 0 - *whole : *whole);
  }
  if (text.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
  if (text.ends_with('f')) text.remove_suffix(1);
  return parse_decimal(text);
}

}  // namespace

void Launch::set_block(std::string_view text, std::string_view setting) {
  constexpr std::uint32_t kMostThreads = SmLimits::kMaxBlockSize;
  const auto [sizes, count] = parse_dimensions(text, setting, kMostThreads);
  if (volume(sizes) == 0 || volume(sizes) > kMostThreads) {
    throw Error(fmt::format("{} must be from 1 to {} threads in all, which '{}' is not", setting, kMostThreads, text));
  }
  block_size = static_cast<std::uint32_t>(volume(sizes));
  block = count > 1 ? std::optional(sizes) : std::nullopt;
}

void Launch::set_grid(std::string_view text, std::string_view setting) {
  constexpr std::uint32_t kMostAcross = INT32_MAX;
  constexpr std::uint32_t kMostElsewhere = UINT16_MAX;
  const Dim3 sizes = parse_dimensions(text, setting, kMostAcross).first;
  if (sizes[0] > kMostAcross || sizes[1] > kMostElsewhere || sizes[2] > kMostElsewhere || volume(sizes) == 0) {
    throw Error(fmt::format("{} must be from 1 to {} blocks in x and to {} in y and z, which '{}' is not", setting,
                            with_commas(kMostAcross), with_commas(kMostElsewhere), text));
  }
  grid = sizes;
}

void Launch::add_argument(std::string_view text, std::string_view setting) {
  const std::vector<std::string_view> sides = split(text, '=');
  const std::vector<std::string_view> path = split(sides.front(), '+');
  const std::vector<std::string_view> member = split(path.size() > 1 ? path[1] : "0", ':');
  const auto value = parse_argument_value(trim(sides.back()));
  const auto offset = parse_unsigned(trim(member.front()));
  const std::uint64_t bytes = member.size() > 1 ? parse_unsigned(trim(member[1])).value_or(0) : 4;
  if (sides.size() != 2 || path.size() > 2 || member.size() > 2 || trim(path[0]).empty() || !value || !offset ||
      *offset > UINT16_MAX || (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)) {
    throw Error(fmt::format("{}: '{}' is not a parameter with a number, such as 2=8192, n=8192, 3=0.5 or 0+8=5",
                            setting, text));
  }
  arguments.push_back({std::string(text), std::string(trim(path[0])),
                       path.size() > 1 ? std::optional(static_cast<std::uint32_t>(*offset)) : std::nullopt,
                       static_cast<std::uint32_t>(bytes), *value, !contains(sides.back(), "0x")});
}

void Launch::add_trips(std::string_view text, std::string_view setting) {
  const std::size_t sign = text.rfind('=');
  const bool placed = sign != std::string_view::npos;
  const std::string_view place = placed ? trim(text.substr(0, sign)) : "";
  const auto count = parse_unsigned(trim(text.substr(placed ? sign + 1 : 0)));
  const auto number = place.starts_with("0x") && !contains(place, ":")
                          ? parse_unsigned(place.substr(2), 16)
                          : parse_unsigned(place.substr(place.rfind(':') + 1));
  if (!count || *count == 0 || *count > INT32_MAX || (placed && !number)) {
    throw Error(
        fmt::format("{}: '{}' is not a number of iterations from 1, perhaps after a loop's line or address, "
                    "such as 32, 41=32, spmv.cu:41=32 or 0x1a0=32",
                    setting, text));
  }
  trips.push_back({std::string(place), static_cast<std::uint32_t>(*count)});
}

void Launch::complete_from(const Launch& other) {
  if (!block_size && other.block_size) {
    block_size = other.block_size;
    source = other.source;
  }
  if (!block && block_size == other.block_size) block = other.block;
  if (!grid) grid = other.grid;
  if (!dynamic_shared_bytes) dynamic_shared_bytes = other.dynamic_shared_bytes;
  if (gpu.text.empty()) gpu = other.gpu;
  for (const GivenTrips& each : other.trips | std::views::reverse) {
    if (std::ranges::count(trips, each.place, &GivenTrips::place) == 0) trips.insert(trips.begin(), each);
  }
  for (const LaunchArgument& argument : other.arguments | std::views::reverse) {
    const auto is_same = [&](const LaunchArgument& own) { return own.has_place_of(argument); };
    if (std::ranges::none_of(arguments, is_same)) arguments.insert(arguments.begin(), argument);
  }
}

bool operator==(const LaunchArgument& left, const LaunchArgument& right) {
  const auto number = [](const LaunchArgument& argument) {
    return std::visit([](auto value) { return static_cast<double>(value); }, argument.value);
  };
  const bool one_type = left.value.index() == right.value.index();
  return left.has_place_of(right) && (one_type ? left.value == right.value : number(left) == number(right));
}

bool Launch::is_configured_as(const Launch& other) const {
  return grid == other.grid && block_size == other.block_size && block == other.block &&
         dynamic_shared_bytes == other.dynamic_shared_bytes &&
         std::ranges::is_permutation(arguments, other.arguments) && std::ranges::is_permutation(trips, other.trips);
}

std::vector<std::string> Launch::options_missing_for_prediction() const {
  std::vector<std::string> options;
  if (!gpu.machine) options.emplace_back("--gpu");
  if (!grid) options.emplace_back("--grid-size");
  if (!block_size) options.emplace_back("--block-size");
  return options;
}

std::string dimensions_text(const Dim3& size) {
  if (size[2] != 1) return fmt::format("{}x{}x{}", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("{}x{}", size[0], size[1]) : std::to_string(size[0]);
}

}  // namespace sassscope
