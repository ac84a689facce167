// Findings about expensive arithmetic. Each price is about the number of instructions that a fix saves.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "analysis/findings/rules.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

constexpr double kDivisionSlots = 12;
constexpr double kSquareRootSlots = 8;
constexpr double kTrigonometrySlots = 30;
constexpr double kDivisorSlots = 12;  // The reciprocal, which a loop may compute once for many quotients.
constexpr double kQuotientSlots = 10;
constexpr double kWideDivisionSlots = 40;
constexpr double kConversionSlots = 8;
constexpr double kEmulatedProductSlots = 100;
constexpr double kUnpackedProductSlots = 16;  // Six conversions, and half of the product.

constexpr double kLeastCostOfArithmetic = 0.15;
// Of the time of a kernel that is not plain. Indices are divided all over one, so that fix takes the most work.
constexpr double kLeastShareOfIndexDivisions = 0.3;
constexpr double kCostOfDominantDoubles = 0.5;
// What a multiplier and a shift save. A quotient alone is a few instructions more than they are.
constexpr Demand kQuotientSaved = {.issue = 5};
constexpr Demand kWholeDivisionSaved = {.issue = 18, .special = 3 * kSlotsForSpecialFunction};
constexpr double kSignSlots = 4;  // A signed division works on magnitudes, and puts the sign back.
constexpr Demand kWideDivisionSaved = {.issue = 70, .special = 3 * kSlotsForSpecialFunction};

constexpr std::string_view kDivisorAdvice =
    "If a divisor is the same throughout a launch, make it a compile-time constant, or pass in a multiplier and a "
    "shift computed on the host. For a power of two, shift and mask.";

Idiom idiom_at(const RuleContext& context, std::uint32_t index) {
  return index == kNoIndex ? Idiom::None : context.analysis.frequency.idioms[index];
}

template <typename Visit>
void for_each_idiom(const RuleContext& context, Idiom idiom, const Visit& visit) {
  const std::vector<Idiom>& idioms = context.analysis.frequency.idioms;
  for (auto at = idioms.begin(); (at = std::find(at, idioms.end(), idiom)) != idioms.end(); ++at) {
    const auto index = static_cast<std::uint32_t>(at - idioms.begin());
    if (!in_runtime_routine(context.program, index)) visit(index);
  }
}

// Whether one of the values that instruction `index` reads was made by an instruction that `matches`.
template <typename Matches>
bool any_source(const Program& program, std::uint32_t index, const Matches& matches) {
  return std::ranges::any_of(program.code[index].operands(), [&](const Operand& operand) {
    if (operand.reads == 0 || operand.role != OperandRole::Value || operand.kind > OperandKind::UniformRegister) {
      return false;
    }
    const std::uint32_t source = program.values.producer(index, slot_of(operand));
    return source != kNoIndex && matches(source);
  });
}

// Cheaper arithmetic changes results or interfaces, which few will do for a small gain. `which` sites count where the
// kernel is not plain.
std::optional<Finding> minor_if_cheap(const RuleContext& context, const Sites& sites, std::optional<Finding> found,
                                      Sites::Counted which) {
  if (!found || context.analysis.only_types) return found;
  const auto is_noticed = [&] {
    const KernelTime& time = context.time();
    if (time.is_bare() || time.is_plain()) return time.is_bare() || sites.time_share() >= kLargeShare;
    return sites.time_share(which) >= (which == Sites::Counted::All ? kLeastShareOfIndexDivisions : kLargeShare);
  };
  found->minor = found->cost < kLeastCostOfArithmetic || !is_noticed() || context.is_one_short_thread();
  return found;
}

// A long kernel that applies a function to each element is there to round it well.
std::optional<Finding> rounding_finding(const RuleContext& context, Sites& sites,
                                        std::initializer_list<std::pair<std::string_view, std::int64_t>> more = {}) {
  return minor_if_cheap(context, sites, sites.finding(more), Sites::Counted::Iterated);
}

// The few steps that refine one result for each element hide behind its load, however little else the kernel does.
std::optional<Finding> refinement_finding(const RuleContext& context, Sites& sites,
                                          std::initializer_list<std::pair<std::string_view, std::int64_t>> more = {}) {
  std::optional<Finding> found = rounding_finding(context, sites, more);
  if (context.analysis.only_types) return found;
  if (found && !found->minor && context.kernel.kind == KernelKind::Kernel && found->figures["sites_in_loops"] == 0)
    found->minor = sites.time_share() < kNoticeableShare;
  return found;
}

