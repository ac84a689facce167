#include "study/listing/sass_lines.hpp"

#include <algorithm>
#include <utility>

#include "image/nvidia/cubin_code_notes.hpp"
#include "isa/sass/decoder.hpp"
#include "study/listing/operand_names.hpp"

namespace sassscope {
namespace {

using Subject = Reference::Subject;
using RemarkKind = Listing::Remark::Kind;

// Says what the instructions of one function refer to. It sees them in their order.
class SassNamer {
 public:
  SassNamer(const KernelStudy& study, Listing& listing)
      : study_(study), listing_(listing), out_(listing.letters), names_(study.kernel, study.module.constants()) {}

  // The first line still to come that the linker or loader patches.
  [[nodiscard]] std::uint64_t next_relocated() const {
    return relocations_.empty() ? UINT64_MAX : relocations_[0].offset / sass::kInstructionBytes;
  }

  void name(const Instruction& instruction) {
    const auto line = static_cast<std::uint32_t>(instruction.address / sass::kInstructionBytes);
    const Reference reference(instruction);
    const NamedRange* relocation = next_relocated() <= line ? relocations_.data() : nullptr;
    while (next_relocated() <= line) relocations_ = relocations_.subspan(1);
    const std::size_t begin = out_.size();
    RemarkKind kind = RemarkKind::Comment;
    if (reference.subject == Subject::Unknown) {
      out_.append("not in the tables");
    } else if (relocation != nullptr) {
      if (reference.flow == Flow::Call) kind = RemarkKind::Target;
      out_.append(relocation->name);
    } else if (reference.subject == Subject::Constant || reference.subject == Subject::IndexedConstant) {
      names_.append_constant(reference, out_);
    } else if (reference.subject == Subject::CodeAddress && reference.flow != Flow::Return) {
      kind = RemarkKind::Target;
      append_target(reference.number);
    } else if (reference.subject == Subject::IndirectBranch) {
      append_jump_table(line * sass::kInstructionBytes);
    } else if (reference.subject == Subject::IndirectCall) {
      // System calls go through a table of addresses, so it takes an analysis of the whole function to name them.
      const auto call = std::ranges::find(study_.calls(), line, &Call::index);
      if (call != study_.calls().end()) out_.append(readable_symbol(call->symbol));
    }
    if (out_.size() != begin) listing_.notes.push_back({line, kind, listing_.text_since(begin)});
  }

  void add_labels() {
    for (const NamedRange& callee : names_.callees()) append_target(static_cast<std::int64_t>(callee.offset));
    listing_.sort_labels();
  }

 private:
  // Appends its label, unless it is the address of no instruction that people see.
  bool append_target(std::int64_t address) {
    const auto place = static_cast<std::uint32_t>(address);
    const auto line = static_cast<std::uint32_t>(place / sass::kInstructionBytes);
    if (address < 0 || place % sass::kInstructionBytes != 0 || line >= listing_.shown()) return false;
    const NamedRange* callee = range_at(names_.callees(), place);
    listing_.labels.push_back({line, callee != nullptr ? RemarkKind::Callee : RemarkKind::Label,
                               callee != nullptr ? listing_.add_text(callee->name) : listing_.add_label_text(place)});
    return true;
  }

  void append_jump_table(std::uint32_t address) {
    // The study has these too, but only once it has decoded the whole function.
    if (!notes_) notes_ = read_code_notes(study_.kernel);
    const auto table = std::ranges::find(notes_->jump_tables, address, &CodeNotes::JumpTable::address);
    if (table == notes_->jump_tables.end()) return;
    std::string_view separator = "to ";
    for (const std::uint32_t target : table->targets) {
      out_.append(std::exchange(separator, ", "));
      if (!append_target(target)) out_.append("?");
    }
  }

  const KernelStudy& study_;
  Listing& listing_;
  TextBuffer& out_;
  FunctionNames names_;
  std::span<const NamedRange> relocations_ = names_.relocations();  // Those still to come.
  std::optional<CodeNotes> notes_;
};

}  // namespace

void add_sass_lines(const KernelStudy& study, Listing& listing) {
  const std::span<const std::uint8_t> code = study.kernel.code.span();
  const sass::Decoder decoder =
      *sass::Decoder::for_sm(study.kernel.target.sm);  // NOLINT(bugprone-unchecked-optional-access)
  const auto address_of = [](std::size_t index) { return static_cast<std::uint32_t>(index * sass::kInstructionBytes); };
  Instruction instruction;
  const auto decoded = [&](std::size_t index) -> const Instruction& {
    decoder.decode(sass::word_at(code, index), address_of(index), instruction);
    return instruction;
  };

  thread_local std::vector<sass::SpelledInstruction> kept;
  std::vector<sass::SpelledInstruction>& spelled = kept;
  thread_local std::vector<Instruction> referring;
  decoder.spell(code, listing.letters, spelled, referring);
  listing.lines.resize(spelled.size());
  std::size_t end = 0;  // Of the last that is no NOP.
  std::size_t unknown = 0;
  Listing::Line* const lines = listing.lines.data();
  for (std::size_t index = 0; const sass::SpelledInstruction each : spelled) {
    lines[index] = {address_of(index), {each.begin, each.size}, each.guard_size, each.operation};
    unknown += each.operation == Operation::Unknown ? 1 : 0;
    ++index;
    if (each.operation != Operation::Nop) end = index;
  }
  listing.unknown += unknown;
  listing.padding = spelled.size() - (end == 0 ? 0 : end - 1 + sass::count_without_padding({&decoded(end - 1), 1}));

  if (listing.options.names) {
    SassNamer namer(study, listing);
    const auto name_relocated_before = [&](std::size_t line) {
      for (std::uint64_t next = 0; (next = namer.next_relocated()) < line;) namer.name(decoded(next));
    };
    for (const Instruction& each : referring) {
      const std::size_t line = each.address / sass::kInstructionBytes;
      if (line >= listing.shown()) break;
      name_relocated_before(line);
      namer.name(each);
    }
    name_relocated_before(listing.shown());
    namer.add_labels();
  }
  for (std::size_t index = 0; listing.options.scheduling && index < spelled.size(); ++index) {
    listing.scheduling.push_back(decoded(index).scheduling);
  }
}

}  // namespace sassscope
