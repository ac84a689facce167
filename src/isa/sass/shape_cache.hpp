// A shape is an instruction with every choice made but no value filled in, and the terms that give those values.
// Millions of instructions share a few thousand shapes, so each thread remembers those that it has met.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "isa/sass/decoder.hpp"
#include "isa/sass/tables.hpp"

namespace sassscope::sass {

// Where the scheduling bits lie in the word's high half.
inline constexpr unsigned kStallShift = 105 - 64;
inline constexpr unsigned kReuseShift = 122 - 64;
inline constexpr std::uint64_t kNoYield = std::uint64_t{1} << (109 - 64);
inline constexpr std::uint64_t kReuseFlags = std::uint64_t{0xF} << kReuseShift;

inline bool accepts(const tables::Schedule& schedule, std::uint64_t high) {
  const unsigned reuse_set = schedule.reuse_sets[(high >> kStallShift) % schedule.reuse_sets.size()];
  return ((reuse_set >> ((high >> kReuseShift) & 7)) & 1) != 0;
}

// In an instruction that yields, the reuse bits are no flags of its operands.
inline Word operand_bits(Word word) { return {word[0], (word[1] & kNoYield) == 0 ? word[1] & ~kReuseFlags : word[1]}; }

// Bits 12-15, or those of PT if `mask` is 0.
inline unsigned guard_bits(const Word& word, unsigned mask) {
  return ((static_cast<unsigned>(word[0] >> 12) ^ Guard::kTrue) & mask) ^ Guard::kTrue;
}

inline Guard guard_of(unsigned bits, bool uniform) {
  return {.index = static_cast<std::uint8_t>(bits & 7), .inverted = bits > 7, .uniform = uniform};
}

// The first `kLines` cache lines.
template <std::size_t kLines, typename T>
void prefetch_lines(const T& object) {
  for (std::size_t line = 0; line < kLines; ++line)
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + (line * 64));
}

inline bool same_key(const Word& one, const Word& other) { return ((one[0] ^ other[0]) | (one[1] ^ other[1])) == 0; }

// What one run of bits adds to the value of an operand.
struct BitTerm {
  std::uint32_t mask = 0;
  std::uint32_t inverted = 0;  // The bits whose weight is negative.
  std::uint8_t half = 0;
  std::uint8_t first = 0;
  std::uint8_t shift = 0;
  std::uint8_t operand = 0;

  [[nodiscard]] std::uint64_t of(const Word& word) const {
    return (((word[half] >> first) & mask) ^ inverted) << shift;
  }
};

// Values wrap around.
inline std::int64_t sum_of(std::int64_t value, std::uint64_t more) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(value) + more);
}

// A loop of a varying length is often mispredicted, so every instruction gets the same number of terms and operands
// first, some of them to no effect.
struct alignas(64) Shape {
  static constexpr std::size_t kUsualTerms = 5;
  static constexpr std::size_t kUsualOperands = 6;

  std::array<BitTerm, kUsualTerms>
      terms;                    // Those that add nothing come first, and the others are of different operands.
  std::uint8_t guard_mask = 0;  // 0xF if the word has a guard.
  bool is_usual = true;         // It has no more terms and operands than those, and no code address.
  Instruction instruction{};    // Its `bits` hold the key, and each operand the constant part of its value.
  std::vector<BitTerm> more_terms;
};

struct Lookup {
  Word word;
  Word key;  // The same for all words of one shape. The form's number takes the place of its and the guard's bits.
  std::uint16_t* place;  // The number of the shape, if it has been met and no other has taken its place.
};

class ShapeCache {
 public:
  static constexpr std::size_t kCapacity = 8192;

  static ShapeCache& of_this_thread();

  // Until it is called again, that many shapes can be found, and all stay valid.
  void make_room(std::size_t shapes) {
    if (shapes_.size() + shapes > kCapacity) clear();
  }

  [[gnu::always_inline]] Lookup look_up(const std::uint16_t* forms, const Word& word) {
    const std::uint16_t number = forms[(word[0] & 0xFFF) | (((word[1] >> (91 - 64)) & 1) << 12)];
    const tables::Form& form = tables::kForms[number];
    if (!accepts(tables::kSchedules[form.schedule], word[1])) [[unlikely]]
      return {word, {}, places_.data()};
    const Word key = {key_of(word[0], form.halves[0]) | number, key_of(operand_bits(word)[1], form.halves[1])};
    const std::uint64_t hash = (key[0] * 0x9E3779B97F4A7C15) + ((key[1] ^ (key[1] >> 31)) * 0xC2B2AE3D27D4EB4F);
    return {word, key, &places_[hash >> (64 - kPlaceBits)]};
  }

  const Shape& find(const Lookup& lookup) {
    const Shape& shape = shapes_[*lookup.place];
    return same_key(shape.instruction.bits, lookup.key) ? shape
                                                        : add(operand_bits(lookup.word), lookup.key, *lookup.place);
  }

  void prefetch(std::uint16_t place) const { prefetch_lines<4>(shapes_[place]); }

  // Finding a shape is a chain of loads that miss the cache, so each link is followed for a whole group of words at a
  // time. `prepare` gets each one's place a little before `visit` gets its lookup and address.
  void for_each_word(const std::uint16_t* forms, std::span<const std::uint8_t> code, const auto& prepare,
                     const auto& visit) {
    constexpr std::size_t kGroup = 32;
    std::array<Lookup, kGroup> room{};
    for (std::size_t first = 0; code.size() - first >= kInstructionBytes;) {
      const std::span group = std::span(room).first(std::min(kGroup, (code.size() - first) / kInstructionBytes));
      make_room(group.size());
      for (std::size_t at = first; Lookup& each : group) {
        Word word;
        std::memcpy(word.data(), &code[at], kInstructionBytes);
        each = look_up(forms, word);
        __builtin_prefetch(each.place);
        at += kInstructionBytes;
      }
      for (const Lookup& each : group) prepare(*each.place);
      for (const Lookup& each : group) {
        visit(each, static_cast<std::uint32_t>(first));
        first += kInstructionBytes;
      }
    }
  }

 private:
  static constexpr unsigned kPlaceBits = 16;

  // The sum carries into the top bit of each tested field whose other bits differ from its value.
  static std::uint64_t key_of(std::uint64_t half, const tables::HalfKey& key) {
    const std::uint64_t differing = half ^ key.tested_values;
    return (half & key.choice_bits) |
           ((((differing & key.tested_rests) + key.tested_rests) | differing) & key.tested_tops);
  }

  ShapeCache();

  void clear();
  const Shape& add(const Word& word, const Word& key, std::uint16_t& place);

  std::vector<std::uint16_t> places_;
  std::vector<Shape> shapes_;  // It grows as shapes are met, so that a small input touches little memory.
};

}  // namespace sassscope::sass