// Doubles are chosen for their precision and have no approximate division, and such a GPU refines them quickly.
bool divides_only_fast_doubles(const RuleContext& context) {
  const auto divides = [&](bool doubles) {
    return std::ranges::any_of(context.analysis.calls, [doubles](const Call& call) {
      return call.helper.kind == Helper::Kind::Division && (call.helper.precision == Precision::Double) == doubles;
    });
  };
  return double_slowdown(context.kernel.target) <= 2 && divides(true) && !divides(false);
}

std::optional<Finding> find_slow_divisions(const RuleContext& context) {
  Sites sites(context);
  if (sites.add_calls(Helper::Kind::Division, kDivisionSlots).empty()) {  // The slow path has lost its symbol.
    for_each_idiom(context, Idiom::DivisionCheck, [&](std::uint32_t index) { sites.add(index, kDivisionSlots); });
  }
  std::optional<Finding> found =
      refinement_finding(context, sites, {{"has_slow_path", context.kernel.target.vendor != Vendor::Amd}});
  if (found && !found->minor && !context.analysis.only_types && divides_only_fast_doubles(context))
    found->minor = !context.time().is_plain();
  return found;
}

std::optional<Finding> find_slow_trigonometry(const RuleContext& context) {
  Sites sites(context);
  sites.add_calls(Helper::Kind::Trigonometry, kTrigonometrySlots);
  for_each_idiom(context, Idiom::LargeAngleCheck, [&](std::uint32_t index) { sites.add(index, kTrigonometrySlots); });
  return rounding_finding(context, sites);
}

// The effect of an absolute value is (x ^ sign) - sign.
bool takes_magnitude(const Program& program, std::uint32_t index) {
  const Operand& result = program.code[index].operands().front();
  if (result.writes == 0) return false;
  const Value value = program.values[program.values.after(index, slot_of(result))];
  return value.op == Op::Subtract && program.values[value.operands[0]].op == Op::Xor;
}

// Only ptxas knows warpSize, and by then the division is no longer turned into a shift.
bool divides_by_warp_size(const Program& program, std::uint32_t reciprocal) {
  return std::ranges::any_of(program.code[reciprocal].operands(), [&](const Operand& operand) {
    if (operand.role != OperandRole::Value) return false;
    if (operand.kind == OperandKind::Integer) return operand.value == kLanes;
    return operand.reads != 0 &&
           program.values.constant_of(program.values.before(reciprocal, slot_of(operand))) == kLanes;
  });
}

// A store that may alias it makes the compiler load it, and work out its reciprocal, in every iteration.
bool loads_divisor_in_loop(const Program& program, std::uint32_t reciprocal) {
  const auto loads = [&](std::uint32_t index) {
    return program.code[index].space == MemorySpace::Global && program.loop_at(index) != kNoIndex;
  };
  return any_source(program, reciprocal, [&](std::uint32_t source) {
    return loads(source) || (takes_magnitude(program, source) && any_source(program, source, loads));
  });
}

