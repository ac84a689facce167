#include "image/nvidia/cubin_code_notes.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "container/listing/listed_cubin.hpp"
#include "image/nvidia/cubin.hpp"
#include "image/nvidia/driver_constants.hpp"

namespace sassscope {
namespace {

constexpr unsigned kAddressBank = 4;

// Each is {u32 branch, u32 0, u32 count, u32 targets[count]}.
void read_jump_tables(Bytes payload, CodeNotes& notes) {
  for (Cursor cursor(payload); !cursor.done();) {
    const auto [address, unused, count] = cursor.read<std::array<std::uint32_t, 3>>();
    Cursor targets(cursor.take(std::uint64_t{count} * 4, "a jump table"));
    CodeNotes::JumpTable& table = notes.jump_tables.emplace_back();
    table.address = address;
    while (!targets.done()) table.targets.push_back(targets.u32());
  }
}

// Each is {u32 kind, u32 address}. A kind that we have not seen may be longer, so the rest cannot be read.
bool read_spill_annotations(Bytes payload, CodeNotes& notes) {
  constexpr std::uint32_t kSpillStoreOrLoad = 1;
  for (Cursor cursor(payload); !cursor.done();) {
    if (cursor.u32() != kSpillStoreOrLoad) return false;
    notes.spills.push_back(cursor.u32());
  }
  return true;
}

// ptxas 12.6 annotates spills, and 12.4 does not.
bool annotates_spills(const Producer& producer) {
  const std::string_view version = producer.version;
  const std::size_t dot = version.find('.');
  if (dot == std::string_view::npos) return false;
  const std::string_view minor = version.substr(dot + 1, version.find('.', dot + 1) - dot - 1);
  return std::pair(parse_unsigned(version.substr(0, dot)).value_or(0), parse_unsigned(minor).value_or(0)) >=
         std::pair<std::uint64_t, std::uint64_t>(12, 6);
}

bool is_debug_build(const Cubin& cubin, const Producer& producer) {
  if (!producer.options.empty()) {
    const std::string options = ' ' + producer.options + ' ';
    return contains(options, " -g ") || contains(options, " --device-debug ");
  }
  // The old layout records no options. Only -G writes the sections that tell a debugger where registers went.
  constexpr std::size_t kDebugSectionsEnd = 64;  // They come first, and a search of all would be quadratic.
  const auto sections = cubin.elf().sections();
  return std::ranges::count(sections.first(std::min(sections.size(), kDebugSectionsEnd)), ".nv_debug_info_reg_sass",
                            &ElfSection::name) != 0;
}

}  // namespace

CodeNotes read_code_notes(const Kernel& kernel) {
  CodeNotes notes;
  const Cubin* cubin = Cubin::of(kernel);
  if (cubin == nullptr) return notes;
  bool annotations_understood = true;
  for_each_attribute(cubin->attributes(kernel), [&](const NvAttribute& attribute) {
    if (attribute.id == NvAttribute::kIndirectBranchTargets) read_jump_tables(attribute.payload, notes);
    if (attribute.id == NvAttribute::kAnnotations && !read_spill_annotations(attribute.payload, notes)) {
      annotations_understood = false;
    }
  });
  std::ranges::sort(notes.jump_tables, {}, &CodeNotes::JumpTable::address);
  std::ranges::sort(notes.spills);
  const Producer producer = cubin->producer();
  notes.spills_marked = annotations_understood && (!notes.spills.empty() || annotates_spills(producer));
  notes.block_size_offset = block_size_offset(kernel.target);
  notes.debug_build = is_debug_build(*cubin, producer);

  for (const Callee& callee : cubin->callees(kernel)) notes.callees.push_back({callee.offset, callee.name});
  notes.relocations = cubin->relocated_symbols(cubin->text_section(kernel));
  if (const ElfSection* table = cubin->constant_bank(kernel, kAddressBank)) {
    notes.address_bank = kAddressBank;
    notes.address_slots = [cubin, table] { return cubin->address_slots(*table); };
  } else if (is_listed_cubin(cubin->bytes())) {
    notes.address_bank = kAddressBank;
    notes.address_slots = [] { return std::vector<CodeNotes::Named>(); };
  }
  return notes;
}

}  // namespace sassscope
