// Which pipe an instruction takes is as Nsight Compute's manual lists it, checked by timing. What the operands of
// barriers and bulk copies hold we know from the code that ptxas makes for small kernels of our own.
#include "isa/sass/dispatch.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "isa/sass/decoder.hpp"
#include "isa/sass/effect_operands.hpp"
#include "isa/sass/formatter.hpp"

namespace sassscope::sass {
namespace {

// For the mnemonics whose class does not tell.
constexpr auto kPipesByName = std::to_array<std::pair<Pipe, std::string_view>>({
    {Pipe::None, "WARPGROUP WARPGROUPSET USETMAXREG PREEXIT PMTRIG ACQBULK ACQSHMINIT USETSHMSZ CS2R CS2UR LEPC"},
    {Pipe::Multiply, "IMAD IDP IMUL"},
    {Pipe::Fp32, "VIADD"},
    {Pipe::Integer, "FMNMX FMNMX3 FSET FSETP HMNMX2 I2FP F2FP I2IP F2IP VOTE VOTEU ELECT QSPC"},
    {Pipe::Special, "POPC FLO BREV FCHK"},
    {Pipe::Uniform, "R2UR"},
    {Pipe::Shuffle, "SHFL MOVM"},
    {Pipe::Reduction, "REDUX CREDUX MATCH"},
    {Pipe::Constant, "LDC LDCU"},
    {Pipe::GroupTensor, "HGMMA IGMMA BGMMA QGMMA"},
    {Pipe::Memory, "SYNCS ARRIVES STAS REDAS UBLKCP UBLKPF UBLKRED UTMALDG UTMAPF UTMAREDG UTMASTG"},
});

Pipe pipe_by_class(const Instruction& instruction) {
  if (instruction.precision == Precision::Double && instruction.operation != Operation::Transcendental)
    return Pipe::Fp64;
  const Operation operation = instruction.operation;
  if (instruction.precision == Precision::Half && operation != Operation::Transcendental) return Pipe::Fp16;
  if (operation >= Operation::FloatFma && operation <= Operation::FloatOther) return Pipe::Fp32;
  if (operation == Operation::Transcendental || operation == Operation::Convert) return Pipe::Special;
  if (operation >= Operation::Move && operation <= Operation::Select) return Pipe::Integer;
  if (operation == Operation::Matrix) return Pipe::Tensor;
  if (operation == Operation::SpecialRead) return Pipe::SpecialRegister;
  if (operation >= Operation::Load && operation <= Operation::AsyncCopy) {
    return instruction.space == MemorySpace::Tensor ? Pipe::Unmodeled : Pipe::Memory;
  }
  const bool only_issues =
      operation == Operation::Nop || (operation >= Operation::Barrier && operation <= Operation::Control);
  return only_issues ? Pipe::None : Pipe::Unmodeled;
}

Pipe read_pipe(const Instruction& instruction) {
  if (!instruction.known()) return Pipe::Unmodeled;
  const std::string_view name = mnemonic(instruction.opcode);
  const std::string spelled = mnemonic_with_modifiers(instruction);
  if (name == "IMAD" && (contains(spelled, ".WIDE") || contains(spelled, ".HI"))) return Pipe::WideMultiply;
  for (const auto& [pipe, names] : kPipesByName) {
    if (std::ranges::count(split(names, ' '), name) != 0) return pipe;
  }
  if (name.starts_with("UTC")) return Pipe::Unmodeled;
  if (name.starts_with('H') && instruction.operation <= Operation::Convert) {
    return contains(spelled, ".MMA") ? Pipe::Fp16OnTensor : Pipe::Fp16;
  }
  const Pipe pipe = pipe_by_class(instruction);
  if (name.starts_with('U') && pipe != Pipe::None && pipe != Pipe::Unmodeled) return Pipe::Uniform;
  return instruction.operation == Operation::Convert && contains(spelled, "64") ? Pipe::WideConversion : pipe;
}

// An instruction's operands by their printed position.
class Printed {
 public:
  Printed(const Instruction& instruction, Dispatch& dispatch) : instruction_(instruction), effect_(dispatch.effect) {}