// The divisor's reciprocal is converted to an integer and refined by one high product. Another gives each quotient.
std::optional<Finding> find_integer_divisions(const RuleContext& context) {
  const Program& program = context.program;
  Sites sites(context);
  std::vector<std::uint32_t> reciprocals;
  for_each_idiom(context, Idiom::DivisorReciprocal, [&](std::uint32_t index) { reciprocals.push_back(index); });
  bool has_quotients = false;
  const auto add = [&](std::uint32_t index, bool whole) {
    Demand saved = whole ? kWholeDivisionSaved : kQuotientSaved;
    if (any_source(program, index, [&](std::uint32_t source) { return takes_magnitude(program, source); }))
      saved.issue += kSignSlots;
    // The call stands for both paths of a 64-bit division.
    if (wide_division_beside(program, context.analysis.calls, program.cfg.block_of(index)) != kNoIndex) {
      sites.add_saving(index, saved);
    } else {
      sites.add(index, kQuotientSlots + (whole ? kDivisorSlots : 0), saved);
    }
  };
  if (!reciprocals.empty()) {
    const auto converts = [&](std::uint32_t index) { return program.code[index].operation == Operation::Convert; };
    for_each_idiom(context, Idiom::MultiplyHigh, [&](std::uint32_t index) {
      bool own_reciprocal = false;
      const auto refines = [&](std::uint32_t source) {
        own_reciprocal = program.loop_at(source) == program.loop_at(index);
        return idiom_at(context, source) == Idiom::MultiplyHigh && any_source(program, source, converts);
      };
      if (!any_source(program, index, refines)) return;
      has_quotients = true;
      add(index, own_reciprocal);
    });
  }
  if (!has_quotients) {
    for (const std::uint32_t index : reciprocals) add(index, true);
  }
  const std::int64_t narrow = sites.count();
  const std::int64_t wide =
      sites.add_calls(Helper::Kind::IntegerDivision, kWideDivisionSlots, kWideDivisionSaved).count() - narrow;
  const auto by_warp_size =
      std::ranges::count_if(reciprocals, [&](std::uint32_t index) { return divides_by_warp_size(program, index); });
  std::optional<Finding> found = sites.finding({{"sites_of_64_bits", wide}, {"by_warp_size", by_warp_size != 0}});
  if (!found || context.analysis.only_types) return found;
  if (by_warp_size != 0) {
    found->advice =
        "Write 32 for warpSize, the likely source of a divisor of 32. The compiler's front end does not treat it as a "
        "constant.";
    if (by_warp_size == std::ssize(reciprocals) && wide == 0) return found;
    found->advice += fmt::format(" For the others: {}", kDivisorAdvice);
  } else if (wide != 0) {
    found->advice =
        fmt::format("{} If the operands of a 64-bit division always fit in 32 bits, narrow them.", kDivisorAdvice);
  }
  // Where no address follows from a division, it is applied to each element, as a function is.
  const bool for_addresses = std::ranges::any_of(context.analysis.patterns.accesses, [](const AccessPattern& each) {
    return each.status != AccessPattern::Status::Resolved && each.status != AccessPattern::Status::NotReached;
  });
  found =
      minor_if_cheap(context, sites, std::move(found), for_addresses ? Sites::Counted::All : Sites::Counted::Iterated);
  // Where each lane loads its own divisor, dividing is the kernel's job.
  const auto divides_by_data = [&](std::uint32_t index) {
    constexpr int kMostSteps = 400;  // A guarded load hides behind its guard.
    constexpr std::uint8_t kOwnData = LaneFacts::kData | LaneFacts::kVarying;
    const Operand& divisor = program.code[index].operands().back();
    const auto flags = divisor.reads == 0 ? 0
                                          : LaneValues::opaque_flags(
                                                program, program.values.before(index, slot_of(divisor)), kMostSteps);
    return flags == kOwnData;
  };
  if (found && !found->minor && wide == 0 && std::ranges::all_of(reciprocals, divides_by_data)) found->minor = true;
  if (!found || found->minor) return found;
  if (std::ranges::any_of(reciprocals, [&](std::uint32_t index) { return loads_divisor_in_loop(program, index); })) {
    found->advice = fmt::format("A loop loads a divisor. If that does not change, load it once, before the loop. {}",
                                found->advice.empty() ? kDivisorAdvice : found->advice);
  }
  sites.rank_by_usual_path(*found, kDivisorSlots + kQuotientSlots);
  found->figures.values.emplace_back("fewest_before_store", sites.fewest_before_store());
  return found;
}

std::string integer_division_evidence(const Figures& f) {
  const std::int64_t fewest = f.has("fewest_before_store") ? f["fewest_before_store"] : 0;
  const bool all = fewest == f["sites"];
  std::string text = f.sites("division or remainder", "divisions or remainders") + ".";
  if (fewest != 0) {
    const std::string_view every = fewest == 1 ? "it" : "all of them";
    text += fmt::format(" No thread stores a result before it has run {}.",
                        all ? std::string(every) : fmt::format("at least {}", with_commas(fewest)));
  }
  return text + " The GPU has no integer divider, so it multiplies by a reciprocal and then corrects the result.";
}

