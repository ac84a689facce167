// Which stores a load from a fixed place in the stack frame gets its value from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/flow/cfg.hpp"
#include "model/semantics.hpp"

namespace sassscope {

struct StackStore {
  std::uint32_t index = 0;
  std::optional<Slot> source;  // Empty for the register that is always 0.
};

// It refers to its arguments.
class StackWords {
 public:
  StackWords(std::span<const Instruction> code, const CodeNotes& notes, const Semantics& semantics, const Cfg& cfg)
      : code_(code), notes_(notes), semantics_(semantics), cfg_(cfg) {}

  // For the word that the instruction `load` puts in `slot`. Empty if that is no such load.
  [[nodiscard]] std::vector<StackStore> stores(std::uint32_t load, Slot slot);
  // The only one of those, if it always runs before the load and nothing between them can change the word.
  [[nodiscard]] std::optional<StackStore> certain_store(std::uint32_t load, Slot slot);

 private:
  // An instruction that may change a word of the stack, or the stack pointer.
  struct Change {
    enum class Kind : std::uint8_t { MovesPointer, Calls, Anywhere, AtOffset };

    std::uint32_t index = 0;
    Kind kind = Kind::Anywhere;
    std::uint8_t bytes = 0;
    std::int64_t offset = 0;
  };
  struct Search;

  void list_changes(Slot stack_pointer);
  Search search(std::uint32_t load, Slot slot, bool only_if_certain);

  std::span<const Instruction> code_;
  const CodeNotes& notes_;
  const Semantics& semantics_;
  const Cfg& cfg_;
  std::vector<Change> changes_;
  std::vector<std::uint32_t> first_change_;  // By block. Empty until a search needs it.
};

}  // namespace sassscope
