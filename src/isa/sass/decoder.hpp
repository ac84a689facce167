// Decodes SASS from sm_75 on. An instruction is 128 bits; bits 0-11 and bit 91 select its form, and the form is a tree
// of choices on the other bits. The trees come from spec/, which is learned from nvdisasm (docs/development.md).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/instruction.hpp"

namespace sassscope {
class TextBuffer;
}  // namespace sassscope

namespace sassscope::sass {

inline constexpr std::size_t kInstructionBytes = 16;

using Word = std::array<std::uint64_t, 2>;

// Where `Decoder::spell` put an instruction's text.
struct SpelledInstruction {
  std::uint32_t begin = 0;
  std::uint16_t size = 0;
  std::uint8_t guard_size = 0;  // With the space after it.
  Operation operation = Operation::Unknown;
};

// The tables of one target. Cheap to copy, and safe to share between threads.
class Decoder {
 public:
  // `sm` is the target's number: 90 for sm_90 and sm_90a. Empty when there are no tables for it.
  static std::optional<Decoder> for_sm(unsigned sm);

  // The numbers that `for_sm` accepts, ascending.
  static std::vector<unsigned> supported_sms();

  // Never fails, and allocates only once per thread. A word that the tables do not cover comes back as
  // `Operation::Unknown`.
  void decode(Word word, std::uint32_t address, Instruction& out) const;

  // Replaces the contents of `out` with one instruction per 16 bytes. Reuse `out` to spare the allocation.
  void decode(std::span<const std::uint8_t> code, std::vector<Instruction>& out) const;

  // Appends the text of each instruction to `letters`, and replaces the contents of `out`. It is what `sass::text`
  // gives. `referring` gets those that are unknown, read constant memory, have a code address, or are an indirect
  // branch or call.
  void spell(std::span<const std::uint8_t> code, TextBuffer& letters, std::vector<SpelledInstruction>& out,
             std::vector<Instruction>& referring) const;

 private:
  explicit Decoder(const std::uint16_t* forms) : forms_(forms) {}

  const std::uint16_t* forms_;
};

// The word at `index`, which must lie within `code`.
Word word_at(std::span<const std::uint8_t> code, std::size_t index);

// How many instructions come before the closing self-branch and the NOPs that pad a function.
std::size_t count_without_padding(std::span<const Instruction> instructions);

// Opcodes are below this, and mean the same on every target.
std::size_t opcode_count();

// "FFMA". Opcode 0, that of every unknown word, is "UNKNOWN".
std::string_view mnemonic(std::uint16_t opcode);

std::optional<std::uint16_t> find_opcode(std::string_view mnemonic);

// The bits of the word that hold this operand's value; none for an implicit operand.
Word operand_mask(const Operand& operand);

// The bits of the word that hold `Scheduling`.
Word scheduling_mask();

}  // namespace sassscope::sass
