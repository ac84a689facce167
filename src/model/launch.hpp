// What only a kernel's launch decides, and how people write it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <sassscope/results/occupancy.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/kernel.hpp"

namespace sassscope {

using results::BlockSizeSource;

// The value of a parameter, or of a member of one.
struct LaunchArgument {
  std::string text;       // As it was written.
  std::string parameter;  // Its number from 0, or its name.
  std::optional<std::uint32_t> member_offset;
  std::uint32_t member_bytes = 4;
  std::variant<std::int64_t, double> value;
  bool is_decimal = false;  // It was written as a number, and not as the bits of one.

  [[nodiscard]] bool has_place_of(const LaunchArgument& other) const {
    return parameter == other.parameter && member_offset.value_or(0) == other.member_offset.value_or(0);
  }
  // However they were written: "3=4096", "3=0x1000" and "3=4096.0" are equal.
  friend bool operator==(const LaunchArgument& left, const LaunchArgument& right);
};

// How many iterations a loop runs whose end depends on loaded data.
struct GivenTrips {
  std::string place;  // A source line, "FILE:LINE" or an address within the loop. Empty for every such loop.
  std::uint32_t count = 0;

  [[nodiscard]] std::string text() const { return place + (place.empty() ? "" : "=") + std::to_string(count); }
  friend bool operator==(const GivenTrips&, const GivenTrips&) = default;
};

struct MachineModel;

// The GPU that a launch is predicted for.
struct ChosenGpu {
  std::string text;  // As it was written.
  std::shared_ptr<const MachineModel> machine;

  friend bool operator==(const ChosenGpu& left, const ChosenGpu& right) { return left.text == right.text; }
};

struct Launch {
  std::optional<std::uint32_t> block_size;
  std::optional<std::uint32_t> dynamic_shared_bytes;
  BlockSizeSource source = BlockSizeSource::Given;
  std::optional<Dim3> block;  // Only where more is known than the number of threads.
  std::optional<Dim3> grid;
  std::vector<LaunchArgument> arguments;
  std::vector<GivenTrips> trips;
  ChosenGpu gpu;

  // These take what people write. Each throws an `Error` that starts with `setting`, such as "--block-size".
  // "256", "16x16", "16,16" or "8,8,4".
  void set_block(std::string_view text, std::string_view setting);
  void set_grid(std::string_view text, std::string_view setting);
  // "2=8192", "n=8192", "3=0.5", or for the member at a struct's byte 8, "0+8=5" and with its size "0+8:8=5".
  void add_argument(std::string_view text, std::string_view setting);
  // "32", "41=32", "spmv.cu:41=32" or "0x1a0=32".
  void add_trips(std::string_view text, std::string_view setting);

  // Takes from `other` what it lacks itself.
  void complete_from(const Launch& other);

  // Whether the two give a kernel the same work, wherever they come from and on whichever GPU.
  [[nodiscard]] bool is_configured_as(const Launch& other) const;
  // The options that a prediction still needs, such as "--gpu".
  [[nodiscard]] std::vector<std::string> options_missing_for_prediction() const;

  friend bool operator==(const Launch&, const Launch&) = default;
};

// A launch that an experiment states.
struct StatedLaunch {
  std::vector<std::string> kernels;  // As for -k. Empty for all.
  Launch launch;
};

inline std::uint64_t volume(const Dim3& size) { return std::uint64_t{size[0]} * size[1] * size[2]; }

// "256", "32x8" or "8x8x4".
std::string dimensions_text(const Dim3& size);

}  // namespace sassscope
