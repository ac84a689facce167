#include "isa/sass/decoder.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "base/system/spare_buffer.hpp"
#include "isa/sass/filling.hpp"
#include "isa/sass/shape_cache.hpp"
#include "isa/sass/tables.hpp"

namespace sassscope::sass {
namespace {

static_assert(std::endian::native == std::endian::little);

std::uint64_t ones(unsigned width) { return (std::uint64_t{1} << width) - 1; }

}  // namespace

std::optional<Decoder> Decoder::for_sm(unsigned sm) {
  for (const tables::Target& target : std::span(tables::kTargets, tables::kTargetCount)) {
    if (target.sm == sm) return Decoder(&tables::kFormNumbers[target.first_form]);
  }
  return std::nullopt;
}

std::vector<unsigned> Decoder::supported_sms() {
  std::vector<unsigned> sms;
  for (const tables::Target& target : std::span(tables::kTargets, tables::kTargetCount)) sms.push_back(target.sm);
  return sms;
}

void Decoder::decode(Word word, std::uint32_t address, Instruction& out) const {
  ShapeCache& shapes = ShapeCache::of_this_thread();
  shapes.make_room(1);
  fill_shape(shapes.find(shapes.look_up(forms_, word)), word, address, out);
}

void Decoder::decode(std::span<const std::uint8_t> code, std::vector<Instruction>& out) const {
  ShapeCache& shapes = ShapeCache::of_this_thread();
  fit_spare_buffer(out, code.size() / kInstructionBytes);
  out.clear();
  shapes.for_each_word(
      forms_, code, [&](std::uint16_t place) { shapes.prefetch(place); },
      [&](const Lookup& lookup, std::uint32_t address) {
        out.emplace_back(PendingInstruction{shapes.find(lookup), lookup.word, address});
      });
}

Word word_at(std::span<const std::uint8_t> code, std::size_t index) {
  Word word;
  std::memcpy(word.data(), code.subspan(index * kInstructionBytes, kInstructionBytes).data(), kInstructionBytes);
  return word;
}

std::size_t count_without_padding(std::span<const Instruction> instructions) {
  std::size_t count = instructions.size();
  while (count > 0 && instructions[count - 1].operation == Operation::Nop) --count;
  if (count == 0) return 0;
  const Instruction& last = instructions[count - 1];
  const Operand* target = last.flow == Flow::Branch && !last.conditional() ? last.code_address() : nullptr;
  return target != nullptr && target->value == last.address ? count - 1 : count;
}

std::size_t opcode_count() { return tables::kMnemonicCount; }

std::string_view mnemonic(std::uint16_t opcode) {
  return tables::kMnemonics[opcode < tables::kMnemonicCount ? opcode : 0].name.data();
}

std::optional<std::uint16_t> find_opcode(std::string_view mnemonic) {
  const auto name_of = [](const tables::Mnemonic& entry) { return std::string_view(entry.name.data()); };
  const auto sorted = std::span(tables::kMnemonics, tables::kMnemonicCount).subspan(1);
  const auto found = std::partition_point(sorted.begin(), sorted.end(),
                                          [&](const tables::Mnemonic& entry) { return name_of(entry) < mnemonic; });
  if (found == sorted.end() || name_of(*found) != mnemonic) return std::nullopt;
  return static_cast<std::uint16_t>(found - sorted.begin() + 1);
}

Word operand_mask(const Operand& operand) {
  Word mask{};
  for (const tables::BitRun run : tables::kEncodings[operand.encoding].runs) {
    if (run.width == 0) break;
    mask[run.first / 64] |= ones(run.width) << (run.first % 64);
  }
  return mask;
}

Word scheduling_mask() { return {0, ((std::uint64_t{1} << 21) - 1) << kStallShift}; }

}  // namespace sassscope::sass
