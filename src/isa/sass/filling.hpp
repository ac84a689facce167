// Makes an instruction of a shape and a word. It runs for every instruction of a library, so it is inlined.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "isa/sass/shape_cache.hpp"

namespace sassscope::sass {

// By bits 105-115, since looking them up is quicker than taking them apart. `reuse` is a mask of the flags that count.
inline constexpr auto kSchedulings = [] {
  std::array<Scheduling, 2048> all{};
  for (unsigned bits = 0; Scheduling& each : all) {
    const auto field = [bits](unsigned shift, unsigned mask) {
      return static_cast<std::uint8_t>(bits >> shift & mask);
    };
    each = {
        .stall = field(0, 0xF), .yield = field(4, 1) == 0, .write_barrier = field(5, 7), .read_barrier = field(8, 7)};
    each.reuse = each.yield ? 0 : 0xF;
    ++bits;
  }
  return all;
}();

inline void fill_scheduling(std::uint64_t high, Scheduling& out) {
  const Scheduling& known = kSchedulings[(high >> kStallShift) % kSchedulings.size()];
  const auto reuse = static_cast<std::uint8_t>((high >> kReuseShift) & known.reuse);
  out = known;
  out.wait_mask = static_cast<std::uint8_t>((high >> (kStallShift + 11)) & 0x3F);
  out.reuse = reuse;
}

[[gnu::noinline]] inline void fill_unusual(const Shape& shape, const Word& word, Instruction& out) {
  for (std::size_t at = Shape::kUsualOperands; at < out.operand_count; ++at)
    out.operand_slots[at] = shape.instruction.operand_slots[at];
  for (const BitTerm& term : shape.more_terms) {
    std::int64_t& value = out.operand_slots[term.operand].value;
    value = sum_of(value, term.of(word));
  }
  for (Operand& operand : std::span(out.operand_slots).first(out.operand_count)) {
    if (operand.kind == OperandKind::CodeAddress)
      operand.value = sum_of(operand.value, out.address + kInstructionBytes);
  }
}

[[gnu::always_inline]] inline void fill_shape(const Shape& shape, const Word& word, std::uint32_t address,
                                              Instruction& out) {
  static_assert(std::is_trivially_copyable_v<Instruction>);
  constexpr std::size_t kUsualBytes = offsetof(Instruction, operand_slots) + (Shape::kUsualOperands * sizeof(Operand));
  std::memcpy(static_cast<void*>(&out), &shape.instruction, kUsualBytes);
  out.bits = word;
  out.address = address;
  fill_scheduling(word[1], out.scheduling);
  out.guard = guard_of(guard_bits(word, shape.guard_mask), out.guard.uniform);
  for (const BitTerm& term : shape.terms) {
    out.operand_slots[term.operand].value = sum_of(shape.instruction.operand_slots[term.operand].value, term.of(word));
  }
  if (!shape.is_usual) fill_unusual(shape, word, out);
}

// Converts to its instruction, which lets a vector construct that in place without clearing or copying all of it.
struct PendingInstruction {
  const Shape& shape;
  const Word& word;
  std::uint32_t address;

  [[gnu::always_inline]] operator Instruction() const {  // NOLINT(google-explicit-constructor)
    Instruction instruction;
    fill_shape(shape, word, address, instruction);
    return instruction;
  }
};

}  // namespace sassscope::sass
