#include "image/nvidia/cubin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "container/bare_image.hpp"
#include "container/listing/listed_cubin.hpp"
#include "image/nvidia/driver_constants.hpp"

namespace sassscope {
namespace {

constexpr std::uint8_t kEntrySymbolFlag = 0x10;
constexpr std::uint32_t kUnknownStack = 0xFFFFFFFF;
constexpr std::uint32_t kNoRegisterLimit = 255;
constexpr std::uint32_t kReservedSharedBytes = 1024;
constexpr std::string_view kTextPrefix = ".text.";
constexpr std::string_view kConstantPrefix = ".nv.constant";

std::uint32_t memory_size(const ElfSection& section, Bytes cubin) {
  if (section.size > std::numeric_limits<std::int32_t>::max()) {
    cubin.fail(fmt::format("corrupt: section {} claims {} bytes of GPU memory", section.index, section.size));
  }
  return static_cast<std::uint32_t>(section.size);
}

// Fills in what a function's own attribute section says.
void read_function_attributes(Bytes section, Kernel& kernel) {
  for_each_attribute(section, [&kernel](const NvAttribute& attribute) {
    switch (attribute.id) {
      case NvAttribute::kParameterBank:
        kernel.parameter_base = attribute.payload.u16(4);
        kernel.resources.parameter_bytes = attribute.payload.u16(6);
        break;
      case NvAttribute::kMaxThreads:
        kernel.limits.max_threads = attribute.payload.read<Dim3>(0);
        break;
      case NvAttribute::kRequiredThreads:
        kernel.limits.required_threads = attribute.payload.read<Dim3>(0);
        break;
      case NvAttribute::kClusterDims:
        kernel.limits.cluster = attribute.payload.read<Dim3>(0);
        break;
      case NvAttribute::kRegisterLimit:
        if (attribute.value != kNoRegisterLimit) kernel.limits.max_registers = attribute.value;
        break;
      case NvAttribute::kBarriers:
        kernel.resources.barriers = attribute.value;
        break;
      default:
        break;
    }
  });
}

// `.note.nv.tkinfo` has a note per tool that touched the cubin: a version, then offsets of five strings.
std::optional<Producer> read_toolkit_note(const Elf& elf, const ElfSection* section) {
  constexpr std::uint32_t kToolkitNote = 2000;
  constexpr std::size_t kStringsAt = 24;
  if (section == nullptr) return std::nullopt;
  std::optional<Producer> producer;
  for (Cursor cursor(elf.data(*section)); cursor.remaining() >= 12;) {
    const auto [name_size, size, type] = cursor.read<std::array<std::uint32_t, 3>>();
    cursor.take(round_up(name_size, 4), "a note");
    const Bytes note = cursor.take(std::min<std::uint64_t>(round_up(size, 4), cursor.remaining()));
    if (type != kToolkitNote) continue;
    const Bytes strings = note.from(kStringsAt, "a note");
    // nvlink's note comes with those of the ptxas runs, which made the code.
    if (producer && strings.c_string(note.u32(8)) != "ptxas") continue;
    const std::string_view release = strings.c_string(note.u32(12));  // "... release 13.0, V13.0.88"
    producer = {std::string(release.substr(release.rfind('V') + 1)), std::string(trim(strings.c_string(note.u32(20))))};
  }
  return producer;
}

std::uint32_t find_function_symbol(const Cubin& cubin, const ElfSection& text) {
  if (const std::uint32_t index = text.info & 0xFFFFFFU; index != 0) return index;
  // Hand-assembled cubins, such as some in CUPTI, leave the link out.
  for (const std::uint32_t index : cubin.symbols_in(text)) {
    if (cubin.elf().symbol(index).type == ElfSymbol::kFunction) return index;
  }
  return 0;
}

}  // namespace

Cubin::Cubin(Image image, Blob contents) : Module(std::move(image), std::move(contents)), elf_(bytes()) {
  if (elf_.header().machine != ElfHeader::kMachineCuda) bytes().fail("corrupt: this ELF file is not a cubin", 18);
  if (elf_.symbol_count() == 0 && elf_.find_section(".shstrtab") == nullptr) {
    bytes().fail("corrupt: the cubin has no sections", 40);
  }
  set_target(read_target());
  std::vector<Kernel> kernels = find_functions();
  attach_sections(kernels);
  read_common_attributes(kernels);
  set_kernels(std::move(kernels));
}

const Cubin* Cubin::of(const Kernel& kernel) {
  return kernel.module->format() == ImageFormat::Cubin ? static_cast<const Cubin*>(kernel.module) : nullptr;
}

Target Cubin::read_target() const {
  constexpr std::uint8_t kCompatSpecific = 9;
  Target target = cubin_target(elf_.header());
  if (target.sm < 10) bytes().fail("corrupt: the cubin names no target", 48);
  const Target stated = image().target;
  if (stated.sm == target.sm && stated.variant != Target::Variant::Portable) return stated;
  if (const ElfSection* compat = elf_.find_section(".nv.compat")) {
    for_each_attribute(elf_.data(*compat), [&target](const NvAttribute& attribute) {
      if (attribute.id == kCompatSpecific && attribute.value == 1) target.variant = Target::Variant::Specific;
    });
  }
  // Outside a fatbin, only the assembler's command line tells of a family target.
  const Target family{target.sm, Target::Variant::Family};
  if (!image().in_fatbin && target.sm >= 100 && contains(producer().options, family.name())) return family;
  return target;
}

std::vector<Kernel> Cubin::find_functions() {
  links_.resize(elf_.sections().size());
  std::vector<Kernel> kernels;
  for (const ElfSection& section : elf_.sections()) {
    if (!section.name.starts_with(kTextPrefix)) continue;
    const std::uint32_t symbol_index = find_function_symbol(*this, section);
    const ElfSymbol symbol = elf_.symbol(symbol_index);
    if (symbol.section != section.index) {
      bytes().fail(fmt::format("corrupt: code section {} has another section's symbol", section.index));
    }
    functions_.push_back({.text = section.index, .symbol = symbol_index});
    links_[section.index].function = static_cast<std::uint32_t>(functions_.size());

    Kernel& kernel = kernels.emplace_back();
    kernel.kind = (symbol.other & kEntrySymbolFlag) != 0 ? KernelKind::Kernel : KernelKind::Function;
    kernel.name = section.name.substr(kTextPrefix.size());
    kernel.code = elf_.data(section);
    if (kernel.code.size() % (target().sm >= 70 ? 16 : 8) != 0) {
      kernel.code.fail("corrupt: a function's code is not a whole number of instructions");
    }
    if (is_listed_cubin(bytes())) {
      if (kernel.kind == KernelKind::Kernel) kernel.parameter_base = usual_parameter_offset(target());
      continue;
    }
    Resources& resources = kernel.resources;
    if (section.info >> 24U != 0) resources.registers = section.info >> 24U;  // `.nv.info` overrides it.
    resources.shared_bytes = resources.local_bytes = resources.constant_bytes = 0;
    resources.barriers = elf_.header().os_abi == ElfHeader::kNewCudaAbi ? 0 : (section.flags >> 20U) & 0x1FU;
    if (kernel.kind == KernelKind::Kernel) resources.parameter_bytes = 0;
  }
  return kernels;
}

void Cubin::attach_sections(std::vector<Kernel>& kernels) {
  std::vector<std::pair<std::uint32_t, ConstantBank>> banks;
  for (const ElfSection& section : elf_.sections()) {
    const bool points_to_section = section.info < links_.size();
    if (section.type == ElfSection::kRel || section.type == ElfSection::kRela) {
      if (!points_to_section) continue;
      (section.type == ElfSection::kRel ? links_[section.info].rel : links_[section.info].rela) = section.index;
      continue;
    }
    const std::uint32_t owner = points_to_section ? links_[section.info].function : 0;
    if (section.name.starts_with(kConstantPrefix)) {
      const std::string_view rest = section.name.substr(kConstantPrefix.size());
      const auto number = parse_unsigned(rest.substr(0, rest.find('.')));
      if (!number || *number > 31) continue;
      const ConstantBank bank{static_cast<unsigned>(*number), &section};
      if (owner != 0) {
        banks.emplace_back(owner - 1, bank);
      } else if (!contains(rest, ".")) {
        common_banks_.push_back(bank);
      }
    } else if (owner == 0) {
      if (section.name.starts_with(".nv.info.")) bytes().fail("corrupt: a function's attributes have lost their code");
    } else if (section.name.starts_with(".nv.info.")) {
      functions_[owner - 1].attributes = section.index;
      read_function_attributes(elf_.data(section), kernels[owner - 1]);
    } else if (section.name.starts_with(".nv.shared.")) {
      set_shared_bytes(kernels[owner - 1], section);
    } else if (section.name.starts_with(".nv.local.")) {
      kernels[owner - 1].resources.local_bytes = memory_size(section, bytes());
    }
  }

  std::ranges::stable_sort(banks, {}, [](const auto& entry) { return entry.first; });
  own_banks_.reserve(banks.size());
  for (const auto& [owner, bank] : banks) {
    Function& function = functions_[owner];
    if (function.bank_count++ == 0) function.first_bank = static_cast<std::uint32_t>(own_banks_.size());
    own_banks_.push_back(bank);
    auto& total = kernels[owner].resources.constant_bytes;
    total = total.value_or(0) + memory_size(*bank.section, bytes());
  }
}

void Cubin::set_shared_bytes(Kernel& kernel, const ElfSection& section) const {
  const std::uint32_t size = memory_size(section, bytes());
  const bool reserves = target().sm >= 90 && linked() && size >= kReservedSharedBytes;
  kernel.resources.reserved_shared_bytes = reserves ? kReservedSharedBytes : 0;
  kernel.resources.shared_bytes = size - kernel.resources.reserved_shared_bytes;
}

void Cubin::read_common_attributes(std::vector<Kernel>& kernels) const {
  const ElfSection* section = elf_.find_section(".nv.info");
  if (section == nullptr) return;
  std::vector<Kernel*> by_symbol(elf_.symbol_count());
  for (std::size_t index = 0; index < kernels.size(); ++index) by_symbol[functions_[index].symbol] = &kernels[index];

  for_each_attribute(elf_.data(*section), [&by_symbol](const NvAttribute& attribute) {
    std::optional<std::uint32_t> Resources::* field = nullptr;
    if (attribute.id == NvAttribute::kRegisters) field = &Resources::registers;
    if (attribute.id == NvAttribute::kFrameSize) field = &Resources::frame_bytes;
    if (attribute.id == NvAttribute::kStackSize) field = &Resources::stack_bytes;
    if (field == nullptr) return;
    const std::uint32_t symbol = attribute.payload.u32(0);
    const std::uint32_t value = attribute.payload.u32(4);
    if (symbol >= by_symbol.size() || by_symbol[symbol] == nullptr) return;
    by_symbol[symbol]->resources.*field = value == kUnknownStack ? std::nullopt : std::optional(value);
  });
}

const ElfSection& Cubin::text_section(const Kernel& kernel) const {
  return elf_.section(functions_[kernel.index].text);
}

const Kernel* Cubin::kernel_in_section(std::uint32_t section_index) const {
  if (section_index >= links_.size() || links_[section_index].function == 0) return nullptr;
  return &kernels()[links_[section_index].function - 1];
}

Bytes Cubin::attributes(const Kernel& kernel) const {
  const std::uint32_t index = functions_[kernel.index].attributes;
  return index == 0 ? Bytes() : elf_.data(elf_.section(index));
}

std::span<const ConstantBank> Cubin::constant_banks(const Kernel& kernel) const {
  const Function& function = functions_[kernel.index];
  return std::span(own_banks_).subspan(function.first_bank, function.bank_count);
}

const ElfSection* Cubin::constant_bank(const Kernel& kernel, unsigned number) const {
  for (const auto banks : {constant_banks(kernel), common_constant_banks()}) {
    const auto found = std::ranges::find(banks, number, &ConstantBank::number);
    if (found != banks.end()) return found->section;
  }
  return nullptr;
}

std::vector<ElfRelocation> Cubin::relocations_of(const ElfSection& section) const {
  std::vector<ElfRelocation> all;
  for (const std::uint32_t index : {links_[section.index].rel, links_[section.index].rela}) {
    if (index == 0) continue;
    const std::vector<ElfRelocation> entries = elf_.relocations(elf_.section(index));
    all.insert(all.end(), entries.begin(), entries.end());
  }
  std::ranges::stable_sort(all, {}, &ElfRelocation::offset);
  return all;
}

std::vector<CodeNotes::Named> Cubin::relocated_symbols(const ElfSection& section) const {
  std::vector<CodeNotes::Named> names;
  for (const ElfRelocation& relocation : relocations_of(section)) {
    if (relocation.offset >= section.size) continue;
    names.push_back({static_cast<std::uint32_t>(relocation.offset), elf_.symbol(relocation.symbol).name});
  }
  return names;
}

const std::vector<CodeNotes::Named>& Cubin::address_slots(const ElfSection& bank) const {
  const std::scoped_lock lock(address_slots_mutex_);
  const auto known = address_slots_.find(bank.index);
  return (known != address_slots_.end() ? known : address_slots_.emplace(bank.index, relocated_symbols(bank)).first)
      ->second;
}

std::span<const std::uint32_t> Cubin::symbols_in(const ElfSection& section) const {
  std::call_once(symbols_indexed_, [this] {
    std::vector<std::tuple<std::uint32_t, std::uint64_t, std::uint32_t>> places;
    for (std::uint32_t index = 0; index < elf_.symbol_count(); ++index) {
      const ElfSymbol symbol = elf_.symbol(index);
      if (symbol.section != 0 && symbol.section < links_.size())
        places.emplace_back(symbol.section, symbol.value, index);
    }
    std::ranges::sort(places);
    first_symbol_of_section_.assign(links_.size() + 1, 0);
    for (const auto& [in_section, value, index] : places) {
      symbols_by_section_.push_back(index);
      ++first_symbol_of_section_[in_section + 1];
    }
    std::partial_sum(first_symbol_of_section_.begin(), first_symbol_of_section_.end(),
                     first_symbol_of_section_.begin());
  });
  const std::uint32_t first = first_symbol_of_section_[section.index];
  return std::span(symbols_by_section_).subspan(first, first_symbol_of_section_[section.index + 1] - first);
}

Producer Cubin::producer() const {
  if (auto producer = read_toolkit_note(elf_, toolkit_note_)) return std::move(*producer);
  const std::uint32_t version = elf_.header().version;
  if (elf_.header().os_abi == ElfHeader::kNewCudaAbi || version < 10) return {};
  return {fmt::format("{}.{}", version / 10, version % 10), {}};
}

std::vector<Parameter> Cubin::parameters(const Kernel& kernel) const {
  constexpr std::size_t kUsualParameters = 32;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> places;  // Quicker to sort than a `Parameter`.
  places.reserve(kUsualParameters);
  for_each_attribute(attributes(kernel), [&places](const NvAttribute& attribute) {
    if (attribute.id != NvAttribute::kParameter && attribute.id != NvAttribute::kLargeParameter) return;
    const std::uint32_t packed = attribute.payload.u32(8);
    places.emplace_back(attribute.payload.u16(6),
                        attribute.id == NvAttribute::kParameter ? packed >> 18U : packed & 0xFFFFU);
  });
  std::ranges::sort(places);
  std::vector<Parameter> found;
  found.reserve(places.size());
  for (const auto& [offset, size] : places) found.push_back({offset, size});
  return found;
}

std::vector<Callee> Cubin::callees(const Kernel& kernel) const {
  std::vector<Callee> found;
  for (const std::uint32_t index : symbols_in(text_section(kernel))) {
    const ElfSymbol symbol = elf_.symbol(index);
    if (symbol.type != ElfSymbol::kFunction || symbol.value == 0 || !kernel.code.holds(symbol.value, symbol.size))
      continue;
    // "$kernel$callee", or "$__internal_0_$__cuda_sm20_div_s64" for the assembler's own routines.
    std::string_view name = symbol.name;
    if (name.starts_with('$')) {
      const bool named_after_kernel = name.substr(1).starts_with(kernel.name);
      name.remove_prefix(name.find('$', named_after_kernel ? kernel.name.size() + 1 : 1) + 1);
    }
    found.push_back({name, static_cast<std::uint32_t>(symbol.value), static_cast<std::uint32_t>(symbol.size)});
  }
  return found;
}

}  // namespace sassscope
