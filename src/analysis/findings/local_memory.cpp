// Findings about what a kernel keeps in local memory.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/rules.hpp"
#include "analysis/resources/register_budgets.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

constexpr double kLocalAccessSlots = 10;
constexpr double kLeastCostOfSpills = 0.1;

// Whether it would save much of the time to have registers for those accesses, each of which also holds up the
// next instruction. A loop that is crowded with them counts on its own, since it may well run longer than was guessed.
// An inner loop over an array is no longer than the array. A long kernel pays for more registers with fewer resident
// warps or smaller tiles, so it must save twice as much.
bool is_worth_registers(const RuleContext& context, const Finding& found, bool in_any_loop) {
  constexpr std::int64_t kInstructionsForEachWhenCrowded = 8;
  constexpr std::int64_t kInstructionsForWordWhenCrowded = 5;  // A spill may move two or four registers.
  const RuleInputs& analysis = context.analysis;
  if (const std::uint32_t hot = analysis.hot_loop; hot != kNoIndex) {
    std::int64_t words = 0;
    for (const std::uint32_t index : found.sites) {
      if (context.program.forest.contains(hot, context.program.cfg.block_of(index)))
        words += context.program.code[index].access_bytes / 4;
    }
    const bool crowded =
        std::max(kInstructionsForEachWhenCrowded * found.figures["sites_in_hot_loop"],
                 in_any_loop ? kInstructionsForWordWhenCrowded * words : 0) >= analysis.loops[hot].instructions;
    const Loop& loop = context.program.forest.loops()[hot];
    if (crowded && (in_any_loop || loop.depth == 1) && context.time().path().passes(loop.header)) return true;
  }
  const KernelTime& time = context.time();
  Demand saved;
  for (const std::uint32_t index : found.sites) {
    Demand demand = time.demand_of(index);
    ++demand.issue;
    saved.add(demand, time.runs(context.program.cfg.block_of(index)));
  }
  return context.is_noticed(time.share_of(saved), time.is_plain() ? kLargeShare : 2 * kLargeShare);
}

std::string spill_advice(const RuleContext& context) {
  const std::uint32_t registers = context.kernel.resources.registers.value_or(0);
  const std::string_view otherwise = "or reduce register pressure.";
  if (!context.analysis.spill_cause) return fmt::format("Allow it more registers, {}", otherwise);
  switch (*context.analysis.spill_cause) {
    case SpillCause::LaunchBounds:
      if (context.kernel.target.vendor == Vendor::Amd) {
        return fmt::format(
            "Its maximum block size, or its waves per execution unit, limit it to {} VGPRs. Without "
            "__launch_bounds__ that size is 1,024. Declare smaller blocks, {}",
            registers, otherwise);
      }
      return fmt::format("__launch_bounds__ limits it to {} registers. Ask for fewer or smaller blocks, {}", registers,
                         otherwise);
    case SpillCause::CompilerFlag:
      return fmt::format("-maxrregcount limits it to {} registers. Raise that limit, {}", registers, otherwise);
    case SpillCause::RegisterBudget:
      return fmt::format(
          "setmaxnreg limits it to {} registers. Give this role more registers and another role fewer, {}",
          usual_register_budget(context.program, context.analysis.local.spills).value_or(0), otherwise);
    case SpillCause::RegisterLimit:
      // An image that records its options would show the flag.
      if (!context.kernel.module->producer().options.empty()) {
        return fmt::format("__maxnreg__ limits it to {} registers. Raise that limit, {}", registers, otherwise);
      }
      return fmt::format("__maxnreg__ or -maxrregcount limits it to {} registers. Raise that limit, {}", registers,
                         otherwise);
    case SpillCause::Calls:
      return fmt::format("Values are saved around calls. Inline the callee, {}", otherwise);
    case SpillCause::Compiler:
      return fmt::format("ptxas chose to stop at {} registers. Allow more with __launch_bounds__(THREADS, 1), {}",
                         registers, otherwise);
    default:
      return {};
  }
}

