// `Decoder::spell`. A stencil is the text of a shape with its pieces joined, so that spelling a word takes a few copies
// and no `Instruction`.
#include <algorithm>
#include <utility>

#include "base/text_buffer.hpp"
#include "isa/sass/filling.hpp"
#include "isa/sass/formatter.hpp"
#include "isa/sass/pieces.hpp"
#include "isa/sass/shape_cache.hpp"

namespace sassscope::sass {
namespace {

// The texts of all registers and of small integers, so that one branch serves for most values.
constexpr std::size_t kRegistersInFile = kFixedName + 1;
constexpr std::size_t kFirstIntegerText = kRegisterFiles * kRegistersInFile;
constexpr std::size_t kSmallIntegers = 0x1000;
constexpr std::size_t kEmptyText = kFirstIntegerText + kSmallIntegers;
using ValueTexts = std::array<RegisterName, kEmptyText + 1>;

constexpr ValueTexts kValueTexts = [] {
  ValueTexts texts{};
  for (std::size_t at = 0; at < kFirstIntegerText; ++at)
    texts[at] = kRegisterNames[at / kRegistersInFile][at % kRegistersInFile];
  for (std::size_t number = 0; number < kSmallIntegers; ++number) {
    RegisterName& name = texts[kFirstIntegerText + number] = {{'0', 'x'}, 2};
    for (const unsigned shift : {8U, 4U, 0U}) {
      if (number >> shift != 0 || shift == 0) name.text[name.length++] = "0123456789abcdef"[number >> shift & 0xF];
    }
  }
  return texts;
}();

struct alignas(64) Stencil {
  // Stretches of text are copied at these lengths, which is quicker than at their own.
  static constexpr std::size_t kLongestFirstStretch = 32;
  static constexpr std::size_t kLongestStretch = 16;
  // A loop of a varying length is often mispredicted, so this many holes are always filled, some of them with nothing.
  static constexpr std::size_t kUsualHoles = 4;

  struct Hole {
    BitTerm term;
    std::int32_t constant = 0;
    std::uint16_t first_text = kEmptyText;  // In `kValueTexts`,
    std::uint16_t texts = 1;                // which has the values below this.
    std::uint16_t encoding = 0;
    OperandKind kind = OperandKind::Register;
    std::uint8_t letters_after = 0;
  };