// Where a target lacks a form of mma, ptxas calls a routine, or widens both FP8 factors and multiplies halves.
std::optional<Finding> find_emulated_products(const RuleContext& context) {
  const Program& program = context.program;
  const std::vector<Idiom>& idioms = context.analysis.frequency.idioms;
  Sites sites(context);
  const std::int64_t calls = sites.add_calls(Helper::Kind::Matrix, kEmulatedProductSlots).count();
  const auto first = std::ranges::find(idioms, Idiom::WidenFromFp8) - idioms.begin();
  for (auto i = static_cast<std::uint32_t>(first); i < program.code.size(); ++i) {
    if (program.code[i].operation != Operation::Matrix) continue;
    const auto is_widened = [&](const Operand& operand) {
      return operand.reads != 0 && operand.kind == OperandKind::Register &&
             idiom_at(context, program.values.producer(i, slot_of(operand))) == Idiom::WidenFromFp8;
    };
    if (std::ranges::count_if(program.code[i].operands(), is_widened) >= 2) sites.add(i, kUnpackedProductSlots);
  }
  std::optional<Finding> found = sites.finding({{"calls", calls}}, 0.05);
  if (found && calls == 0) {
    found->advice = "FP8 tensor cores require wgmma on sm_90a, tcgen05.mma on sm_100a, and mma on sm_89 and sm_120.";
  }
  return found;
}

// Follows the values that instructions read back through merges, each once, to the instructions that made them.
class OriginSearch {
 public:
  explicit OriginSearch(const Program& program) : program_(program), values_(program.values) {}

  // Of the operands of two or more words.
  template <typename Matches>
  bool finds(std::uint32_t index, const Matches& matches) {
    for (const Operand& operand : program_.code[index].operands()) {
      if (operand.reads < 2 || operand.role != OperandRole::Value) continue;
      for (unsigned word = 0; word < operand.reads; word += 2) add(values_.before(index, slot_of(operand) + word));
    }
    while (!open_.empty()) {
      const ValueId id = open_.back();
      open_.pop_back();
      const Value value = values_[id];
      if ((value.op == Op::Loaded || value.op == Op::Unknown) && matches(value.number)) return true;
      if (value.op == Op::Guarded || value.op == Op::Select) {
        add(value.operands[1]);
        add(value.operands[2]);
      } else if (value.op == Op::Merged) {
        for (const std::uint32_t from : program_.cfg.predecessors(value.number)) {
          if (program_.cfg.reachable(from)) add(values_.incoming(id, from));
        }
      }
    }
    return false;
  }

 private:
  void add(ValueId id) {
    if (seen_.insert(id).second) open_.push_back(id);
  }

  const Program& program_;
  Values& values_;
  std::vector<ValueId> open_;
  std::unordered_set<ValueId> seen_;
};

// A kernel that loads its doubles, or stores them, means to use them, even if it picks the type at run time.
bool keeps_doubles_in_memory(const RuleContext& context) {
  const Program& program = context.program;
  const auto in_memory = [&](std::uint32_t index) {
    const MemorySpace space = program.code[index].space;
    return space == MemorySpace::Global || space == MemorySpace::Shared || space == MemorySpace::Generic;
  };
  const auto is_double = [&](std::uint32_t index) {
    return is_double_arithmetic(program.code[index]) || idiom_at(context, index) == Idiom::WidenToDouble;
  };
  OriginSearch loads(program);
  OriginSearch results(program);
  for (std::uint32_t i = 0; i < program.code.size(); ++i) {
    if (!program.cfg.reachable(program.cfg.block_of(i)) || in_runtime_routine(program, i)) continue;
    if ((is_double(i) || program.code[i].operation == Operation::Convert) && loads.finds(i, in_memory)) return true;
    if (in_memory(i) && results.finds(i, is_double)) return true;
  }
  return false;
}