std::optional<Finding> find_spills_in_loops(const RuleContext& context) {
  const Frequency& frequency = context.analysis.frequency;
  Sites sites(context);
  SpillBytes bytes;
  for (const std::uint32_t index : context.analysis.local.spills) {
    const std::uint32_t block = context.program.cfg.block_of(index);
    if (!frequency.repeats[block] || frequency.rare[block]) continue;
    sites.add(index, kLocalAccessSlots);
    bytes.add(context.program.code[index]);
  }
  std::optional<Finding> found = sites.finding(
      {{"store_bytes", bytes.stores}, {"load_bytes", bytes.loads}, {"estimated", context.analysis.local.own.estimated}},
      0.01);
  if (!found || context.analysis.only_types) return found;
  found->advice = spill_advice(context);
  found->minor = found->cost < kLeastCostOfSpills || !is_worth_registers(context, *found, true);
  return found;
}

struct ParameterCopy {
  std::uint32_t number = 0;
  std::uint32_t bytes = 0;
  std::vector<std::uint32_t> stores;
};

// The struct parameter of which most is stored to the stack, if nearly all of it is.
std::optional<ParameterCopy> find_parameter_copy(const RuleContext& context) {
  constexpr std::uint32_t kLargestScalar = 16;
  const Program& program = context.program;
  const LocalMemory& local = context.analysis.local;
  const std::span<const Parameter> parameters = context.analysis.launch.parameters;
  const std::optional<std::uint32_t> base = context.kernel.parameter_base;
  const std::uint32_t frame = context.kernel.resources.frame_bytes.value_or(0);
  if (!base || parameters.empty() || frame <= local.spill_slot_bytes + kLargestScalar) return {};
  std::vector<ParameterCopy> copies(parameters.size());
  for (std::uint32_t i = 0; i < program.code.size(); ++i) {
    const Instruction& store = program.code[i];
    if (store.space != MemorySpace::Local || store.operation != Operation::Store) continue;
    const auto data = std::ranges::find_if(
        store.operands(), [](const Operand& each) { return each.role == OperandRole::Value && each.reads != 0; });
    if (data == store.operands().end() || std::ranges::binary_search(local.spills, i)) continue;
    const Value value = program.values[program.values.before(i, slot_of(*data))];
    if (value.op != Op::ConstantWord || value.number != 0) continue;
    const std::uint32_t offset = program.values.constant_of(value.operands[0]).value_or(0);
    const std::optional<ParameterWord> word =
        offset >= *base ? parameter_word(parameters, offset - *base) : std::nullopt;
    if (!word || parameters[word->number].size <= kLargestScalar) continue;
    ParameterCopy& copy = copies[word->number];
    copy.number = word->number;
    copy.bytes += store.access_bytes;
    copy.stores.push_back(i);
  }
  ParameterCopy& largest = *std::ranges::max_element(copies, {}, &ParameterCopy::bytes);
  const std::uint32_t size = parameters[largest.number].size;
  if (largest.bytes == 0 || 4 * largest.bytes < 3 * size || size > frame) return {};
  largest.bytes = size;
  return std::move(largest);
}

// A variable whose address is taken is reached through a register too, but that holds only the driver's constants.
bool has_fixed_address(const RuleContext& context, ValueId id, int depth = 0) {  // NOLINT(misc-no-recursion)
  const Values& values = context.program.values;
  const Value& value = values[id];
  if (value.op == Op::ConstantWord)
    return value.number == 0 &&
           values.constant_of(value.operands[0]).value_or(UINT32_MAX) < context.kernel.parameter_base;
  if (value.op != Op::Add && value.op != Op::Subtract && value.op != Op::Multiply) return value.op == Op::Constant;
  return depth < 6 && has_fixed_address(context, value.operands[0], depth + 1) &&
         has_fixed_address(context, value.operands[1], depth + 1);
}

