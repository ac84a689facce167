// We know these meanings from the code that ptxas makes for small kernels of our own.
#include "isa/sass/semantics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "base/text/letters.hpp"
#include "isa/sass/decoder.hpp"
#include "isa/sass/dispatch.hpp"
#include "isa/sass/effects.hpp"
#include "isa/sass/formatter.hpp"
#include "isa/sass/requests.hpp"
#include "model/by_form.hpp"

namespace sassscope::sass {
namespace {

enum class Family : std::uint8_t {
  None,
  MultiplyAdd,
  FloatTest,
  DivisionCheck,
  IntegerToFloat,
  FloatToFloat,
  PackedConversion,
  GlobalAccess,
  Branch,
  WarpMatrix,
  WarpGroupMatrix,
  WarpGroupControl,
  PackedSingle,
  BlockMatrix,
  Barrier,
  SharedBarrier,
  TensorAllocation,
  RegisterBudget,
  BulkCopy,
  BulkStore,
  BulkPrefetch,
};

constexpr auto kFamilies = std::to_array<std::pair<Family, std::string_view>>({
    {Family::MultiplyAdd, "IMAD UIMAD"},
    {Family::FloatTest, "FSETP UFSETP"},
    {Family::DivisionCheck, "FCHK"},
    {Family::IntegerToFloat, "I2F UI2F"},
    {Family::FloatToFloat, "F2F"},
    {Family::PackedConversion, "F2FP"},
    {Family::GlobalAccess, "LDG STG LD ST"},
    {Family::Branch, "BRA"},
    {Family::WarpMatrix, "HMMA IMMA DMMA BMMA QMMA OMMA"},
    {Family::WarpGroupMatrix, "HGMMA IGMMA QGMMA BGMMA"},
    {Family::WarpGroupControl, "WARPGROUP"},
    {Family::PackedSingle, "FFMA2 FADD2 FMUL2"},
    {Family::BlockMatrix, "UTCHMMA UTCIMMA UTCQMMA UTCOMMA"},
    {Family::Barrier, "BAR"},
    {Family::SharedBarrier, "SYNCS"},
    {Family::TensorAllocation, "UTCATOMSWS"},
    {Family::RegisterBudget, "USETMAXREG"},
    {Family::BulkCopy, "UBLKCP UBLKRED"},
    {Family::BulkStore, "UTMASTG UTMAREDG"},
    {Family::BulkPrefetch, "UBLKPF UTMAPF"},
});

struct HelperName {
  std::string_view part;
  Helper::Kind kind;
};

// The first that a runtime routine's name contains.
constexpr std::array<HelperName, 12> kHelperNames = {{
    {"_s16", Helper::Kind::Other},  // The divisions of short integers are short too.
    {"_u16", Helper::Kind::Other},
    {"_div_s", Helper::Kind::IntegerDivision},
    {"_div_u", Helper::Kind::IntegerDivision},
    {"_rem_s", Helper::Kind::IntegerDivision},
    {"_rem_u", Helper::Kind::IntegerDivision},
    {"_div_", Helper::Kind::Division},
    {"rcp_", Helper::Kind::Division},
    {"sqrt", Helper::Kind::SquareRoot},
    {"trig_reduction", Helper::Kind::Trigonometry},
    {"x_mma_", Helper::Kind::Matrix},  // As in __cuda_sm_9x_mma_sub_byte_internal_m16n8k64_s4_s4.
    {"", Helper::Kind::Other},
}};

// m * n * k, from "HGMMA.64x32x16.F32", "HMMA.16816.F32" or "DMMA.884". 0 if there is no shape.
std::uint64_t matrix_volume(const std::string& name) {
  for (std::string_view part : split(name, '.')) {
    if (part.empty() || !is_ascii_digit(part.front())) continue;
    std::uint64_t volume = 1;
    if (contains(part, "x")) {
      for (const std::string_view side : split(part, 'x')) volume *= parse_unsigned(side).value_or(0);
      return volume;
    }
    for (int side = 0; side < 2 && !part.empty(); ++side) {  // m and n are 8 or 16, and k is the rest.
      const bool sixteen = part.starts_with("16");
      volume *= sixteen ? 16 : 8;
      part.remove_prefix(sixteen ? 2 : 1);
    }
    return volume * parse_unsigned(part).value_or(0);
  }
  return 0;
}

std::uint64_t matrix_operations(const Instruction& instruction) {
  const std::string name = mnemonic_with_modifiers(instruction);
  const std::uint64_t products = name.starts_with("HMMA.884") ? 4 : 1;  // One for each quarter of the warp.
  return 2 * products * matrix_volume(name);
}

bool widens_fp8(const Instruction& instruction) {
  const std::string name = mnemonic_with_modifiers(instruction);
  return name.starts_with("F2FP.F16.E4M3.UNPACK") || name.starts_with("F2FP.F16.E5M2.UNPACK");
}

// __ldcg and __ldca are spelled like relaxed atomic loads, and so count too.
bool is_ordered(const Instruction& instruction) {
  return has_modifier(instruction, "STRONG") || has_modifier(instruction, "MMIO");
}

// ".128x256x16", from the instruction descriptor of tcgen05.mma, as far as it is known. Each row of A has 32 bytes.
std::string block_matrix_shape(std::string_view name, KnownBits descriptor) {
  const std::optional<std::uint32_t> m = descriptor.field(24, 5);
  const std::optional<std::uint32_t> n = descriptor.field(17, 6);
  if (!m || !n) return {};
  const auto either = [&](unsigned bit, std::uint32_t if_clear, std::uint32_t if_set) {
    const std::optional<std::uint32_t> value = descriptor.field(bit, 1);
    return value ? (*value != 0 ? if_set : if_clear) : 0;
  };
  std::uint32_t k = 32;
  if (name.starts_with("UTCHMMA")) k = either(8, 16, 8);  // TF32
  if (name.starts_with("UTCOMMA")) k = either(31, 64, 96);
  k *= either(2, 1, 2);  // A is sparse.
  return fmt::format(".{}x{}{}", *m * 16, *n * 8, k == 0 ? "" : fmt::format("x{}", k));
}

class SassSemantics final : public Semantics {
 public:
  SassSemantics() : families_(opcode_count()) {
    for (const auto& [family, mnemonics] : kFamilies) {
      for (const std::string_view name : split(mnemonics, ' ')) {
        if (const auto opcode = find_opcode(name)) families_[*opcode] = family;
      }
    }
  }

