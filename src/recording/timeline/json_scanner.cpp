#include "recording/timeline/json_scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/json_reader.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/text/decimal.hpp"

namespace sassscope::recording {
namespace {

constexpr std::uint64_t kEveryByte = 0x0101010101010101;
constexpr std::uint64_t kLowSevenBits = 0x7F * kEveryByte;

// The top bit of each byte of `word` that is `letter`.
constexpr std::uint64_t bytes_equal(std::uint64_t word, char letter) {
  word ^= kEveryByte * static_cast<unsigned char>(letter);
  return ~(((word & kLowSevenBits) + kLowSevenBits) | word | kLowSevenBits);
}

// Up to eight bytes from `at` on, filled with zeros.
std::uint64_t word_at(std::string_view text, std::size_t at) {
  std::uint64_t word = 0;
  if (text.size() - at >= sizeof(word)) {
    std::memcpy(&word, text.data() + at, sizeof(word));
  } else {
    std::memcpy(&word, text.data() + at, text.size() - at);
  }
  return word;
}

std::size_t find_end_of_plain_text(std::string_view text, std::size_t at) {
  for (; at < text.size(); at += 8) {
    const std::uint64_t word = word_at(text, at);
    const std::uint64_t found = bytes_equal(word, '"') | bytes_equal(word, '\\');
    if (found != 0) return at + (std::countr_zero(found) / 8);
  }
  return text.size();
}

// The C library searches several times as fast, which pays in long names.
std::size_t skip_long_text(std::string_view text, std::size_t at) {
  constexpr std::size_t kMostSkipped = 2048;
  std::string_view plain = text.substr(at, kMostSkipped);
  for (const char stop : {'"', '\\', '\n'}) plain = plain.substr(0, plain.find(stop));
  return at + plain.size();
}

bool is_json_space(char letter) { return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t'; }

}  // namespace

JsonScanner::JsonScanner(NextPiece next, std::string origin) : next_(std::move(next)), origin_(std::move(origin)) {
  if (refill() && piece_.starts_with("\xEF\xBB\xBF")) at_ = 3;
}

bool JsonScanner::refill() {
  earlier_bytes_ += std::exchange(piece_, {}).size();
  at_ = 0;
  piece_ = next_();
  return !piece_.empty();
}

void JsonScanner::require_more() {
  if (at_ < piece_.size() || refill()) return;
  throw Error(origin_, fmt::format("truncated: the trace is cut short after {} bytes", with_commas(earlier_bytes_)));
}

void JsonScanner::fail(std::string_view cause) const {
  throw Error(origin_, fmt::format("corrupt JSON: {}", cause), earlier_bytes_ + at_);
}

bool JsonScanner::at_end() {
  do {
    while (at_ < piece_.size() && is_json_space(piece_[at_])) ++at_;
  } while (at_ == piece_.size() && refill());
  return piece_.empty();
}

char JsonScanner::peek() {
  if (at_end()) require_more();
  return piece_[at_];
}

char JsonScanner::take() {
  require_more();
  return piece_[at_++];
}

bool JsonScanner::enter(char bracket) {
  if (peek() != bracket) {
    skip();
    return false;
  }
  ++at_;
  return first_ = true;
}

bool JsonScanner::next_element() {
  if (!std::exchange(first_, false) && peek() != ']') {
    if (peek() != ',') fail("a comma or a closing bracket is missing");
    ++at_;
  }
  if (peek() != ']') return true;
  ++at_;
  return false;
}

std::optional<std::string_view> JsonScanner::next_key() {
  if (!std::exchange(first_, false) && peek() != '}') {
    if (peek() != ',') fail("a comma or a closing brace is missing");
    ++at_;
  }
  if (peek() == '}') {
    ++at_;
    return std::nullopt;
  }
  if (peek() != '"') fail("a key is missing");
  std::string_view key = take_string();
  if (at_ == piece_.size() || piece_[at_] != ':') {
    key = kept_ = std::string(key);  // Its piece may end before the colon.
    if (peek() != ':') fail("a colon is missing");
  }
  ++at_;
  return key;
}

// Eight bytes at a time. Within them, only quotes, backslashes, brackets and line ends are looked at, and quotes alone
// are only counted.
void JsonScanner::leave() {
  first_ = false;
  constexpr unsigned kWordsOfLongText = 4;
  bool quoted = false;
  for (std::uint64_t depth = 1; depth != 0;) {
    require_more();
    const std::string_view text = piece_;
    std::size_t at = at_;
    std::uint64_t stops = 0;
    for (unsigned plain_words = 0; at < text.size() && stops == 0; at += 8) {
      if (plain_words == kWordsOfLongText && quoted) at = skip_long_text(text, at);
      const std::uint64_t word = word_at(text, at);
      const std::uint64_t folded = word | (0x20 * kEveryByte);  // Square brackets become braces.
      stops = bytes_equal(folded, '{') | bytes_equal(folded, '}') | bytes_equal(word, '\\') | bytes_equal(word, '\n');
      const std::uint64_t quotes_before = bytes_equal(word, '"') & (stops - 1) & ~stops;
      plain_words = quotes_before == 0 ? plain_words + 1 : 0;
      quoted ^= (((quotes_before >> 7U) * kEveryByte) >> 56U & 1U) != 0;
    }
    at_ = stops == 0 ? text.size() : at - 8 + (std::countr_zero(stops) / 8);
    if (stops == 0) continue;
    const char letter = text[at_];
    // A stray quote would otherwise hide the events that follow.
    if (letter == '\n' && quoted) fail("a string is not closed");
    ++at_;
    if (letter == '\\') take();
    if (!quoted && (letter == '{' || letter == '[')) ++depth;
    if (!quoted && (letter == '}' || letter == ']')) --depth;
  }
}

std::string_view JsonScanner::take_string() {
  ++at_;
  kept_.clear();
  for (bool escaped = false;;) {
    require_more();
    const std::size_t end = find_end_of_plain_text(piece_, at_);
    const std::string_view plain = piece_.substr(at_, end - at_);
    at_ = std::min(end + 1, piece_.size());
    const bool closed = end < piece_.size() && piece_[end] == '"';
    if (closed && kept_.empty()) return plain;
    if (kept_.size() + plain.size() > 16 * limits::kNameBytes) fail("a string is longer than the limit of 16 MiB");
    kept_ += plain;
    if (closed && escaped) {
      // A name with a stray backslash stays as it was written.
      if (const auto value = try_parse_json('"' + kept_ + '"'); value.is_string()) kept_ = value.get<std::string>();
    }
    if (closed) return kept_;
    if (end == piece_.size()) continue;
    escaped = true;
    kept_ += '\\';
    kept_ += take();
  }
}

std::string_view JsonScanner::take_word() {
  constexpr std::size_t kLongestWord = 1024;
  const auto ends_word = [](char letter) {
    return letter == ',' || letter == '}' || letter == ']' || letter == '"' || is_json_space(letter);
  };
  kept_.clear();
  do {
    require_more();
    const std::size_t start = at_;
    while (at_ < piece_.size() && !ends_word(piece_[at_])) ++at_;
    const std::string_view word = piece_.substr(start, at_ - start);
    if (kept_.empty() && at_ < piece_.size() && !word.empty()) return word;
    kept_ += word;
    if (kept_.empty() || kept_.size() > kLongestWord) fail("a value is missing");
  } while (at_ == piece_.size());
  return kept_;
}

void JsonScanner::skip() {
  const char first = peek();
  if (first == '{' || first == '[') {
    ++at_;
    leave();
  } else if (first == '"') {
    take_string();
  } else {
    take_word();
  }
}

std::string_view JsonScanner::string() {
  if (peek() == '"') return take_string();
  skip();
  return {};
}

std::optional<double> JsonScanner::number() {
  const char first = peek();
  if (first != '{' && first != '[') return parse_decimal(first == '"' ? take_string() : take_word());
  skip();
  return std::nullopt;
}

}  // namespace sassscope::recording
