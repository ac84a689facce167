// The figures of the gate that follow from a kernel's instructions, whatever its name is.
#pragma once

#include <array>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "gate/figures.hpp"
#include "study/kernel_study.hpp"

namespace sassscope {

inline constexpr std::array kWasteFigures = {std::pair(MemorySpace::Global, Figure::Sectors),
                                             std::pair(MemorySpace::Shared, Figure::Wavefronts)};

struct CodeFigures {
  bool is_decoded = false;  // No instruction is unknown. Otherwise the rest is not filled in.
  bool dynamic_stack = false;
  bool calls_through_pointer = false;
  std::uint32_t instructions = 0;
  std::uint32_t spill_bytes = 0;
  ByRatio<RecordedWaste> waste{};
  ByRatio<std::uint32_t> most_wasteful{};  // The access's instruction, or kNoIndex.
  // As in `KernelRecord`.
  std::optional<Dim3> assumed_block;
  Boxed<WasteByRow> waste_by_row;
  Boxed<std::set<std::string>> callees;  // The symbols of those that lie outside its code.
};

// The study must be decodable.
std::shared_ptr<const CodeFigures> code_figures_of(const KernelStudy& study);

// Fills in the record's figures about accesses.
void record_waste(const CodeFigures& code, KernelRecord& record);

// Whether `now` wastes no more than `before` with some block width that is in doubt, because the two were not measured
// with the same guess at it.
bool only_the_guess_changed(const KernelRecord& before, const KernelRecord& now, Figure figure);

}  // namespace sassscope