  // Only in these two families does an idiom depend on an operand's value.
  [[nodiscard]] bool may_have_idiom(const Instruction& instruction) const override {
    const Family family = families_[instruction.opcode];
    if (family == Family::FloatTest)
      return std::ranges::count(instruction.operands(), OperandKind::Single, &Operand::kind) != 0;
    return family == Family::WarpGroupControl || idiom(instruction) != Idiom::None;
  }

  [[nodiscard]] Idiom idiom(const Instruction& instruction) const override {
    const auto when = [](bool holds, Idiom idiom) { return holds ? idiom : Idiom::None; };
    switch (families_[instruction.opcode]) {
      case Family::DivisionCheck:
        return Idiom::DivisionCheck;
      case Family::IntegerToFloat:
        return when(has_modifier(instruction, "RP"), Idiom::DivisorReciprocal);
      case Family::MultiplyAdd:
        return when(instruction.operation != Operation::Move && by_spelling<takes_high_word>(instruction),
                    Idiom::MultiplyHigh);
      case Family::FloatTest:
        return when(tests_for_large_angle(instruction), Idiom::LargeAngleCheck);
      case Family::FloatToFloat:
        return when(mnemonic_with_modifiers(instruction).ends_with(".F64.F32"), Idiom::WidenToDouble);
      case Family::PackedConversion:
        return when(by_spelling<widens_fp8>(instruction), Idiom::WidenFromFp8);
      case Family::GlobalAccess:
        return when(by_spelling<is_ordered>(instruction), Idiom::OrderedAccess);
      case Family::Barrier:
        return when(has_modifier(instruction, "ARV"), Idiom::BarrierArrival);
      case Family::SharedBarrier:
        return when(has_modifier(instruction, "PHASECHK"), Idiom::Poll);
      case Family::TensorAllocation:
        return when(has_modifier(instruction, "FIND_AND_SET"), Idiom::Poll);
      case Family::RegisterBudget:
        return Idiom::RegisterBudget;
      case Family::Branch:
        if (by_spelling<takes_turns>(instruction)) return Idiom::EachLaneBranch;
        return when(instruction.has_condition && has_modifier(instruction, "DIV"), Idiom::RarelyTakenBranch);
      case Family::WarpGroupMatrix:
        return Idiom::AsyncMatrix;
      case Family::WarpGroupControl:
        return when(has_modifier(instruction, "DEPBAR") && text(instruction).ends_with("0x0"), Idiom::MatrixWait);
      default:
        return Idiom::None;
    }
  }

