// The arrays that tools/sass_tables compiles from spec/. Private to the decoder and the formatter.
//
// Every decision is a walk through one graph. A reference is either a leaf (kLeaf | index) or a node
// (first edge << 11 | first bit << 4 | mask), which looks at those bits of the word and takes that edge. The walk
// from a form's root ends at a Layout; the walk from each of its steps ends at a Part. Leaf 0 means unknown.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "model/instruction.hpp"

namespace sassscope::sass::tables {

inline constexpr std::uint32_t kLeaf = 1U << 31;
inline constexpr std::size_t kMaxSegment = 48;  // kPieceText ends in this much padding.

enum class GuardFile : std::uint8_t { None, Predicate, UniformPredicate };

struct Target {
  std::uint32_t sm;
  std::uint32_t first_form;  // Of 8,192 in kFormNumbers, by bits 0-11 and bit 91.
};

// What matters of one half of a word: some bits, and whether some fields each hold one value, such as RZ.
struct HalfKey {
  std::uint64_t choice_bits;
  std::uint64_t tested_values;
  std::uint64_t tested_tops;  // The highest bit of each such field. It is no choice bit.
  std::uint64_t tested_rests;
};

// Two words of a form with the same keys take the same path through the graph, and have RZ and PT in the same places.
struct Form {
  std::array<HalfKey, 2> halves;
  std::uint32_t root;
  std::uint16_t schedule;
  GuardFile guard;
};

// The scheduling bits that a form accepts.
struct Schedule {
  std::array<std::uint8_t, 2048> reuse_sets;  // A bit for each value of bits 122-124, by bits 105-115.
};

struct Layout {
  std::uint32_t first_step;
  std::uint16_t opcode;
  std::uint8_t modifier_steps;  // They come first; then one step for each operand, printed or hidden.
  std::uint8_t steps;
  Operation operation;
  Precision precision;
  MemorySpace space;
  std::uint8_t access_bytes;
  Flow flow;
};

// Some modifiers and what they change, or one printed operand and its values.
struct Part {
  std::uint16_t first_rule;
  std::uint16_t piece;
  std::uint8_t rules;
  Operation operation;        // Unknown: as the layout says.
  std::uint8_t access_bytes;  // 0: as the layout says.
  bool conditional;
  bool traps;
};

struct BitRun {
  std::uint8_t first;
  std::uint8_t width;
};

// value = offset + scale * bits
struct Encoding {
  std::int64_t scale;  // A power of two, or its negative.
  std::int64_t offset;
  std::uint64_t sign_bit;      // 0 if it is unsigned.
  std::array<BitRun, 3> runs;  // Least significant first. Unused ones have no width.
};

// Text with holes for values: segment, value, segment, ...
struct Piece {
  std::uint32_t text;
  std::uint8_t holes;
  std::array<std::uint8_t, 4> lengths;
};

struct Mnemonic {
  std::array<char, 24> name;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): only the generated file knows their sizes.
extern const std::uint32_t kEdges[];
extern const std::uint32_t kSteps[];
extern const std::uint16_t kFormNumbers[];
extern const Form kForms[];  // Form 0 accepts no schedule.
extern const Schedule kSchedules[];
extern const Target kTargets[];
extern const Layout kLayouts[];
extern const Part kParts[];
// Operands, complete but for their positions. `value` is the number of RZ or PT in the operand's file, or -1.
extern const Operand kOperandRules[];
extern const Encoding kEncodings[];
extern const Piece kPieces[];
extern const char kPieceText[];
extern const Mnemonic kMnemonics[];  // "UNKNOWN", then sorted.
// A line for each mnemonic after "UNKNOWN": it and its modifiers, each with a hex mask of kTargets. "LDS:fff 128:fff"
extern const char kVocabulary[];
// NOLINTEND(modernize-avoid-c-arrays)
extern const std::size_t kPieceCount;
extern const std::size_t kTargetCount;
extern const std::size_t kMnemonicCount;

}  // namespace sassscope::sass::tables