  [[nodiscard]] const Operand* at(unsigned position) const {
    const auto found = std::ranges::find_if(instruction_.operands(), [position](const Operand& each) {
      return each.position == position && each.role != OperandRole::Descriptor;
    });
    return found == instruction_.operands().end() ? nullptr : &*found;
  }
  [[nodiscard]] std::uint8_t number(unsigned position) const {
    return at(position) == nullptr ? 0 : static_cast<std::uint8_t>(at(position)->value);
  }
  [[nodiscard]] Term word(unsigned position, unsigned word = 0) const {
    const Operand* operand = at(position);
    if (operand == nullptr) return constant(0);
    if (operand->role != OperandRole::ConstantBank) return effect_.read(*operand, word);
    return effect_.make(Op::ConstantWord, sum(position, OperandRole::ConstantOffset) + 4 * word, {}, {},
                        static_cast<std::uint32_t>(operand->value));
  }
  [[nodiscard]] Term sum(unsigned position, OperandRole role = OperandRole::Address) const {
    Term total = constant(0);
    for (const Operand& each : instruction_.operands()) {
      if (each.position == position && each.role == role) total = total + effect_.read(each);
    }
    return total;
  }
  [[nodiscard]] Term constant(std::uint32_t value) const { return effect_.constant(value); }
  [[nodiscard]] bool has(std::string_view modifier) const { return has_modifier(instruction_, modifier); }
  void set(Argument argument, Term value) const { effect_.write(slot_of(argument), value); }
  void set_result(unsigned position, Term value) const { effect_.write(at(position), value); }