  [[nodiscard]] Helper helper(std::string_view symbol) const override {
    if (symbol == "vprintf") return {Helper::Kind::Printf};
    if (symbol == "__assertfail" || symbol == "__assert_fail") return {Helper::Kind::Assert, true};
    if (symbol.starts_with("(unnamed ")) return {Helper::Kind::Other, contains(symbol, "slowpath")};  // In a listing.
    if (!symbol.starts_with("__cuda_") && !symbol.starts_with("__internal_") && !symbol.starts_with("__nv_")) return {};
    const auto named = [&](const HelperName& name) { return contains(symbol, name.part); };
    const bool is_double = contains(symbol, "f64") || contains(symbol, "dbl") || symbol.ends_with("slowpathd");
    return {std::ranges::find_if(kHelperNames, named)->kind,
            contains(symbol, "slowpath") || contains(symbol, "mediumpath") || symbol.ends_with("_f64_full"),
            is_double ? Precision::Double : Precision::Single};
  }

  void describe(const Instruction& instruction, Effect& effect) const override { describe_effect(instruction, effect); }

  [[nodiscard]] std::uint64_t effect_key(const Instruction& instruction) const override {
    return key_of_effect(instruction);
  }

  [[nodiscard]] Requests requests(const Instruction& instruction) const override {
    return by_form(instruction, [](const Instruction& each) { return requests_of(each); });
  }

  void dispatch(const Instruction& instruction, Dispatch& result) const override {
    describe_dispatch(instruction, *this, result);
  }

  [[nodiscard]] const Operand* shape_operand(const Instruction& product) const override {
    if (families_[product.opcode] != Family::BlockMatrix) return nullptr;
    const std::string whole = text(product);
    const auto place = std::ranges::count(std::string_view(whole).substr(0, whole.find("idesc[")), ',');
    const auto found = std::ranges::find(product.operands(), place, &Operand::position);
    return found != product.operands().end() && found->is_register() && !found->has(Operand::kFixed) ? &*found
                                                                                                     : nullptr;
  }

  [[nodiscard]] std::string matrix_name(const Instruction& product, KnownBits shape) const override {
    std::string name = mnemonic_with_modifiers(product);
    return name.insert(mnemonic(product.opcode).size(), block_matrix_shape(name, shape));
  }

  [[nodiscard]] Transfer transfer(const Instruction& instruction) const override {
    const Family family = families_[instruction.opcode];
    if (family == Family::BulkPrefetch) return {MemorySpace::Global};
    const bool stores = family == Family::BulkCopy && contains(mnemonic_with_modifiers(instruction), ".G.S");
    if (stores || family == Family::BulkStore) return {MemorySpace::Shared, MemorySpace::Global};
    return Semantics::transfer(instruction);
  }

  [[nodiscard]] CallingConvention calling_convention() const override {
    return {.stack_pointer = 1, .first_argument = 4, .last_argument = 15, .last_result = 15};
  }

  [[nodiscard]] std::uint32_t arithmetic(const Instruction& instruction) const override {
    const Family family = families_[instruction.opcode];
    if (family == Family::WarpMatrix || family == Family::WarpGroupMatrix) {
      const std::uint64_t threads = family == Family::WarpMatrix ? 32 : 128;
      return static_cast<std::uint32_t>(by_spelling<matrix_operations>(instruction) / threads);
    }
    const bool packed = family == Family::PackedSingle || (instruction.precision == Precision::Half &&
                                                           instruction.operation != Operation::Transcendental);
    return Semantics::arithmetic(instruction) * (packed ? 2 : 1);
  }

 private:
  static bool takes_high_word(const Instruction& product) { return has_modifier(product, "HI"); }
  static bool takes_turns(const Instruction& branch) { return has_modifier(branch, "ANY"); }

  // The CUDA math library's sinf, cosf and tanf leave their short range reduction at this magnitude.
  static bool tests_for_large_angle(const Instruction& instruction) {
    constexpr auto kThreshold = std::bit_cast<std::uint32_t>(105615.0F);
    const auto is_threshold = [](const Operand& operand) {
      return operand.kind == OperandKind::Single && operand.value == kThreshold;
    };
    return std::ranges::any_of(instruction.operands(), is_threshold) &&
           (has_modifier(instruction, "GE") || has_modifier(instruction, "GT"));
  }

  std::vector<Family> families_;  // By opcode.
};

}  // namespace

const Semantics& semantics() {
  static const SassSemantics kInstance;
  return kInstance;
}

}  // namespace sassscope::sass
