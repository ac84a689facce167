// A cubin: an ELF file with one `.text.NAME` section per function. A function's other sections (attributes, shared
// memory, constant banks, relocations) point to its text through sh_info. There are two layouts, told apart by the
// OS ABI byte: CUDA 11 and 12 use the old one up to sm_90, and CUDA 13 uses the new one throughout.
// From sm_100 on a second set of sections, `.nv.merc.*` and `.nv.capmerc.*`, repeats the first; we ignore it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "container/elf.hpp"
#include "image/nvidia/nv_info.hpp"
#include "model/code_notes.hpp"
#include "model/kernel.hpp"

namespace sassscope {

struct ConstantBank {
  unsigned number = 0;  // The N of c[N][...].
  const ElfSection* section = nullptr;
};

class Cubin final : public Module {
 public:
  // Throws `Error` if the cubin is damaged.
  Cubin(Image image, Blob contents);

  // The cubin that holds `kernel`, or null if it comes from another format.
  static const Cubin* of(const Kernel& kernel);

  [[nodiscard]] const Elf& elf() const { return elf_; }
  // False for the output of -rdc before the device link.
  [[nodiscard]] bool linked() const override { return elf_.header().type != ElfHeader::kRelocatable; }

  [[nodiscard]] const ElfSection& text_section(const Kernel& kernel) const;
  [[nodiscard]] std::uint32_t symbol_index(const Kernel& kernel) const { return functions_[kernel.index].symbol; }
  // The function whose code is the section `section_index`, or null.
  [[nodiscard]] const Kernel* kernel_in_section(std::uint32_t section_index) const;

  // The function's `.nv.info.NAME` records, for `for_each_attribute`.
  [[nodiscard]] Bytes attributes(const Kernel& kernel) const;

  // The function's own banks, and those that all functions share.
  [[nodiscard]] std::span<const ConstantBank> constant_banks(const Kernel& kernel) const;
  [[nodiscard]] std::span<const ConstantBank> common_constant_banks() const { return common_banks_; }
  // What the function reads as c[number]: its own bank, else the common one, else null.
  [[nodiscard]] const ElfSection* constant_bank(const Kernel& kernel, unsigned number) const;

  // The REL and RELA entries that patch `section`, by offset.
  [[nodiscard]] std::vector<ElfRelocation> relocations_of(const ElfSection& section) const;
  // The symbols that those name, by their offsets in the section.
  [[nodiscard]] std::vector<CodeNotes::Named> relocated_symbols(const ElfSection& section) const;
  // The same for a constant bank of addresses. It is read once, since all kernels share it.
  [[nodiscard]] const std::vector<CodeNotes::Named>& address_slots(const ElfSection& bank) const;

  // The indices of the symbols defined in `section`, by value. The first call indexes the symbol table.
  [[nodiscard]] std::span<const std::uint32_t> symbols_in(const ElfSection& section) const;

  [[nodiscard]] Producer producer() const override;
  [[nodiscard]] std::vector<Parameter> parameters(const Kernel& kernel) const override;
  [[nodiscard]] std::vector<Callee> callees(const Kernel& kernel) const override;
  [[nodiscard]] std::unique_ptr<const LineSource> source_lines() const override;

 private:
  struct Function {
    std::uint32_t text = 0;
    std::uint32_t symbol = 0;
    std::uint32_t attributes = 0;
    std::uint32_t first_bank = 0;  // In `own_banks_`.
    std::uint32_t bank_count = 0;
  };
  // Section indices; 0 for none.
  struct SectionLinks {
    std::uint32_t function = 0;  // One more than its index in `functions_`.
    std::uint32_t rel = 0;
    std::uint32_t rela = 0;
  };

  [[nodiscard]] Target read_target() const;
  std::vector<Kernel> find_functions();
  void attach_sections(std::vector<Kernel>& kernels);
  void set_shared_bytes(Kernel& kernel, const ElfSection& section) const;
  void read_common_attributes(std::vector<Kernel>& kernels) const;

  Elf elf_;
  const ElfSection* toolkit_note_ = elf_.find_section(".note.nv.tkinfo");  // Asked for once per kernel.
  std::vector<Function> functions_;
  std::vector<SectionLinks> links_;
  std::vector<ConstantBank> own_banks_;
  std::vector<ConstantBank> common_banks_;

  mutable std::once_flag symbols_indexed_;
  mutable std::vector<std::uint32_t> symbols_by_section_;
  mutable std::vector<std::uint32_t> first_symbol_of_section_;
  mutable std::mutex address_slots_mutex_;
  mutable std::map<std::size_t, std::vector<CodeNotes::Named>> address_slots_;  // By section.
};

}  // namespace sassscope