std::optional<Finding> find_doubles(const RuleContext& context) {
  const Program& program = context.program;
  Sites sites(context);
  for_each_idiom(context, Idiom::WidenToDouble,
                 [&](std::uint32_t index) { sites.add(index, 2 * kConversionSlots, {}); });
  const std::int64_t conversions = sites.count();
  if (conversions == 0 || keeps_doubles_in_memory(context)) return {};
  const std::uint32_t slowdown = double_slowdown(context.kernel.target);
  for (std::uint32_t i = 0; i < program.code.size(); ++i) {
    if (is_double_arithmetic(program.code[i])) sites.add(i, slowdown, {.wide = 1.0 * slowdown});
  }
  if (sites.count() == conversions) return {};
  std::optional<Finding> found =
      sites.finding({{"double_instructions", sites.count() - conversions}, {"conversions", conversions}});
  if (!found || context.analysis.only_types) return found;
  const KernelTime& time = context.time();
  for (std::uint32_t i = 0; i < program.code.size(); ++i) {
    const bool converts = program.code[i].operation == Operation::Convert;
    if (const Demand demand = converts ? time.demand_of(i) : Demand(); demand.special != 0) sites.add_saving(i, demand);
  }
  // The fix is a letter, which is worth typing where doubles are most of a plain kernel, even if memory hides them.
  const bool dominate = time.is_plain() && found->cost >= kCostOfDominantDoubles;
  found->minor = !(dominate || context.is_noticed(sites.time_share())) || context.is_one_short_thread();
  return found;
}

constexpr auto kArithmeticFindings = std::to_array<FindingType>({
    {.id = "double-in-float-kernel",
     .title = "Double-precision arithmetic on float data",
     .advice = "If float precision is enough, look for a literal without its f (0.5 for 0.5f), a double variable, "
               "parameter or cast, or pow() where powf() was meant.",
     .rule = find_doubles,
     .evidence =
         [](const Figures& f) {
           return fmt::format(
               "The code has {} and {} from float{}. These doubles are not kept in global or shared memory.",
               counted(f["double_instructions"], "double instruction"), counted(f["conversions"], "conversion"),
               f.where(fmt::format("these {}", f["sites"])));
         }},
    {.id = "slow-division",
     .title = "Correctly rounded division",
     .advice = "If the last bits may differ and a divisor repeats, multiply by its reciprocal. For floats, "
               "-prec-div=false has an error of 2 ulp, and so has __fdividef for divisors up to 2^126.",
     .amd_advice = "If the last bits may differ and a divisor repeats, multiply by its reciprocal. For floats, if an "
                   "error of 2.5 ulp is acceptable, use -fno-hip-fp32-correctly-rounded-divide-sqrt.",
     .rule = find_slow_divisions,
     .evidence =
         [](const Figures& f) {
           return fmt::format("{}. Each is an approximation, steps that refine it, and {}.",
                              f.sites("division or reciprocal", "divisions or reciprocals"),
                              f["has_slow_path"] != 0 ? "a branch to a slow path" : "scaling for extreme values");
         }},
    {.id = "slow-sqrt",
     .title = "Correctly rounded square root",
     .advice = "If the root is only compared, compare squares. If the last bits may differ, use rsqrt or, for floats, "
               "-prec-sqrt=false.",
     .rule =
         [](const RuleContext& context) {
           return refinement_finding(context, Sites(context).add_calls(Helper::Kind::SquareRoot, kSquareRootSlots));
         },
     .evidence =
         [](const Figures& f) {
           return f.sites("square root") +
                  ". Each is an approximation, steps that refine it, and a branch to a slow path.";
         }},
    {.id = "slow-trigonometry",
     .title = "Full-range sine, cosine or tangent",
     .advice = "Use sinpi or sincospi for multiples of pi. For floats within a few periods of 0, use __sinf, __cosf or "
               "--use_fast_math.",
     .rule = find_slow_trigonometry,
     .evidence =
         [](const Figures& f) {
           return f.sites("range reduction") + ", each with a polynomial and a long path for huge angles.";
         }},
    {.id = "integer-division",
     .title = "Integer division by a variable",
     .advice = kDivisorAdvice,
     .rule = find_integer_divisions,
     .evidence = integer_division_evidence},
    {.id = "emulated-mma",
     .title = "Matrix products that this target emulates",
     .advice = "Use a form that this target has: INT8 for INT4, with operands unpacked once and not for every product, "
               ".and for .xor on bits, and m16n8k16 for m8n8k4.",
     .rule = find_emulated_products,
     .evidence =
         [](const Figures& f) {
           return f.sites("matrix product") +
                  (f["calls"] != 0
                       ? ". This target lacks that form of mma, so ptxas calls a routine for it."
                       : ". Both FP8 factors are converted and multiplied as FP16, at no more than FP16's rate.");
         }},
});

}  // namespace

std::span<const FindingType> arithmetic_findings() { return kArithmeticFindings; }

}  // namespace sassscope
