// The figures of a kernel that `check` records and gates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <sassscope/results/check.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/cost/waste_spread.hpp"
#include "analysis/resources/occupancy.hpp"
#include "base/system/boxed.hpp"

namespace sassscope {

enum class Figure : std::uint8_t {
  Registers,
  Spills,
  Stack,
  Shared,
  Occupancy,
  Instructions,
  SpilledRegisters,
  Sectors,
  Wavefronts,
  Time
};

struct FigureType {
  std::string_view id;         // Of its failures, and with "_tolerance" a rule.
  std::string_view key;        // In the baseline.
  std::string_view limit_key;  // The rule that sets an absolute limit.
  std::string_view title;
  bool gated_by_default = false;
  bool more_is_better = false;
  bool may_be_missing = false;  // A baseline has it only where it is known.
  bool is_ratio = false;        // Of the worst access to its ideal.
};

// By `Figure`.
inline constexpr std::array<FigureType, 10> kFigureTypes = {{
    {"registers", "registers", "max_registers", "registers"},
    {"spills", "spill_bytes", "max_spill_bytes", "spill bytes", true},
    {"stack", "stack_bytes", "max_stack_bytes", "stack bytes", true},
    {"shared", "shared_bytes", "max_shared_bytes", "shared bytes"},
    {"occupancy", "occupancy", "min_occupancy", "occupancy", true, true},
    {"instructions", "instructions", "max_instructions", "instructions"},
    {"spilled_registers", "spilled_registers", "max_spilled_registers", "spilled registers", true, false, true},
    {"coalescing", "sector_ratio", "max_sector_ratio", "sectors per request", true, false, true, true},
    {"bank_conflicts", "wavefront_ratio", "max_wavefront_ratio", "wavefronts of bank conflicts", true, false, true,
     true},
    {"time", "duration_ns", "max_duration_ns", "predicted time", false, false, true},
}};

inline constexpr std::array kFigures = {
    Figure::Registers,    Figure::Spills,           Figure::Stack,   Figure::Shared,     Figure::Occupancy,
    Figure::Instructions, Figure::SpilledRegisters, Figure::Sectors, Figure::Wavefronts, Figure::Time};
static_assert(kFigures.size() == kFigureTypes.size());

constexpr const FigureType& type_of(Figure figure) { return kFigureTypes.at(static_cast<std::size_t>(figure)); }

template <typename T>
struct ByFigure {
  std::array<T, kFigures.size()> values;

  T& operator[](Figure figure) { return values.at(static_cast<std::size_t>(figure)); }
  const T& operator[](Figure figure) const { return values.at(static_cast<std::size_t>(figure)); }
  bool operator==(const ByFigure&) const = default;
};

// The same for the two figures that are ratios.
template <typename T>
struct ByRatio {
  std::array<T, 2> values;

  T& operator[](Figure figure) { return values.at(place_of(figure)); }
  const T& operator[](Figure figure) const { return values.at(place_of(figure)); }
  bool operator==(const ByRatio&) const = default;

 private:
  static std::size_t place_of(Figure figure) {
    return static_cast<std::size_t>(figure) - static_cast<std::size_t>(Figure::Sectors);
  }
};

inline constexpr double kRoundingSlack = 1e-6;

// The waste in one memory space.
struct RecordedWaste {
  double worst = 1;
  WasteSpread spread;

  friend bool operator==(const RecordedWaste&, const RecordedWaste&) = default;
};

using WasteByRow = ByRatio<std::map<std::uint32_t, RecordedWaste>>;

// The widths that a block with rows is tried with, where its shape is a guess.
inline constexpr std::array<std::uint32_t, 3> kUsualRows = {8, 16, 32};

// One line of a baseline. A library has a hundred thousand, so their texts lie in a `TextPool`.
struct KernelRecord {
  std::string_view demangled;
  std::string_view arch;
  std::string_view name;                    // The symbol, without the hashes that change with the build's folder.
  ByFigure<std::optional<double>> figures;  // Spills are stores and loads together, those of callees included.
  std::vector<std::string_view> findings;   // Ids, sorted.
  Boxed<Launch> launch;                     // What options or rules gave.
  bool dynamic_stack = false;               // The stack's figure is then only its fixed part.
  std::optional<double> frame_bytes;        // A baseline has it only where the whole stack is unknown.
  bool occupancy_best_case = false;
  std::string_view unit;   // Only if others have its name: its source or its file, and its place among those there.
  std::uint32_t line = 0;  // In the baseline file that it was read from, if known.
  ByRatio<WasteSpread> spreads{};     // Beside each ratio.
  std::optional<Dim3> assumed_block;  // Where the ratios depend on that guess.
  // For those of `kUsualRows` with which it is not the same as with that guess.
  Boxed<WasteByRow> waste_by_row;
};

using results::UncheckedCode;

// Of a `KernelRecord` or an `UncheckedCode`.
Target recorded_target(const auto& line) { return Target::parse(line.arch).value_or(Target()); }

}  // namespace sassscope
