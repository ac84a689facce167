// A function's instructions with optional columns, whichever instruction set they are in. Whatever shows instructions
// takes them from here. A library has hundreds of millions, so all text lies in one buffer, each column is an array
// that is empty unless it was asked for, and a listing that is filled again reuses its memory.
#pragma once

#include <cstdint>
#include <sassscope/results/disassembly.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_buffer.hpp"
#include "model/instruction.hpp"
#include "study/listing/columns.hpp"

namespace sassscope {

class SourceFiles;
struct VendorDisassembly;

struct ListingOptions {
  bool lines = false;       // The file and line of each instruction, with inlining.
  bool source = false;      // Those, and the text of the line.
  bool ptx = false;         // The PTX instruction that it came from.
  bool scheduling = false;  // Stall count, yield and barriers.
  bool raw = false;         // The words, and for people the padding.
  bool names = false;       // For people: labels, and names for constants and callees.
  bool analysis = false;    // The columns that analyses fill. It leaves out the padding.

  [[nodiscard]] bool wants_lines() const { return lines || source; }
};

// "B0-2---:R1:W3:Y:S04": the barriers waited for, the read and write barriers, yield, and the stall count.
inline constexpr std::size_t kSchedulingTextBytes = 19;
char* put_scheduling(char* out, const Scheduling& scheduling);

// It refers to no input, so a copy can be kept.
struct Listing {
  static constexpr std::uint32_t kNone = 0xFFFFFFFF;
  static constexpr std::size_t kMarginRoom = 128;
  enum class Language : std::uint8_t { Sass, OtherMachineCode, Ir };

  struct Text {
    std::uint32_t begin = 0;  // In `letters`.
    std::uint32_t size = 0;
  };
  struct Line {
    std::uint32_t address = 0;  // Bytes from the function's start; for IR, an index.
    Text text;
    std::uint8_t guard_size = 0;  // Of SASS's "@P0 ".
    Operation operation = Operation::Unknown;
  };
  struct Remark {
    enum class Kind : std::uint8_t {
      Label,    // It stands before the line.
      Callee,   // A label that starts a function inside this one.
      Target,   // A name for the address that ends the line's text.
      Comment,  // What the line refers to: "param 2", "blockDim.x", "low half of &counter".
    };
    std::uint32_t line = 0;
    Kind kind = Kind::Label;
    Text text;
  };
  struct Origin {
    results::InstructionSource source;  // For PTX, only `line`.
    std::uint32_t call_site = kNone;    // An earlier origin.
    std::string place;                  // With `names`: "math.cuh:4 in inner, from kernel.cu:15". For PTX, the text.
  };
  struct Origins {
    std::vector<Origin> all;
    std::vector<std::uint32_t> of_line;  // Empty without line information.

    [[nodiscard]] const Origin* numbered(std::uint32_t number) const {
      return number == kNone ? nullptr : &all[number];
    }
    // The innermost, or null.
    [[nodiscard]] const Origin* at(std::size_t line) const {
      return of_line.empty() ? nullptr : numbered(of_line[line]);
    }
  };
  struct Figures {
    const InstructionColumn* column = nullptr;
    std::vector<results::Figure> of_line;
  };

  // Replaces the contents. The study need not have decoded anything, but must be `decodable` unless there is `vendor`,
  // NVIDIA's text for a target that we have no tables for. `source` takes `sources`. Throws as `decodable` does.
  void fill(const KernelStudy& study, const ListingOptions& wanted, SourceFiles* sources = nullptr,
            const VendorDisassembly* vendor = nullptr);

  [[nodiscard]] std::string_view text(Text part) const { return {letters.text().data() + part.begin, part.size}; }
  [[nodiscard]] std::string_view text(std::size_t line) const { return text(lines[line].text); }
  // The first line at or after `address`.
  [[nodiscard]] std::uint32_t line_at(std::uint32_t address) const;
  // How many lines people see.
  [[nodiscard]] std::size_t shown() const { return lines.size() - (options.raw ? 0 : padding); }
  // Whether an instruction has more than its address and text.
  [[nodiscard]] bool has_columns() const;
  // The line's words and scheduling bits for people, if it has them, each after two spaces. It needs `kMarginRoom`.
  char* put_margin(char* end, std::size_t line) const;
  [[nodiscard]] results::ByName<results::Figure> figures_at(std::size_t line) const;
  // A line with all of its columns.
  [[nodiscard]] results::DisassembledInstruction instruction(std::size_t line) const;

  // For `fill`.
  [[nodiscard]] Text text_since(std::size_t begin) const {
    return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(letters.size() - begin)};
  }
  Text add_text(std::string_view part) {
    letters.append(part);
    return text_since(letters.size() - part.size());
  }
  Text add_label_text(std::uint32_t address);  // ".L_01a0"
  void sort_labels();                          // It drops the repeats.

  ListingOptions options;
  Language language = Language::Sass;
  std::string_view disassembler;  // "sassscope", "nvdisasm" or "llvm".
  bool plain = true;              // No format has to escape an instruction's text.
  std::size_t padding = 0;        // How many of the last lines only fill a gap.
  std::size_t unknown = 0;        // How many could not be decoded.
  TextBuffer letters;
  std::vector<Line> lines;  // The two operations of a dual-issue instruction share one.

  std::vector<Remark> labels;  // By line, as are the notes.
  std::vector<Remark> notes;   // Targets and comments.
  std::vector<Text> words;     // For each line, its encoding: "0x7e020280 0xbf810000".
  std::vector<Scheduling> scheduling;
  Origins source;
  Origins ptx;
  std::vector<Figures> figures;
  std::vector<std::string> measured;  // For people: each line's `measured_remark`, if the kernel is from a recording.
};

}  // namespace sassscope
