#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/text_buffer.hpp"
#include "isa/sass/decoder.hpp"
#include "isa/sass/formatter.hpp"
#include "support/fixtures.hpp"

namespace sassscope {
namespace {

// What is remembered must never differ from what the decoder says, whatever the scheduling bits and the target.
TEST(Stencils, AgreeWithTheFormatter) {
  const auto cubin = test::compile_cubin("tests/fixtures/inlining.cu", {"-arch=sm_80"});
  Kernel kernel = test::find_kernel(*cubin, "nested");
  const auto original = kernel.code.span();
  std::mt19937_64 random(3);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 600; ++round) {
    std::vector<sass::Word> words;
    for (std::size_t index = 0; index < original.size() / sass::kInstructionBytes; ++index) {
      sass::Word& word = words.emplace_back(sass::word_at(original, index));
      const std::uint64_t half_of_the_bits = random() & sass::scheduling_mask()[1];
      word[1] ^= half_of_the_bits & random();
      if (random() % 8 == 0) word[random() % 2] ^= std::uint64_t{1} << (random() % 64);
    }
    const std::vector<unsigned> sms = sass::Decoder::supported_sms();
    kernel.target.sm = sms[random() % sms.size()];
    kernel.code = Bytes({reinterpret_cast<const std::uint8_t*>(words.data()), original.size()});
    std::vector<Instruction> expected;
    std::vector<Instruction> referring;
    TextBuffer letters;
    std::vector<sass::SpelledInstruction> spelled;
    if (const auto decoder = sass::Decoder::for_sm(kernel.target.sm)) {
      decoder->decode(kernel.code.span(), expected);
      decoder->spell(kernel.code.span(), letters, spelled, referring);
    }
    ASSERT_EQ(spelled.size(), words.size());
    for (std::size_t index = 0; index < expected.size(); ++index) {
      ASSERT_EQ(letters.text().substr(spelled[index].begin, spelled[index].size), sass::text(expected[index]));
    }
    for (const Instruction& each : referring)
      ASSERT_EQ(sass::text(each), sass::text(expected.at(each.address / sass::kInstructionBytes)));
    const auto has_target = [](const Instruction& each) { return each.code_address() != nullptr; };
    ASSERT_EQ(std::ranges::count_if(referring, has_target), std::ranges::count_if(expected, has_target));
  }
}

}  // namespace
}  // namespace sassscope
