#include "study/listing/listing.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "inputs/sources/source_files.hpp"
#include "isa/sets/instruction_sets.hpp"
#include "model/kernel_run.hpp"
#include "study/listing/sass_lines.hpp"
#include "study/measurements.hpp"
#include "toolchain/nvdisasm.hpp"

namespace sassscope {
namespace {

// It has no branch, so that a loop over it is vectorized.
unsigned needs_escape(char letter) {
  return static_cast<unsigned>(letter < ' ') | static_cast<unsigned>(letter > '~') |
         static_cast<unsigned>(letter == '"') | static_cast<unsigned>(letter == '\\');
}

// SASS has words of 64 bits, and AMD's code words of 32.
void add_words(const Kernel& kernel, std::uint64_t address, unsigned bytes, Listing& listing) {
  const unsigned step = listing.language == Listing::Language::Sass ? 8 : 4;
  const std::size_t begin = listing.letters.size();
  for (unsigned at = 0; at + step <= bytes; at += step) {
    char* const end = put_text(listing.letters.room(TextBuffer::kSlack), at == 0 ? "" : " ");
    listing.letters.advance_to(step == 8 ? put_hex_word(end, kernel.code.u64(address + at))
                                         : put_hex(put_text(end, "0x"), kernel.code.u32(address + at), 8));
  }
  listing.words.push_back(listing.text_since(begin));
}

void add_vendor_lines(const Kernel& kernel, const VendorDisassembly& vendor, Listing& listing) {
  const auto function = vendor.functions.find(kernel.name);
  if (function == vendor.functions.end()) {
    throw Error(kernel.module->origin(), "nvdisasm printed nothing for " + std::string(kernel.name));
  }
  for (auto [address, text] : function->second) {
    // It may hold a symbol, which must stay harmless in a terminal, in JSON and in CSV.
    std::ranges::replace_if(text, needs_escape, '?');
    constexpr std::size_t kLongestGuard = 6;
    const std::size_t guard_end = text.starts_with('@') ? text.find(' ') : std::string::npos;
    const auto guard_size = static_cast<std::uint8_t>(guard_end < kLongestGuard ? guard_end + 1 : 0);
    listing.lines.push_back({address, listing.add_text(text), guard_size, Operation::Other});
  }
}

void add_spelled_names(const CodeText& code, Listing& listing) {
  using Kind = Listing::Remark::Kind;
  auto comment = code.comments.begin();
  for (std::uint32_t index = 0; index < listing.shown(); ++index) {
    const CodeText::Line& line = code.lines[index];
    // The text of a branch names a label that the code has. Other targets get one of ours.
    if (line.target != CodeText::kNoTarget && !code.text_at(line.target).empty() &&
        !std::ranges::binary_search(code.labels, line.target, {}, &CodeText::Remark::address)) {
      listing.notes.push_back({index, Kind::Target, listing.add_label_text(line.target)});
      listing.labels.push_back({listing.line_at(line.target), Kind::Label, listing.notes.back().text});
    }
    for (; comment != code.comments.end() && comment->address <= line.address; ++comment) {
      if (!comment->text.empty()) listing.notes.push_back({index, Kind::Comment, listing.add_text(comment->text)});
    }
  }
  for (const CodeText::Remark& label : code.labels) {
    listing.labels.push_back({listing.line_at(label.address), Kind::Label, listing.add_text(label.text)});
  }
  listing.sort_labels();
}

// For the code that an `InstructionSet` spells: AMD's, Metal's IR and PTX.
void add_spelled_lines(const KernelStudy& study, Listing& listing) {
  thread_local CodeText spelled;
  // The analyses decode it anyway, and as a rule the text comes with that.
  const bool decoded = listing.options.analysis && !study.code().spelled().lines.empty();
  if (!decoded) instruction_set_of(study.kernel)->spell(study.kernel, spelled);
  const CodeText& code = decoded ? study.code().spelled() : spelled;
  listing.letters.append(code.letters);
  unsigned special = 0;  // Only an input's own names bring any.
  for (const char letter : code.letters) special |= needs_escape(letter);
  listing.plain = special == 0;
  listing.padding = code.padding;
  for (const CodeText::Line& line : code.lines) {
    listing.lines.push_back({line.address, {line.begin, line.length}, 0, line.operation});
    if (line.operation == Operation::Unknown) ++listing.unknown;
    if (listing.options.raw) add_words(study.kernel, line.address, line.size, listing);
  }
  if (listing.options.names) add_spelled_names(code, listing);
}

std::optional<std::string> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

// `describe` makes an origin of a location.
template <typename Describe>
Listing::Origins origins_of(const Listing& listing, const LineTable& table, const Describe& describe) {
  Listing::Origins origins;
  for (const SourceLocation& location : table.locations) origins.all.push_back(describe(location));
  for (std::size_t line = 0; !table.empty() && line < listing.lines.size(); ++line) {
    const SourceLocation* at = table.at(listing.lines[line].address);
    origins.of_line.push_back(at == nullptr ? Listing::kNone : static_cast<std::uint32_t>(at - table.locations.data()));
  }
  return origins;
}

void add_origins(const KernelStudy& study, SourceFiles* sources, Listing& listing) {
  const ListingOptions& options = listing.options;
  if (options.wants_lines()) {
    listing.source = origins_of(listing, study.lines(), [&](const SourceLocation& at) {
      Listing::Origin origin{{std::string(at.file), at.line, unless_empty(at.inlined_function)}, at.call_site};
      if (options.source) origin.source.text.emplace(unless_empty(sources->line(at)));
      if (options.names) origin.place = describe_location(study.lines(), at);
      return origin;
    });
  }
  if (const CubinLines* ptx = options.ptx ? study.module.ptx_lines() : nullptr) {
    listing.ptx = origins_of(listing, ptx->table(study.kernel), [ptx](const SourceLocation& at) {
      return Listing::Origin{.source = {.line = at.line}, .place = std::string(ptx->ptx_text(at))};
    });
  }
}

bool has_column(const KernelStudy& study, const Listing& listing, const InstructionColumn& column) {
  if (column.from == InstructionColumn::From::Analysis) return listing.options.analysis;
  if (column.from == InstructionColumn::From::Prediction)
    return listing.options.analysis && study.prediction() != nullptr;
  if (study.run() == nullptr) return false;
  if (column.from == InstructionColumn::From::Samples) return study.samples() != 0;
  return std::ranges::any_of(study.run()->executed, [&column](const ExecutedInstruction& each) {
    return column.from == InstructionColumn::From::Counts || each.sectors || each.wavefronts || each.divergent;
  });
}

void add_figures(const KernelStudy& study, Listing& listing) {
  if (study.run() != nullptr && (listing.options.names || listing.options.analysis)) {
    for (const Listing::Line& line : listing.lines) listing.measured.push_back(measured_remark(study, line.address));
  }
  for (const InstructionColumn& column : instruction_columns()) {
    if (!has_column(study, listing, column)) continue;
    std::vector<results::Figure>& values = listing.figures.emplace_back(Listing::Figures{&column}).of_line;
    for (const Listing::Line& line : listing.lines) values.push_back(column.value(study, line.address));
  }
}

results::SchedulingBits public_bits(const Scheduling& bits) {
  const auto barrier = [](std::uint8_t number) {
    return number == Scheduling::kNoBarrier ? std::nullopt : std::optional(number);
  };
  return {bits.stall, bits.yield, barrier(bits.write_barrier), barrier(bits.read_barrier), bits.wait_mask, bits.reuse};
}

}  // namespace

char* put_scheduling(char* out, const Scheduling& scheduling) {
  const auto digit = [](unsigned number) { return static_cast<char>('0' + number); };
  const auto barrier = [&digit](unsigned number) { return number == Scheduling::kNoBarrier ? '-' : digit(number); };
  char* const end = put_text(out, "B------:R-:W-:-:S00");
  for (unsigned number = 0; number < 6; ++number) {
    if ((scheduling.wait_mask >> number & 1U) != 0) out[1 + number] = digit(number);
  }
  out[9] = barrier(scheduling.read_barrier);
  out[12] = barrier(scheduling.write_barrier);
  out[14] = scheduling.yield ? 'Y' : '-';
  out[17] = digit(scheduling.stall / 10U);
  out[18] = digit(scheduling.stall % 10U);
  return end;
}

void Listing::fill(const KernelStudy& study, const ListingOptions& wanted, SourceFiles* sources,
                   const VendorDisassembly* vendor) {
  const Kernel& kernel = study.kernel;
  const bool sass = kernel.module->format() == ImageFormat::Cubin;
  options = wanted;
  language = is_machine_code(kernel.module->format()) ? Language::OtherMachineCode : Language::Ir;
  if (sass) language = Language::Sass;
  disassembler = kernel.target.vendor == Vendor::Nvidia ? "sassscope" : "llvm";
  plain = true;
  padding = unknown = 0;
  letters.truncate(0);
  const auto clear = [](auto&... lists) { (lists.clear(), ...); };
  clear(labels, notes, words, scheduling, source.of_line, ptx.of_line, figures, measured);

  if (sass && vendor == nullptr) {
    add_sass_lines(study, *this);  // It overwrites the lines, which is quicker than making them anew.
  } else if (lines.clear(); sass) {
    disassembler = "nvdisasm";
    add_vendor_lines(kernel, *vendor, *this);
  } else {
    add_spelled_lines(study, *this);
  }
  if (options.analysis) lines.resize(lines.size() - std::exchange(padding, 0));
  for (std::size_t line = 0; sass && options.raw && line < lines.size(); ++line) {
    add_words(kernel, lines[line].address, kernel.target.sm >= 70 ? 16 : 8, *this);
  }
  add_origins(study, sources, *this);
  add_figures(study, *this);
}

Listing::Text Listing::add_label_text(std::uint32_t address) {
  const std::size_t begin = letters.size();
  letters.advance_to(put_hex(put_text(letters.room(TextBuffer::kSlack), ".L_"), address, address_digits(address)));
  return text_since(begin);
}

void Listing::sort_labels() {
  std::ranges::sort(labels, {},
                    [](const Remark& label) { return std::uint64_t{label.line} << 32U | label.text.begin; });
  const auto same = [this](const Remark& a, const Remark& b) {
    return a.line == b.line && text(a.text) == text(b.text);
  };
  labels.erase(std::unique(labels.begin(), labels.end(), same), labels.end());
}

std::uint32_t Listing::line_at(std::uint32_t address) const {
  return static_cast<std::uint32_t>(std::ranges::lower_bound(lines, address, {}, &Line::address) - lines.begin());
}

bool Listing::has_columns() const {
  return options.wants_lines() || options.ptx || options.scheduling || options.raw || !figures.empty();
}

char* Listing::put_margin(char* end, std::size_t line) const {
  if (options.raw && language != Language::Ir) {
    constexpr std::size_t kTwoShortWords = 21, kMostShown = 60;
    const std::string_view encoding = text(words[line]).substr(0, kMostShown);
    end = put_buffered(put_text(end, "  "), encoding);
    if (language != Language::Sass) end = put_spaces(end, kTwoShortWords - std::min(encoding.size(), kTwoShortWords));
  }
  return scheduling.empty() ? end : put_scheduling(put_text(end, "  "), scheduling[line]);
}

results::ByName<results::Figure> Listing::figures_at(std::size_t line) const {
  results::ByName<results::Figure> named;
  for (const auto& [column, values] : figures) named.emplace_back(column->key, values[line]);
  return named;
}

results::DisassembledInstruction Listing::instruction(std::size_t line) const {
  results::DisassembledInstruction result{
      .address = lines[line].address, .text = std::string(text(line)), .columns = {figures_at(line)}};
  if (lines[line].operation == Operation::Unknown) result.unknown.emplace(true);
  if (options.raw) {
    const std::vector<std::string_view> each = split(text(words[line]), ' ');
    result.words.emplace(each.begin(), each[0].empty() ? each.begin() : each.end());
  }
  if (options.scheduling)
    result.scheduling.emplace(scheduling.empty() ? std::nullopt : std::optional(public_bits(scheduling[line])));
  if (options.wants_lines()) {
    auto& chain = result.source.emplace();
    for (const Origin* at = source.at(line); at != nullptr; at = source.numbered(at->call_site)) {
      (chain ? *chain : chain.emplace()).push_back(at->source);
    }
  }
  if (options.ptx) {
    const Origin* at = ptx.at(line);
    result.ptx_line.emplace(at == nullptr ? std::nullopt : std::optional(at->source.line));
    result.ptx.emplace(at == nullptr ? std::nullopt : std::optional(at->place));
  }
  return result;
}

}  // namespace sassscope
