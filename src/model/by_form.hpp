// What follows from an instruction's `form` alone, worked out once for each. Millions of instructions have only some
// thousands of forms.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "model/instruction.hpp"

namespace sassscope {

// Each thread has one for each type of `Read`.
template <typename Read>
class FormTable {
 public:
  static FormTable& of_this_thread() {
    thread_local FormTable table;
    return table;
  }

  // It is valid until the next call.
  [[gnu::always_inline]] const auto& find(const Instruction& instruction, const Read& read = {}) {
    Known& entry = known_[instruction.form % kPlaces];
    if (entry.form != instruction.form || instruction.form == 0) [[unlikely]]
      entry = {instruction.form, read(instruction)};
    return entry.result;
  }

  // For a pass over the code, a few instructions ahead. The entries of a kernel's forms lie far apart.
  [[gnu::always_inline]] void prefetch(std::span<const Instruction> code, std::size_t index) const {
    if (index < code.size()) __builtin_prefetch(&known_[code[index].form % kPlaces]);
  }

 private:
  static constexpr std::size_t kPlaces = 4096;

  struct Known {
    std::uint64_t form = 0;
    std::invoke_result_t<Read, const Instruction&> result{};
  };

  // On the heap, since a thread's own storage is filled when it starts, whether it comes here or not.
  std::vector<Known> known_ = std::vector<Known>(kPlaces);
};

template <typename Read>
auto by_form(const Instruction& instruction, const Read& read) {
  return FormTable<Read>::of_this_thread().find(instruction, read);
}

}  // namespace sassscope
