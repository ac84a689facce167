// An instruction's text is its pieces: stretches of fixed text, with holes for the values of its operands.
#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "isa/sass/numbers.hpp"
#include "isa/sass/tables.hpp"

namespace sassscope::sass {

// "UR12" and its length, copied as one 8-byte value.
struct RegisterName {
  std::array<char, 7> text;
  std::uint8_t length;
};

inline constexpr std::size_t kRegisterFiles = static_cast<std::size_t>(OperandKind::Scoreboard) + 1;
inline constexpr std::size_t kFixedName = 511;  // After every number that a field and its offset can give.

inline constexpr auto kRegisterNames = [] {
  constexpr std::array<std::string_view, kRegisterFiles> kPrefixes = {"R", "UR", "P", "UP", "B", "", "SB"};
  constexpr std::string_view kFixedLetters = "ZZTT???";
  std::array<std::array<RegisterName, kFixedName + 1>, kRegisterFiles> names{};
  for (std::size_t file = 0; file < kRegisterFiles; ++file) {
    for (std::size_t number = 0; number <= kFixedName; ++number) {
      RegisterName& name = names[file][number];
      for (const char letter : kPrefixes[file]) name.text[name.length++] = letter;
      if (number == kFixedName) {
        name.text[name.length++] = kFixedLetters[file];
        continue;
      }
      for (const std::size_t place : {100U, 10U, 1U}) {
        if (number >= place || place == 1) name.text[name.length++] = static_cast<char>('0' + (number / place % 10));
      }
    }
  }
  return names;
}();

inline char* write_name(const RegisterName& name, char* out) {
  const std::size_t length = name.length;
  std::memcpy(out, &name, sizeof name);
  return out + length;
}

inline char* write_register(OperandKind kind, std::size_t number, char* out) {
  return write_name(kRegisterNames[static_cast<std::size_t>(kind)][number & kFixedName], out);
}

inline char* write_value(const Operand& operand, char* out) {
  const auto bits = static_cast<std::uint64_t>(operand.value);
  if (operand.kind <= OperandKind::Scoreboard) {
    return write_register(operand.kind, operand.has(Operand::kFixed) ? kFixedName : bits, out);
  }
  if (operand.kind != OperandKind::Integer && operand.kind != OperandKind::CodeAddress) {
    return write_float(operand.kind, bits, out);
  }
  const bool is_signed = operand.value >= 0 || tables::kEncodings[operand.encoding].sign_bit != 0;
  return is_signed ? write_signed(operand.value, out) : write_unsigned(bits, out);
}

// Calls `on_text` with each stretch, after which `tables::kMaxSegment` bytes can be read, and `on_hole` with each
// operand.
void for_each_piece(const Instruction& instruction, const auto& on_text, const auto& on_hole) {
  const Operand* operand = instruction.operand_slots.data();
  for (const std::uint16_t id : std::span(instruction.spelling.data(), instruction.spelling_count)) {
    const tables::Piece& piece = tables::kPieces[id];
    const char* text = &tables::kPieceText[piece.text];
    for (unsigned hole = 0;; ++hole) {
      on_text(std::string_view(text, piece.lengths[hole]));
      if (hole == piece.holes) break;
      text += piece.lengths[hole];
      while (operand->position == Operand::kHidden || operand->kind == OperandKind::SpecialRegister) ++operand;
      on_hole(*operand++);
    }
  }
}

// The space after a last "+INF " is dropped: the semicolon's own space follows.
inline char* without_last_space(char* end) { return end[-1] == ' ' ? end - 1 : end; }

}  // namespace sassscope::sass
