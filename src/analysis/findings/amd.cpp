// Findings about what only AMD's GPUs have: scratch that the runtime must set up, two more places to spill to, and
// waits that the code spells out.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/rules.hpp"
#include "base/text.hpp"

namespace sassscope {
namespace {

constexpr double kLaneSpillSlots = 2;
constexpr double kAccumulatorCopySlots = 1.5;
constexpr double kExposedLoadSlots = 20;  // Of its latency, what other waves are taken not to hide.
constexpr std::uint32_t kLongestGapBeforeWait = 3;
constexpr std::int64_t kFewestSerialLoads = 3;  // Outside loops. A pointer and then its data are two.

bool has_dynamic_stack(const Kernel& kernel) {
  return std::ranges::any_of(kernel.module->properties(kernel),
                             [](const Property& each) { return each.key == "stack" && each.value == "dynamic"; });
}

std::optional<Finding> find_scratch_use(const RuleContext& context) {
  const std::uint32_t bytes = context.kernel.resources.stack_bytes.value_or(0);
  const auto explains = [](const Finding& finding) {
    return finding.type->id == "spill-in-loop" || finding.type->id == "local-array";
  };
  const bool dynamic = has_dynamic_stack(context.kernel);
  if (!dynamic && (bytes == 0 || std::ranges::any_of(context.earlier, explains))) return {};
  Finding finding{.cost = 0.01};
  finding.figures.values = {{"scratch_bytes", bytes},
                            {"spilled_registers", context.kernel.resources.spilled_registers.value_or(0)},
                            {"dynamic_stack", dynamic}};
  const auto first = std::ranges::find(context.program.code, MemorySpace::Local, &Instruction::space);
  if (first != context.program.code.end()) {
    finding.sites = {static_cast<std::uint32_t>(first - context.program.code.begin())};
  }
  return finding;
}

template <typename Matches>
void add_idioms_in_loops(const RuleContext& context, Idiom idiom, double slots, Sites& sites, const Matches& matches) {
  const Frequency& frequency = context.analysis.frequency;
  for (std::uint32_t index = 0; index < frequency.idioms.size(); ++index) {
    const bool repeats = frequency.idioms[index] == idiom && frequency.repeats[context.program.cfg.block_of(index)];
    if (repeats && matches(context.program.code[index])) sites.add(index, slots);
  }
}

// Programs read lanes on purpose too, but only from registers that were not filled lane by lane.
std::optional<Finding> find_lane_spills(const RuleContext& context) {
  const std::uint32_t spilled = context.kernel.resources.spilled_scalar_registers.value_or(0);
  if (spilled == 0) return {};
  RegisterSet holders;
  for (std::uint32_t index = 0; index < context.program.code.size(); ++index) {
    const Operand* result = result_of(context.program.code[index]);
    const bool parks = context.analysis.frequency.idioms[index] == Idiom::LaneSpill && result != nullptr;
    if (parks && result->kind == OperandKind::Register) holders.insert(slot_of(*result));
  }
  Sites sites(context);
  add_idioms_in_loops(context, Idiom::LaneSpill, kLaneSpillSlots, sites, [&holders](const Instruction& instruction) {
    return std::ranges::any_of(instruction.operands(), [&holders](const Operand& operand) {
      return operand.is_register() && holders.contains(slot_of(operand));
    });
  });
  return sites.finding({{"spilled_scalar_registers", spilled}}, 0.01);
}

std::optional<Finding> find_accumulator_copies(const RuleContext& context) {
  Sites sites(context);
  add_idioms_in_loops(context, Idiom::AccumulatorMove, kAccumulatorCopySlots, sites, [](const Instruction& copy) {
    return std::ranges::any_of(copy.operands(), &Operand::reads);  // Else it only sets an accumulator to a number.
  });
  const auto products = std::ranges::count(context.program.code, Operation::Matrix, &Instruction::operation);
  return sites.finding({{"matrix_instructions", products}}, products != 0 ? 0 : 0.01);
}

bool waits_for_all_loads(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operands(), [](const Operand& operand) {
    return operand.role == OperandRole::WaitCount && operand.encoding == static_cast<unsigned>(WaitCounter::Load) &&
           operand.value == 0;
  });
}

// The loads that are alone under way, and are waited for with next to nothing done in between.
std::vector<std::uint32_t> find_exposed_loads(const Program& program) {
  constexpr unsigned kLoadCounter = 1U << static_cast<unsigned>(WaitCounter::Load);
  std::vector<std::uint32_t> exposed;
  for (const Block& block : program.cfg.blocks()) {
    std::uint32_t under_way = 0;
    std::uint32_t last = 0;
    std::uint32_t gap = 0;
    for (std::uint32_t index = block.begin; index < block.end; ++index) {
      const Instruction& instruction = program.code[index];
      if (instruction.operation == Operation::Load && (instruction.counters & kLoadCounter) != 0) {
        ++under_way;
        last = index;
        gap = 0;
      } else if (waits_for_all_loads(instruction)) {
        const bool alone = std::exchange(under_way, 0) == 1 && program.code[last].space != MemorySpace::Local;
        if (alone && gap <= kLongestGapBeforeWait) exposed.push_back(last);
      } else if (instruction.operation != Operation::Wait && instruction.operation != Operation::Nop) {
        ++gap;
      }
    }
  }
  return exposed;
}

std::optional<Finding> find_waits_after_loads(const RuleContext& context) {
  const Program& program = context.program;
  const std::vector<std::uint32_t> loads = find_exposed_loads(program);
  const auto block_of = [&program](std::uint32_t index) { return program.cfg.block_of(index); };
  const auto retries = [&](std::uint32_t index) {
    return std::ranges::count(program.instructions_of(block_of(index)), Operation::Atomic, &Instruction::operation) !=
           0;
  };
  Sites sites(context);
  for (const std::uint32_t index : loads) {
    const bool serial =
        std::ssize(std::ranges::equal_range(loads, block_of(index), {}, block_of)) >= kFewestSerialLoads;
    if (serial || (context.analysis.frequency.repeats[block_of(index)] && !retries(index))) {
      sites.add(index, kExposedLoadSlots);
    }
  }
  return sites.finding();
}

template <auto kRule>
std::optional<Finding> on_amd(const RuleContext& context) {
  return context.kernel.target.vendor == Vendor::Amd ? kRule(context) : std::nullopt;
}

constexpr auto kAmdFindings = std::to_array<FindingType>({
    {.id = "scratch-use",
     .title = "Scratch memory in use",
     .advice =
         "Look for spills, arrays with run-time indices and calls. Without them, the kernel needs no scratch memory.",
     .rule = on_amd<find_scratch_use>,
     .evidence =
         [](const Figures& f) {
           return fmt::format(
               "{} of scratch for each thread{}{}. The runtime must provide that for every wave that runs.",
               counted(f["scratch_bytes"], "byte"),
               f["spilled_registers"] == 0 ? "" : ", with " + counted(f["spilled_registers"], "spilled VGPR"),
               f["dynamic_stack"] != 0 ? ", and a dynamic stack for recursion, an indirect call or alloca" : "");
         }},
    {.id = "lane-spills",
     .title = "SGPRs spilled to lanes in a loop",
     .advice =
         "Reduce scalar register pressure with fewer pointers and strides, fewer nested conditions, or less unrolling.",
     .rule = on_amd<find_lane_spills>,
     .evidence =
         [](const Figures& f) {
           return fmt::format("{}. The compiler spilled {}.",
                              f.sites("move to or from a VGPR's lane", "moves to or from a VGPR's lane"),
                              counted(f["spilled_scalar_registers"], "SGPR"));
         }},
    {.id = "agpr-copies",
     .title = "Copies between VGPRs and AGPRs in a loop",
     .advice = "Reduce register pressure, and leave accumulators to the matrix instructions until the loop ends.",
     .rule = on_amd<find_accumulator_copies>,
     .evidence =
         [](const Figures& f) {
           return f.sites("copy to or from an AGPR", "copies to or from AGPRs") +
                  (f["matrix_instructions"] != 0 ? "."
                                                 : ". With no matrix instruction here, they are most likely spills.");
         }},
    {.id = "wait-after-load",
     .title = "A wait immediately after a load",
     .advice = "Issue several loads before the first use: unroll, mark pointers __restrict__, or load the next "
               "iteration's data "
               "early.",
     .rule = on_amd<find_waits_after_loads>,
     .evidence =
         [](const Figures& f) {
           return fmt::format(
               "{}. Each is waited for after at most {} other instructions and without another load of its basic block "
               "in flight, so the wave can idle for most of the latency.",
               f.sites("load"), kLongestGapBeforeWait);
         }},
});

}  // namespace

std::span<const FindingType> amd_findings() { return kAmdFindings; }

}  // namespace sassscope