// Code for a generic pointer may have a path for local memory, though nothing leads it to this kernel's stack.
bool may_be_on_stack(const RuleContext& context, std::uint32_t index) {
  constexpr std::size_t kMostValues = 64;
  const Program& program = context.program;
  Values& values = program.values;
  const auto first = program.code.front().operands();
  if (context.kernel.target.vendor != Vendor::Nvidia || first.empty() || first.front().writes == 0) return true;
  const ValueId stack_top = values.after(0, slot_of(first.front()));
  if (values[stack_top].op != Op::ConstantWord) return true;
  std::vector<ValueId> found = {values.address(index)};
  const auto add = [&found](ValueId id) {
    if (std::ranges::count(found, id) == 0) found.push_back(id);
  };
  for (std::size_t at = 0; at < found.size(); ++at) {
    const ValueId id = found[at];
    const Value value = values[id];
    const bool is_spill_load = value.op == Op::Loaded && program.code[value.number].space == MemorySpace::Local;
    if (id == stack_top || is_spill_load || value.op == Op::Entry || value.op == Op::Unknown || at == kMostValues)
      return true;
    if (value.op == Op::Multiply) continue;
    const bool selects = value.op == Op::Select || value.op == Op::Guarded;
    for (unsigned operand = selects ? 1 : 0; operand < operand_count(value.op); ++operand) add(value.operands[operand]);
    if (value.op != Op::Merged) continue;
    for (const std::uint32_t from : program.cfg.predecessors(value.number)) {
      if (program.cfg.reachable(from)) add(values.incoming(id, from));
    }
  }
  return false;
}

std::optional<Finding> find_local_arrays(const RuleContext& context) {
  const LocalMemory& local = context.analysis.local;
  Sites sites(context);
  const bool has_generic_pointers =
      !local.indexed.empty() && std::ranges::any_of(context.analysis.patterns.accesses, [&](const AccessPattern& each) {
        return context.program.code[each.index].space == MemorySpace::Generic;
      });
  for (const std::uint32_t index : local.indexed) {
    if (has_generic_pointers && !may_be_on_stack(context, index)) continue;
    if (!has_fixed_address(context, context.program.values.address(index))) sites.add(index, kLocalAccessSlots);
  }
  const std::uint32_t bytes = local.array_bytes.value_or(0);
  const std::optional<ParameterCopy> copy = find_parameter_copy(context);
  // The other arrays get their turn once the copy is gone, unless they are most of the stack.
  std::optional<Finding> found;
  if (!copy || (!sites.empty() && 2 * copy->bytes < bytes)) {
    found = sites.finding({{"array_bytes", bytes}}, 0.02);
  } else {
    for (const std::uint32_t index : copy->stores) sites.add(index, kLocalAccessSlots);
    found =
        sites.finding({{"array_bytes", bytes}, {"parameter", copy->number}, {"parameter_bytes", copy->bytes}}, 0.02);
    if (found)
      found->advice =
          "If the kernel only reads it, declare it const __grid_constant__, which needs no copy from sm_70 on.";
  }
  if (found && !context.analysis.only_types && !context.time().is_plain())
    found->minor = !is_worth_registers(context, *found, false);
  return found;
}

constexpr auto kLocalMemoryFindings = std::to_array<FindingType>({
    {.id = "spill-in-loop",
     .title = "Spills in a loop",
     .advice = "Reduce register pressure with a smaller tile or less unrolling.",
     .rule = find_spills_in_loops,
     .evidence =
         [](const Figures& f) {
           const bool some_are_hot = f.where().starts_with(',');
           return fmt::format("{}. If a thread runs each once, it stores {} bytes and loads {}{}.",
                              f.sites("spill store or load",
                                      some_are_hot ? "spill stores and loads in loops" : "spill stores and loads"),
                              with_commas(f["store_bytes"]), with_commas(f["load_bytes"]),
                              f["estimated"] != 0 ? " (estimated)" : "");
         }},
    {.id = "local-array",
     .title = "An indexed array in local memory",
     .advice = "If the indices are loop counters, make them constants with #pragma unroll. Otherwise move the array to "
               "shared memory.",
     .rule = find_local_arrays,
     .evidence =
         [](const Figures& f) {
           if (f.has("parameter")) {
             return fmt::format(
                 "The kernel copies all or most of the {} bytes of parameter {} to local memory, usually because it is "
                 "indexed at run time or its address is taken.",
                 with_commas(f["parameter_bytes"]), f["parameter"]);
           }
           return fmt::format("{} to local memory with a run-time index{}. Registers cannot be indexed.{}",
                              counted(f["sites"], "access", "accesses"), f.where(),
                              f["array_bytes"] == 0 ? ""
                                                    : fmt::format(" Each thread has {} bytes of local arrays.",
                                                                  with_commas(f["array_bytes"])));
         }},
});

}  // namespace

std::span<const FindingType> local_memory_findings() { return kLocalMemoryFindings; }

}  // namespace sassscope