 private:
  const Instruction& instruction_;
  Effect& effect_;
};

void describe_mbarrier(const Printed& in, Dispatch& dispatch) {
  constexpr std::uint32_t kCountLimit = 1U << 20U;
  if (in.has("CCTL")) return;
  in.set(Argument::Place, in.sum(1));
  if (in.has("EXCH")) {
    dispatch.action = Action::StartPhases;  // The count is kept negated, from bit 1 on.
    in.set(Argument::Count, -(in.word(2) >> 1U) & (kCountLimit - 1));
  } else if (in.has("PHASECHK")) {
    dispatch.action = Action::AwaitPhase;
    in.set(Argument::Count, in.word(2) >> 31U);
    in.set_result(0, in.constant(1));
  } else if (!in.has("A0T1")) {
    // In A1T0 and the like, A counts arrivals and T bytes. R stands for the register, and X for its negation.
    dispatch.action = Action::Arrive;
    in.set(Argument::Count, in.has("ART0") ? in.word(2) : in.constant(in.has("A0TR") || in.has("A0TX") ? 0 : 1));
    if (!in.has("A1T0") && !in.has("ART0")) in.set(Argument::Bytes, in.has("A0TX") ? -in.word(2) : in.word(2));
  }
}

// The first operand's registers hold the place in shared memory, a load's mbarrier, and then a tile's coordinates.
void describe_tensor_copy(const Printed& in, bool loads, Dispatch& dispatch) {
  dispatch.action = loads ? Action::BulkLoad : Action::BulkStore;
  if (loads) in.set(Argument::Place, in.word(0, 1));
  in.set(Argument::Address, in.word(1));
  const unsigned first = loads ? 2 : 1;
  const unsigned end = in.at(0)->reads;
  if (first < end) in.set(Argument::X, in.word(0, first));
  if (first + 1 < end) in.set(Argument::Y, in.word(0, first + 1));
  Term outer = in.constant(0);
  for (unsigned word = end; word > first + 2; --word) outer = (outer << 10U) + in.word(0, word - 1);
  in.set(Argument::Z, outer);
}

void describe_bulk_copy(const Instruction& instruction, const Printed& in, Dispatch& dispatch) {
  const std::string spelled = mnemonic_with_modifiers(instruction);
  const bool stores = contains(spelled, ".G.S");
  dispatch.action = stores ? Action::BulkStore : Action::BulkLoad;
  in.set(Argument::Bytes, (in.word(2) & 0xFFFFU) << 4U);
  if (!stores) in.set(Argument::Place, in.word(0, 1));
  if (contains(spelled, ".S.S")) return;
  in.set(Argument::Address, in.word(stores ? 0 : 1));
  in.set(Argument::AddressHigh, in.word(stores ? 0 : 1, 1));
}

// The top word of a float or a double, as an integer with the same order. Loaded data is given small integers, which
// here stand for floats between 0 and 1.
Term ordered_float(const Printed& in, unsigned position, bool is_double) {
  const Operand& operand = *in.at(position);
  Term bits = in.word(position, is_double ? 1 : 0);
  if (operand.is_register() && !operand.has(Operand::kFixed)) {
    const Term data = in.word(position);
    Term fraction = apply_op(Op::ToFloat, (data * 0x9E3779B1U >> 8U) | 1U) - (24U << 23U);
    if (is_double) fraction = (fraction >> 3U) + ((1023U - 127U) << 20U);
    const Term is_data = apply_op(Op::Less, data - 1U, 1U << 27U);
    bits = choose(is_double ? is_data & apply_op(Op::Less, bits, 1U << 27U) : is_data, fraction, bits);
  }
  const Term size = bits & 0x7FFFFFFFU;
  const Term value = operand.has(Operand::kAbsolute) ? size : choose(bits >> 31U, -size, size);
  return operand.has(Operand::kNegated) ? -value : value;
}

// No number is taken to be a NaN, so the ordered and unordered relations agree.
void compare_floats(const Instruction& instruction, const Printed& in, Dispatch& dispatch) {
  constexpr auto kRelations = std::to_array<std::string_view>({"EQ", "NE", "LT", "LE", "GT", "GE"});
  if (in.at(2) == nullptr || in.at(3) == nullptr) return;
  const auto* named = std::ranges::find_if(
      kRelations, [&in](std::string_view each) { return in.has(each) || in.has(std::string(each) + "U"); });
  const bool is_double = instruction.precision == Precision::Double;
  const Term holds = named == kRelations.end()
                         ? in.constant(in.has("NAN") ? 0 : 1)
                         : relate(ordered_float(in, 2, is_double), static_cast<Relation>(named - kRelations.begin()),
                                  ordered_float(in, 3, is_double), true);
  const Term other = EffectOperands(instruction, false, dispatch.effect).condition(0, true);
  const Op joint = in.has("XOR") ? Op::Xor : (in.has("OR") ? Op::Or : Op::And);
  in.set_result(0, apply_op(joint, holds, other));
  in.set_result(1, apply_op(joint, !holds, other));
}

// Arithmetic in single precision that rounds to the nearest. Any other has no effect here.
void compute_floats(std::string_view name, const Instruction& instruction, const Printed& in, Dispatch& dispatch) {
  constexpr std::uint32_t kSign = 0x80000000;
  constexpr std::uint32_t kOne = 0x3F800000;
  constexpr auto kFunctions =
      std::to_array<std::string_view>({"MUFU.SQRT", "MUFU.RSQ", "MUFU.EX2", "MUFU.LG2", "MUFU.SIN", "MUFU.COS",
                                       "FRND.FLOOR", "FRND.CEIL", "FRND.TRUNC", "FRND"});
  const auto source = [&in](unsigned position) {
    const Operand* operand = in.at(position);
    const Term size =
        operand != nullptr && operand->has(Operand::kAbsolute) ? in.word(position) & ~kSign : in.word(position);
    return operand != nullptr && operand->has(Operand::kNegated) ? size ^ kSign : size;
  };
  std::string spelled = mnemonic_with_modifiers(instruction);
  if (const std::size_t flush = spelled.find(".FTZ"); flush != std::string::npos) spelled.erase(flush, 4);
  if (spelled == "FFMA") {
    in.set_result(0, apply_op(Op::FloatFma, source(1), source(2), source(3)));
  } else if (spelled == "FMUL" || spelled == "FMUL.RZ") {  // The second scales an angle for the approximate sine.
    in.set_result(0, apply_op(Op::FloatFma, source(1), source(2), in.constant(kSign)));
  } else if (spelled == "FADD") {
    in.set_result(0, apply_op(Op::FloatFma, source(1), in.constant(kOne), source(2)));
  } else if (name == "FMNMX") {
    const Term is_less = apply_op(Op::LessSigned, ordered_float(in, 1, false), ordered_float(in, 2, false));
    const Term takes_least = EffectOperands(instruction, true, dispatch.effect).condition(0, true);
    in.set_result(0, choose(is_less ^ takes_least, source(2), source(1)));
  } else if (const auto* found = std::ranges::find(kFunctions, spelled); found != kFunctions.end()) {
    in.set_result(0, dispatch.effect.make(Op::FloatFunction, source(1), {}, {},
                                          static_cast<std::uint32_t>(found - kFunctions.begin())));
  }
}

void describe_product(const Instruction& instruction, const Semantics& semantics, Dispatch& dispatch) {
  constexpr std::uint32_t kRowBytes = 32;  // Of either matrix, along K.
  const std::string spelled = text(instruction);
  float scale = contains(spelled, "TF32") ? 2.0F : 1.0F;
  if (contains(spelled, "IMMA") || contains(spelled, "IGMMA") || contains(spelled, "QMMA") ||
      contains(spelled, "QGMMA"))
    scale = 0.5F;
  if (contains(spelled, "BMMA") || contains(spelled, "BGMMA")) scale = 1.0F / 16;
  if (contains(spelled, ".SP")) scale /= 2;
  dispatch.matrix_operations = static_cast<float>(32 * semantics.arithmetic(instruction)) * scale;
  dispatch.number = contains(spelled, "DMMA") ? 1 : 0;
  if (dispatch.pipe != Pipe::GroupTensor) return;
  dispatch.ends_group = contains(spelled, "gsb");
  // The four warps read B together, and each reads 16 rows of A unless its registers hold them.
  const std::vector<std::string_view> shape = split(spelled, 'x');
  const auto columns = static_cast<std::uint32_t>(shape.size() > 1 ? parse_unsigned(shape[1]).value_or(0) : 0);
  const bool a_in_registers = Printed(instruction, dispatch).at(1) != nullptr;
  dispatch.matrix_shared_bytes = kRowBytes * (columns / 4 + (a_in_registers ? 0 : 16));
}

bool has_constant_index(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operands(), [](const Operand& each) {
    return each.role == OperandRole::ConstantOffset && each.is_register() && each.reads != 0;
  });
}

void describe_convergence(std::string_view name, const Instruction& instruction, Dispatch& dispatch) {
  const auto barrier = std::ranges::find(instruction.operands(), OperandKind::ConvergenceBarrier, &Operand::kind);
  if (barrier != instruction.operands().end()) dispatch.number = static_cast<std::uint8_t>(barrier->value);
  if (name == "BSSY") dispatch.action = Action::MarkLanes;
  if (name == "BREAK") dispatch.action = Action::UnmarkLanes;
  if (name == "BSYNC") dispatch.action = Action::GatherMarked;
  if (name == "WARPSYNC") dispatch.action = Action::GatherAll;
}

void describe_waiting(std::string_view name, const Printed& in, Dispatch& dispatch) {
  constexpr std::uint32_t kClusterBarrier = 16;
  if (name == "BAR") {
    dispatch.action = in.has("ARV") ? Action::BarrierArrival : Action::Barrier;
    in.set(Argument::Place, in.word(0));
    if (in.at(1) != nullptr && !is_predicate(*in.at(1))) in.set(Argument::Count, in.word(1));
  } else if (name == "UCGABAR_WAIT") {
    dispatch.action = Action::Barrier;
    in.set(Argument::Place, in.constant(kClusterBarrier));
  } else if (name == "LDGDEPBAR" || name == "UTMACMDFLUSH") {
    dispatch.action = Action::CommitCopies;
  } else if (name == "DEPBAR" || (name == "WARPGROUP" && in.has("DEPBAR"))) {
    dispatch.action = name == "DEPBAR" ? Action::AwaitScoreboard : Action::AwaitProducts;
    dispatch.number = in.number(0);
    dispatch.pending = in.number(1);
  } else if (name == "WARPGROUP" && in.has("ARRIVE")) {
    dispatch.action = Action::GroupBarrier;
  } else if (name == "MEMBAR" && !in.has("CTA")) {
    dispatch.action = Action::Fence;
  } else if (name == "ARRIVES") {
    dispatch.action = Action::ArriveAfterCopies;
    in.set(Argument::Place, in.sum(0));
    in.set(Argument::Count, in.constant(in.has("ARVCNT") ? 1 : 0));
  }
}

}  // namespace

