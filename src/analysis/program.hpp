// One function's code with the structure that every analysis starts from.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "analysis/flow/cfg.hpp"
#include "analysis/flow/dominators.hpp"
#include "analysis/flow/loops.hpp"
#include "analysis/flow/survey.hpp"
#include "analysis/values/trip_count.hpp"
#include "analysis/values/values.hpp"
#include "model/code_notes.hpp"
#include "model/semantics.hpp"

namespace sassscope {

// The two halves of a dual-issue instruction count as one.
inline std::uint32_t count_instructions(std::span<const Instruction> code) {
  return static_cast<std::uint32_t>(std::ranges::count(code, false, &Instruction::co_issued));
}

// It refers to its arguments, which must outlive it.
struct Program {
  Program(std::span<const Instruction> instructions, const CodeNotes& code_notes, const Semantics& meaning)
      : code(instructions),
        notes(code_notes),
        semantics(meaning),
        cfg(code, notes),
        dominators(cfg),
        forest(cfg, code, semantics),
        definitions(code, cfg, dominators, semantics),
        values(code, notes, semantics, cfg, forest, definitions) {}
  Program(const Program&) = delete;
  Program(Program&&) = delete;
  Program& operator=(const Program&) = delete;
  Program& operator=(Program&&) = delete;
  ~Program() = default;

  [[nodiscard]] std::span<const Instruction> instructions_of(std::uint32_t block) const {
    return code.subspan(cfg.blocks()[block].begin, cfg.blocks()[block].size());
  }
  // The innermost loop around an instruction, or kNoIndex.
  [[nodiscard]] std::uint32_t loop_at(std::uint32_t index) const { return forest.loop_of(cfg.block_of(index)); }
  [[nodiscard]] const Survey& survey() const { return kept_survey ? *kept_survey : kept_survey.emplace(code, cfg); }

  std::span<const Instruction> code;
  const CodeNotes& notes;
  const Semantics& semantics;
  Cfg cfg;
  Dominators dominators;
  LoopForest forest;
  Definitions definitions;
  mutable Values values;
  mutable std::optional<Survey> kept_survey;
  mutable std::vector<std::optional<TripCount>> kept_trips;  // By loop.
};

}  // namespace sassscope