  Word key = {~std::uint64_t{0}, 0};  // No form has this number.
  Operation operation = Operation::Unknown;
  bool refers = false;
  bool fits = false;            // Otherwise the word has to be decoded.
  bool ends_in_target = false;  // A code address follows the stencil's text.
  bool may_end_in_space = false;
  bool uniform_guard = false;
  std::uint8_t guard_mask = 0;
  std::uint8_t first_letters = 0;
  std::uint8_t hole_count = 0;
  std::array<char, 44> letters{};  // As many as fill three cache lines.
  std::array<Hole, Shape::kUsualTerms> holes;
};
static_assert(sizeof(Stencil) == 3 * 64 && sizeof(Stencil::holes) >= Stencil::kLongestFirstStretch);

bool refers_to_something(const Instruction& instruction) {
  const auto refers = [](const Operand& operand) {
    return operand.role == OperandRole::ConstantBank || operand.kind == OperandKind::CodeAddress;
  };
  return !instruction.known() || instruction.flow == Flow::IndirectBranch || instruction.flow == Flow::IndirectCall ||
         std::ranges::any_of(instruction.operands(), refers);
}

Stencil::Hole hole_for(const Operand& operand, const BitTerm& term) {
  Stencil::Hole hole{.term = term,
                     .constant = static_cast<std::int32_t>(operand.value),
                     .texts = 0,
                     .encoding = operand.encoding,
                     .kind = operand.kind};
  if (operand.kind <= OperandKind::Scoreboard) {
    hole.first_text = static_cast<std::uint16_t>(static_cast<std::size_t>(operand.kind) * kRegistersInFile);
    hole.texts = kRegistersInFile;
  } else if (operand.kind == OperandKind::Integer) {
    hole.first_text = kFirstIntegerText;
    hole.texts = kSmallIntegers;
  }
  return hole;
}

Stencil cut_stencil(const Shape& shape) {
  const Instruction& instruction = shape.instruction;
  Stencil stencil{.key = instruction.bits,
                  .operation = instruction.operation,
                  .refers = refers_to_something(instruction),
                  .fits = instruction.known(),
                  .uniform_guard = instruction.guard.uniform,
                  .guard_mask = shape.guard_mask};
  std::size_t letters = 0;
  const auto on_text = [&](std::string_view text) {
    const bool first = stencil.hole_count == 0;
    std::uint8_t& stretch = first ? stencil.first_letters : stencil.holes[stencil.hole_count - 1].letters_after;
    stencil.fits &= stretch + text.size() <= (first ? Stencil::kLongestFirstStretch : Stencil::kLongestStretch) &&
                    letters + text.size() <= stencil.letters.size() && (text.empty() || !stencil.ends_in_target);
    if (!stencil.fits) return;
    if (!text.empty()) stencil.may_end_in_space = text.ends_with(' ');
    std::ranges::copy(text, stencil.letters.begin() + static_cast<std::ptrdiff_t>(letters));
    stretch += static_cast<std::uint8_t>(text.size());
    letters += text.size();
  };
  const auto on_hole = [&](const Operand& operand) {
    const auto is_its = [&](const BitTerm& each) {
      return each.mask != 0 && &instruction.operand_slots[each.operand] == &operand;
    };
    stencil.fits &= !stencil.ends_in_target;
    if (&operand == instruction.code_address()) {
      stencil.ends_in_target = true;
      stencil.may_end_in_space = false;
      return;
    }
    stencil.fits &= operand.kind != OperandKind::CodeAddress && std::ranges::none_of(shape.more_terms, is_its);
    const auto term = std::ranges::find_if(shape.terms, is_its);
    if (term == shape.terms.end()) {
      std::array<char, kMaxTextBytes> text{};
      return on_text({text.data(), write_value(operand, text.data())});
    }
    stencil.fits &= std::in_range<std::int32_t>(operand.value);
    stencil.holes[stencil.hole_count++] = hole_for(operand, *term);
    stencil.may_end_in_space = !operand.is_register() && operand.kind != OperandKind::Integer;
  };
  for_each_piece(instruction, on_text, on_hole);
  return stencil;
}

[[gnu::noinline]] char* write_other_value(const Stencil::Hole& hole, std::int64_t value, char* out) {
  return write_value({.value = value, .encoding = hole.encoding, .kind = hole.kind}, out);
}

[[gnu::always_inline]] inline char* fill_stencil(const Stencil& stencil, const Word& word, char* out) {
  const char* letters = reinterpret_cast<const char*>(&stencil) + offsetof(Stencil, letters);
  const auto copy = [&](std::size_t count, std::size_t longest) {
    std::memcpy(out, letters, longest);
    letters += count;
    out += count;
  };
  const auto fill = [&](const Stencil::Hole& hole) {
    const std::int64_t value = sum_of(hole.constant, hole.term.of(word));
    if (static_cast<std::uint64_t>(value) < hole.texts) [[likely]] {
      out = write_name(kValueTexts[hole.first_text + static_cast<std::size_t>(value)], out);
    } else {
      out = write_other_value(hole, value, out);
    }
    copy(hole.letters_after, Stencil::kLongestStretch);
  };
  copy(stencil.first_letters, Stencil::kLongestFirstStretch);
#pragma GCC unroll 4
  for (std::size_t at = 0; at < Stencil::kUsualHoles; ++at) fill(stencil.holes[at]);
  static_assert(Stencil::kUsualHoles + 1 == Shape::kUsualTerms);
  if (stencil.hole_count > Stencil::kUsualHoles) fill(stencil.holes.back());
  return stencil.may_end_in_space ? without_last_space(out) : out;
}

// With the space after it, by whether it is uniform and by its bits.
using GuardTexts = std::array<std::array<RegisterName, 16>, 2>;

GuardTexts spell_guards() {
  GuardTexts texts{};
  for (const bool uniform : {false, true}) {
    for (unsigned bits = 0; RegisterName& name : texts[uniform ? 1 : 0]) {
      std::array<char, kMaxTextBytes> text{};
      char* end = write_guard({.guard = guard_of(bits++, uniform)}, text.data());
      if (end != text.data()) *end++ = ' ';
      name.length = static_cast<std::uint8_t>(end - text.data());
      std::copy(text.data(), end, name.text.begin());
    }
  }
  return texts;
}

}  // namespace

void Decoder::spell(std::span<const std::uint8_t> code, TextBuffer& letters, std::vector<SpelledInstruction>& out,
                    std::vector<Instruction>& referring) const {
  static const GuardTexts kGuardTexts = spell_guards();
  thread_local std::vector<Stencil> kept(1);  // By the number of the shape, as far as it has been needed.
  std::vector<Stencil>& stencils = kept;
  stencils.reserve(ShapeCache::kCapacity);
  ShapeCache& shapes = ShapeCache::of_this_thread();
  const auto stencil_of = [&](const Lookup& lookup) -> const Stencil& {
    if (*lookup.place < stencils.size() && same_key(stencils[*lookup.place].key, lookup.key))
      return stencils[*lookup.place];
    const Shape& shape = shapes.find(lookup);
    if (*lookup.place >= stencils.size()) stencils.resize(*lookup.place + std::size_t{1});
    return stencils[*lookup.place] = cut_stencil(shape);
  };

  out.resize(code.size() / kInstructionBytes);
  referring.clear();
  letters.room(2 * code.size());  // About what it takes, so that it is not copied as it grows.
  const auto prepare = [&](std::uint16_t place) {
    prefetch_lines<3>(stencils[std::min<std::size_t>(place, stencils.size() - 1)]);
  };
  shapes.for_each_word(forms_, code, prepare, [&, next = out.data()](const Lookup& lookup, std::uint32_t address) {
    const Stencil& stencil = stencil_of(lookup);
    const RegisterName& guard = kGuardTexts[stencil.uniform_guard ? 1 : 0][guard_bits(lookup.word, stencil.guard_mask)];
    char* const start = letters.room(kMaxTextBytes);
    char* end = write_name(guard, start);
    if (stencil.fits) [[likely]] {
      end = fill_stencil(stencil, lookup.word, end);
    } else {
      end = write_body(PendingInstruction{shapes.find(lookup), lookup.word, address}, end);
    }
    if (stencil.refers) {
      referring.emplace_back(PendingInstruction{shapes.find(lookup), lookup.word, address});
      if (stencil.fits && stencil.ends_in_target) end = write_value(*referring.back().code_address(), end);
    }
    next[address / kInstructionBytes] = {static_cast<std::uint32_t>(letters.size()),
                                         static_cast<std::uint16_t>(end - start), guard.length, stencil.operation};
    letters.advance_to(end);
  });
}

}  // namespace sassscope::sass