void describe_dispatch(const Instruction& instruction, const Semantics& semantics, Dispatch& dispatch) {
  dispatch.pipe = by_spelling<read_pipe>(instruction);
  if (dispatch.pipe == Pipe::Unmodeled) return;
  const std::string_view name = mnemonic(instruction.opcode);
  const Printed in(instruction, dispatch);
  if (semantics.requests(instruction).count != 0) {
    dispatch.action = Action::Access;
    dispatch.bypasses_l1 = in.has("STRONG") && !in.has("SM") && !in.has("CTA");
    dispatch.fetches_lines = in.has("LTC128B") || in.has("LTC256B");
    dispatch.updates_floats = instruction.operation == Operation::Atomic && in.has("RN");
    dispatch.reports_success = name == "ATOMS" && in.has("CAST");
  } else if (instruction.operation == Operation::Matrix) {
    describe_product(instruction, semantics, dispatch);
  } else if (instruction.operation == Operation::Convergence) {
    describe_convergence(name, instruction, dispatch);
  } else if (name == "FSETP" || name == "UFSETP" || name == "DSETP") {
    compare_floats(instruction, in, dispatch);
  } else if (name == "FFMA" || name == "FMUL" || name == "FADD" || name == "FMNMX" || name == "FRND" ||
             name == "MUFU") {
    compute_floats(name, instruction, in, dispatch);
  } else if ((name == "LDC" || name == "ULDC") && has_constant_index(instruction)) {
    dispatch.action = Action::ReadConstants;
    in.set(Argument::Address, in.sum(1, OperandRole::ConstantOffset));
  } else if (name == "SYNCS") {
    describe_mbarrier(in, dispatch);
  } else if (name == "UTMALDG" || name == "UTMASTG" || name == "UTMAREDG") {
    describe_tensor_copy(in, name == "UTMALDG", dispatch);
    dispatch.multicast = in.has("MULTICAST");
  } else if (name == "UBLKCP" || name == "UBLKRED") {
    describe_bulk_copy(instruction, in, dispatch);
    dispatch.multicast = in.has("MULTICAST");
  } else if (name == "USETMAXREG") {
    in.set_result(0, in.constant(1));
  } else if (name == "BRA") {
    // These two ask whether the lanes that a warp-wide instruction names are all here, which the source promises.
    if (in.has("DIV") || in.has("CONV")) in.set(Argument::Condition, in.constant(in.has("CONV") ? 1 : 0));
    dispatch.any_lane = in.has("ANY");
  } else {
    describe_waiting(name, in, dispatch);
  }
}

}  // namespace sassscope::sass
