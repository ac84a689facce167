// The one exception that bad input and failed system calls raise.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sassscope {

// `what()` is one line for the user: "libx.a > y.o: the section table is cut short (at offset 0x40)".
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}
  Error(std::string_view origin, std::string_view cause);
  Error(std::string_view origin, std::string_view cause, std::uint64_t offset);
};

// Whoever called the library asked it to stop.
class StopRequested : public std::exception {};

// The reader of our output went away, as `head` does. It is no `Error`: the program ends quietly.
class OutputClosed : public std::exception {};

}  // namespace sassscope
