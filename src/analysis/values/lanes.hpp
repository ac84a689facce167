// What `Values` come to in the 32 lanes of one warp. A word of the launch that nobody gave gets a typical value, and
// whatever follows from it is marked as assumed. Loaded data gets no value at all, but where every lane adds the same
// data, the distances between the lanes are kept.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "analysis/program.hpp"

namespace sassscope {

inline constexpr unsigned kLanes = 32;
using LaneMask = std::uint32_t;
inline constexpr LaneMask kAllLanes = UINT32_MAX;
using LaneWords = std::array<std::uint32_t, kLanes>;

// Loops over lanes that read this, and do not shift, become vector instructions.
inline constexpr auto kLaneBits = [] {
  LaneWords bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// A value's source among the words of the launch: a byte offset into the parameters, or one of these.
using WordSource = std::uint16_t;
inline constexpr WordSource kNoWord = 0xFFFF;
inline constexpr WordSource kOtherWords = 0xFFFE;  // Several, or one that is no parameter.

// All that is known of a value but its words.
struct LaneFacts {
  enum Flag : std::uint8_t {
    kData = 1,      // Its opaque lanes come from loaded data, and not from an instruction without an effect.
    kVarying = 2,   // They may differ from each other by more than their words do.
    kSteps = 4,     // A term of it changes with the thread, block or iteration, and has no assumed factor.
    kShared = 8,    // It comes from the generic address of shared memory.
    kArgument = 16  // It comes from a parameter.
  };

  LaneMask opaque = 0;          // Lanes whose word is not known.
  LaneMask assumed = 0;         // Lanes whose word might be another in another launch.
  WordSource source = kNoWord;  // The assumed word that it depends on.
  WordSource factor = kNoWord;  // The assumed word that the differences between its lanes depend on.
  std::uint8_t flags = 0;
  bool uniform = true;        // Then only the first word is set.
  std::uint8_t low_bits = 0;  // How many of an opaque word's lowest bits are right all the same.

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
};

struct Lanes : LaneFacts {  // NOLINT(cppcoreguidelines-pro-type-member-init): its words are many, and always set.
  LaneWords words;

  [[nodiscard]] std::uint32_t operator[](unsigned lane) const { return words[uniform ? 0 : lane]; }
  [[nodiscard]] const LaneFacts& facts() const { return *this; }
  // The lanes whose word is not 0.
  [[nodiscard]] LaneMask holds() const;
  // Takes the lanes of `mask` from `other`.
  void blend(const Lanes& other, LaneMask mask);
};

// Field by field. A processor stalls on a wide copy of fields that it has just written one by one.
[[gnu::always_inline]] inline void set_facts(Lanes& result, const LaneFacts& facts) {
  result.opaque = facts.opaque;
  result.assumed = facts.assumed;
  result.source = facts.source;
  result.factor = facts.factor;
  result.flags = facts.flags;
  result.low_bits = facts.low_bits;
}

[[gnu::always_inline]] inline void set_uniform(Lanes& result, std::uint32_t word, const LaneFacts& facts = {}) {
  set_facts(result, facts);
  result.uniform = true;
  result.words[0] = word;
}

// It copies only the words that are set.
inline void copy_lanes(Lanes& result, const Lanes& value) {
  value.uniform ? set_uniform(result, value.words[0], value.facts()) : void(result = value);
}

// A word of constant memory, as far as the launch tells it.
struct LaunchWord {
  LaneFacts facts;
  std::uint32_t value = 0;
};

// One warp of a launch.
struct Warp {
  std::array<LaneWords, 3> thread{};
  std::array<std::uint32_t, 3> block{};
  bool block_assumed = false;
  LaneMask lanes = kAllLanes;
};

// Values are worked out when they are asked for, and kept until a merge that they depend on changes.
class LaneValues {
 public:
  using Constants = std::function<LaunchWord(std::uint32_t bank, std::uint32_t offset)>;
  using LoadAddresses = std::vector<std::pair<std::uint32_t, ValueId>>;

  // `program.values` must already hold every value that will be asked for. It refers to its arguments.
  LaneValues(const Program& program, const Constants& constants);
  LaneValues(const LaneValues&) = delete;
  LaneValues& operator=(const LaneValues&) = delete;
  ~LaneValues();

  void start(const Warp& warp);
  // `active` are the lanes that a vote sees. The result is valid until a merge changes.
  const Lanes& of(ValueId id, LaneMask active);
  // It changes whenever the result of `of` does.
  [[nodiscard]] std::uint32_t version(ValueId id) const { return storage_.versions[id]; }

  [[nodiscard]] bool is_of_this_warp(ValueId id) const { return storage_.versions[id] >= started_; }

  // The value of a merge, to be changed. Call `merges_changed` afterward.
  Lanes& merge(ValueId id);
  void merges_changed(std::uint32_t block);

  // What is known of a result that no effect describes. Call it for each Loaded or Unknown value, before `start`.
  static std::uint8_t opaque_flags(const Program& program, ValueId leaf, int steps = 24);
  void set_opaque(ValueId leaf, std::uint8_t flags);
  // In place of that, for loads by their instructions: the results are the same in all lanes whenever the address is.
  void set_load_addresses(LoadAddresses loads);

 private:
  struct Storage {
    std::vector<Lanes> lanes;
    std::vector<std::uint32_t> versions;
    std::vector<std::uint32_t> changes;  // By `Value::depth`: the version at which that block's merges last changed.
  };
  static Storage& spare_storage();

  const Lanes& get(ValueId id);
  const Lanes& refresh(ValueId id);
  void work_out(const Value& value, Lanes& result);
  void read_special(Special which, Lanes& result) const;
  void read_constant(std::uint32_t bank, const Lanes& offset, Lanes& result) const;
  void read_loaded(std::uint32_t index, Lanes& result);
  void select(const Value& value, Lanes& result);

  const Program& program_;
  const Constants& constants_;
  const Warp* warp_ = nullptr;
  LaneMask active_ = kAllLanes;
  std::uint32_t now_ = 1;
  std::uint32_t started_ = 1;
  int depth_ = 0;
  Storage storage_;
  LoadAddresses load_addresses_;  // Sorted.
};

}  // namespace sassscope
