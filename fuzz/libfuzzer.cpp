// sassscope-fuzz --reader=NAME [libFuzzer's options] CORPUS...
#include <sys/time.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "container/elf.hpp"
#include "fuzz/readers.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace sassscope::fuzz {
namespace {

constexpr std::size_t kInputsPerCommand = 8;
// Of processor time, which unlike libFuzzer's own limit holds on a busy machine.
constexpr time_t kMostSeconds = 10;

const Reader* chosen_reader = nullptr;

void on_slow_input(int /*signal*/) {
  static_cast<void>(std::fputs("ERROR: this input took more than 10 seconds\n", stderr));
  std::abort();
}

void allow_seconds(time_t seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// One of the reader's sections, or nothing.
Bytes pick_section(Bytes file, unsigned seed) {
  std::vector<Bytes> sections;
  attempt([&] {
    const Elf elf(file);
    for (const ElfSection& section : elf.sections()) {
      const bool wanted = section.name.starts_with(chosen_reader->sections) && section.type != ElfSection::kNoBits;
      if (wanted && section.size != 0 && file.holds(section.offset, section.size)) {
        sections.push_back(file.slice(section.offset, section.size));
      }
    }
  });
  return sections.empty() ? Bytes() : sections[seed % sections.size()];
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  constexpr std::string_view kOption = "--reader=";
  std::string_view name;
  for (const std::string_view argument : std::span(*argv, static_cast<std::size_t>(*argc))) {
    if (argument.starts_with(kOption)) name = argument.substr(kOption.size());
  }
  chosen_reader = &reader_named(name);
  static_cast<void>(std::signal(SIGPROF, on_slow_input));
  return 0;
}

// In an ELF file, a change of length moves every table after it. So most changes stay within one section.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  const bool within = !chosen_reader->sections.empty() && seed % 8 != 0;
  const Bytes section = within ? pick_section(Bytes({data, size}), seed / 8) : Bytes();
  if (section.empty()) return LLVMFuzzerMutate(data, size, most);
  LLVMFuzzerMutate(data + (section.data() - data), section.size(), section.size());
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const bool deep = std::hash<std::string_view>()(Bytes({data, size}).text()) % kInputsPerCommand == 0;
  allow_seconds(kMostSeconds);
  run_reader(*chosen_reader, {data, size}, deep ? Depth::Commands : Depth::Parser);
  allow_seconds(0);
  return 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace sassscope::fuzz
