// How often a loop's header runs each time the loop is entered. An unrolled loop has fewer trips than its source.
#pragma once

#include <cstdint>

namespace sassscope {

struct Program;

struct TripCount {
  enum class Kind : std::uint8_t {
    Unknown,
    Exact,
    AtMost,  // The counter would end it then, but it has other exits too, or a smaller block ends it sooner.
    Likely,  // The counter's start is unknown: this many if it is 0, as for the first thread of a strided loop.
  };

  Kind kind = Kind::Unknown;
  std::uint64_t trips = 0;
};

// The program keeps the answer, since each inner loop asks about the one around it.
TripCount count_trips(const Program& program, std::uint32_t loop);

}  // namespace sassscope
