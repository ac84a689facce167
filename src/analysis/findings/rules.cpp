#include "analysis/findings/rules.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/findings/access_advice.hpp"
#include "analysis/findings/dependence.hpp"
#include "analysis/flow/stubs.hpp"

namespace sassscope {
namespace {

constexpr double kLeastCostReported = 0.05;
constexpr double kHighestCost = 0.95;

constexpr FindingType kDebugBuild = {
    .id = "debug-build",
    .title = "Built with -G",
    .advice = "Build without -G. To keep source lines, use -lineinfo, which keeps optimization on.",
    .rule =
        [](const RuleContext& context) {
          return context.program.notes.debug_build ? std::optional(Finding{.cost = 1}) : std::nullopt;
        },
    .evidence = [](const Figures&) -> std::string {
      return "Optimization is off, so no other findings are reported. They would not apply to a release build.";
    }};

bool reads_parameters(const RuleContext& context) {
  const std::int64_t base = context.kernel.parameter_base.value_or(0);
  return std::ranges::any_of(context.program.code, [base](const Instruction& instruction) {
    std::int64_t bank = -1;
    for (const Operand& operand : instruction.operands()) {
      if (operand.role == OperandRole::ConstantBank) bank = operand.value;
      if (bank == 0 && operand.role == OperandRole::ConstantOffset && !operand.is_register() && operand.value >= base)
        return true;
    }
    return false;
  });
}

// Without parameters, a kernel is empty on purpose, as CUB's is. One that prints its parameters does its job.
std::optional<Finding> find_stub(const RuleContext& context) {
  if (context.kernel.kind != KernelKind::Kernel) return {};
  const Stub stub = classify_stub(context.program, context.analysis.calls);
  const bool has_parameters = std::ranges::count(context.analysis.launch.parameters, false, &Parameter::hidden) != 0;
  if (stub == Stub::None || (stub != Stub::Traps && (!has_parameters || reads_parameters(context)))) return {};
  return Finding{.cost = 1, .figures = {{{"traps", stub == Stub::Traps}, {"only_prints", stub == Stub::OnlyPrints}}}};
}

constexpr FindingType kStubKernel = {
    .id = kStubFinding,
    .title = "A kernel without its body",
    .advice =
        "Look for a guard on __CUDA_ARCH__, and build for a target that it accepts, such as sm_90a for sm_90. If "
        "it is never launched on this target, leave it out of that build.",
    .amd_advice = "Look for a guard on the target, such as #if defined(__gfx942__), and build for one that it accepts.",
    .rule = find_stub,
    .evidence = [](const Figures& f) -> std::string {
      if (f["traps"] != 0) return "In this image it can only trap. If the driver selects this image, a launch fails.";
      return f["only_prints"] != 0 ? "It only prints a message, and uses none of its parameters."
                                   : "In this image it is empty, so a launch of it succeeds and does nothing.";
    }};

// A rare call stands for the test that guards it, which runs every time.
std::uint32_t usual_place_of(const RuleContext& context, const Call& call) {
  const Program& program = context.program;
  const std::uint32_t block = program.cfg.block_of(call.index);
  std::uint32_t above = block;
  // The double-precision functions test for infinity first, and one step up is enough for the rest.
  if (call.helper.rare && context.analysis.frequency.rare[block]) above = program.dominators.parent(block);
  return above == block || above == kNoIndex ? call.index : program.cfg.blocks()[above].end - 1;
}

// The call of a 64-bit division stands for its 32-bit path too, and so runs whenever the branch between them does.
std::uint32_t block_that_runs(const RuleContext& context, std::uint32_t index) {
  const Cfg& cfg = context.program.cfg;
  const std::uint32_t block = cfg.block_of(index);
  if (context.program.code[index].flow == Flow::Next || cfg.predecessors(block).size() != 1) return block;
  const std::uint32_t branch = cfg.predecessors(block).front();
  const auto is_short_path = [&](std::uint32_t side) {
    const Block& other = cfg.blocks()[side];
    return wide_division_beside(context.program, context.analysis.calls, side) == block &&
           std::ranges::count(std::span(context.analysis.frequency.idioms).subspan(other.begin, other.size()),
                              Idiom::MultiplyHigh) != 0;
  };
  return std::ranges::any_of(cfg.successors(branch), is_short_path) ? branch : block;
}

// The first instruction of a block that may write to global memory, or kNoIndex.
std::uint32_t first_store_of(const RuleContext& context, std::uint32_t block) {
  const Program& program = context.program;
  const Block& here = program.cfg.blocks()[block];
  for (std::uint32_t index = here.begin; index < here.end; ++index) {
    const Instruction& each = program.code[index];
    if (each.space == MemorySpace::None || each.operation == Operation::Load) continue;
    const MemorySpace to = each.operation == Operation::AsyncCopy ? program.semantics.transfer(each).to : each.space;
    if (to != MemorySpace::Shared && to != MemorySpace::Local && to != MemorySpace::Constant) return index;
  }
  if (!here.ends_in_call || context.analysis.frequency.rare[block]) return kNoIndex;
  const bool is_runtime =
      here.callee != kNoIndex &&
      in_runtime_routine(program, program.cfg.blocks()[program.cfg.routines()[here.callee].first_block].begin);
  return is_runtime ? kNoIndex : here.end - 1;
}

void mark_repetitions(const RuleInputs& analysis, std::vector<Finding>& findings) {
  const auto uncoalesced =
      std::ranges::find(findings, "uncoalesced-access", [](const Finding& each) { return each.type->id; });
  if (uncoalesced == findings.end()) return;
  for (Finding& each : findings) {
    if (is_folded_into(analysis, *uncoalesced, each)) each.figures.values.emplace_back("repeats_uncoalesced_access", 1);
  }
}

}  // namespace

std::span<const FindingType> finding_types() {
  static const std::vector<FindingType> types = [] {
    std::vector<FindingType> all = {kStubKernel, kDebugBuild};
    for (const auto family : {local_memory_findings(), arithmetic_findings(), access_findings(), pattern_findings(),
                              divergence_findings(), call_findings(), scheduling_findings(), amd_findings()}) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return types;
}

std::vector<Finding> find_findings(const Program& program, const Kernel& kernel, const RuleInputs& analysis) {
  std::vector<Finding> findings;
  RuleContext context{program, kernel, analysis, findings};
  for (const FindingType& type : finding_types()) {
    context.type = &type;
    std::optional<Finding> found = type.rule(context);
    if (!found) continue;
    found->type = &type;
    if (found->advice.empty() && kernel.target.vendor == Vendor::Amd) found->advice = type.amd_advice;
    if (found->advice.empty()) found->advice = type.advice;
    findings.push_back(std::move(*found));
    if (type.id == kStubKernel.id || type.id == kDebugBuild.id) break;  // Nothing else about such code matters.
  }
  mark_repetitions(analysis, findings);
  std::ranges::sort(findings, {},
                    [](const Finding& finding) { return std::tuple(finding.minor, -finding.cost, finding.type); });
  return findings;
}

const KernelTime& RuleContext::time() const {
  return kept_time ? *kept_time
                   : kept_time.emplace(program, analysis.calls, analysis.frequency, analysis.patterns, analysis.launch,
                                       kernel);
}

bool RuleContext::is_noticed(double share, double least) const {
  return time().is_bare() || share >= (time().is_plain() ? least / 2 : least);
}

bool RuleContext::is_one_block() const {
  return kernel.target.vendor == Vendor::Nvidia && !reads_special(program, Special::BlockX, Special::BlockZ);
}

bool RuleContext::is_one_short_thread() const {
  return kernel.kind == KernelKind::Kernel && kernel.target.vendor == Vendor::Nvidia && analysis.hot_loop == kNoIndex &&
         !reads_special(program, Special::ThreadX, Special::Lane);
}

bool RuleContext::is_wanted(Finding& found) const {
  found.type = type;
  return !found.minor || (analysis.keeps_minor && analysis.keeps_minor(found));
}

bool in_runtime_routine(const Program& program, std::uint32_t index) {
  const std::uint32_t routine = program.cfg.blocks()[program.cfg.block_of(index)].routine;
  return routine != 0 && program.semantics.helper(routine_symbol(program, routine)).kind != Helper::Kind::User;
}

void Sites::add(std::uint32_t index, double slots, const Demand& saved) {
  const Frequency& frequency = context_.analysis.frequency;
  const std::uint32_t block = context_.program.cfg.block_of(index);
  if (frequency.rare[block] || frequency.runs[block] <= 0) return;
  sites_.emplace_back(slots * frequency.runs[block], index);
  add_saving(index, saved);
}

Sites& Sites::add_calls(Helper::Kind kind, double slots, const Demand& saved) {
  for (const Call& call : context_.analysis.calls) {
    if (call.helper.kind != kind || in_runtime_routine(context_.program, call.index)) continue;
    const double times = call.helper.precision == Precision::Double ? 2 : 1;
    Demand scaled;
    scaled.add(saved, times);
    add(usual_place_of(context_, call), times * slots, scaled);
  }
  return *this;
}

double Sites::time_share(Counted which) const {
  const KernelTime& time = context_.time();
  const std::uint32_t hot = context_.analysis.hot_loop;
  Demand all;
  for (const auto& [index, saved] : savings_) {
    const std::uint32_t block = context_.program.cfg.block_of(index);
    const bool iterated =
        hot != kNoIndex && time.path().iterates[block] && context_.program.forest.contains(hot, block);
    if (which == Counted::All || iterated) all.add(saved, time.runs(block));
  }
  return time.share_of(all);
}

void Sites::rank_by_usual_path(Finding& found, double short_path_slots) const {
  const Program& program = context_.program;
  const UsualPath& path = context_.time().path();
  std::vector<std::pair<double, std::uint32_t>> ranked;
  ranked.reserve(sites_.size());
  double work = 0;
  for (const auto& [guessed, index] : sites_) {
    const std::uint32_t block = block_that_runs(context_, index);
    const double usual = block == program.cfg.block_of(index) ? guessed * path.reliance[block]
                                                              : short_path_slots * context_.time().runs(block);
    ranked.emplace_back(-usual, index);
    work += usual;
    if (!path.passes(block)) found.first_site_is_fixed = true;
  }
  std::ranges::sort(ranked);
  std::ranges::transform(ranked, found.sites.begin(), [](const auto& site) { return site.second; });
  double total = 0;
  for (const std::uint32_t block : program.cfg.order())
    total += context_.analysis.frequency.work[block] * path.reliance[block];
  if (work > 0) found.cost = std::min(work / (total + work / 2), kHighestCost);
}

std::int64_t Sites::fewest_before_store() const {
  constexpr std::int64_t kNoPath = INT32_MAX;
  const Program& program = context_.program;
  const Cfg& cfg = program.cfg;
  // A lane of AMD's sits out code that its wave runs through.
  if (context_.kernel.target.vendor != Vendor::Nvidia || cfg.unresolved_branches() != 0) return 0;
  std::vector<std::uint32_t> places;
  for (const auto& site : sites_) {
    if (program.code[site.second].conditional()) continue;
    places.push_back(std::min(site.second, cfg.blocks()[block_that_runs(context_, site.second)].end - 1));
  }
  std::ranges::sort(places);
  std::vector<std::int64_t> before(cfg.blocks().size(), kNoPath);
  before.front() = 0;
  std::int64_t fewest = kNoPath;
  for (const std::uint32_t block : cfg.order(0)) {
    const auto first = std::ranges::lower_bound(places, cfg.blocks()[block].begin);
    const auto until = [&](std::uint32_t end) {
      return before[block] + (std::ranges::lower_bound(places, end) - first);
    };
    if (const std::uint32_t store = first_store_of(context_, block); store != kNoIndex)
      fewest = std::min(fewest, until(store));
    for (const std::uint32_t next : cfg.successors(block)) {
      // The way around a loop is no shortcut, unless the loop has a second entry.
      if (cfg.rank(next) <= cfg.rank(block) && !program.dominators.dominates(next, block)) return 0;
      before[next] = std::min(before[next], until(cfg.blocks()[block].end));
    }
  }
  return fewest == kNoPath ? 0 : fewest;
}

bool Sites::is_lost_in_the_rest() const { return !context_.is_noticed(time_share()); }

std::optional<Finding> Sites::finding(std::initializer_list<std::pair<std::string_view, std::int64_t>> more,
                                      double floor) {
  const RuleInputs& analysis = context_.analysis;
  if (sites_.empty()) return {};
  double work = 0;
  for (const auto& site : sites_) work += site.first;
  // Rules price some instructions above their `work_of`, so the saving may exceed the total.
  Finding found{.cost = std::clamp(work / (analysis.frequency.total_work + work / 2), floor, kHighestCost)};
  if (found.cost < kLeastCostReported && floor == 0) return {};
  std::ranges::sort(sites_, {}, [](const auto& site) { return std::pair(-site.first, site.second); });
  std::vector<std::uint32_t> loops;  // One for each site that repeats.
  std::int64_t in_hot_loop = 0;
  for (const auto& site : sites_) {
    const std::uint32_t block = context_.program.cfg.block_of(found.sites.emplace_back(site.second));
    if (analysis.frequency.repeats[block]) loops.push_back(context_.program.forest.loop_of(block));
    if (analysis.hot_loop != kNoIndex && context_.program.forest.contains(analysis.hot_loop, block)) ++in_hot_loop;
  }
  std::ranges::sort(loops);
  const std::int64_t distinct = std::ssize(loops) - std::ssize(std::ranges::unique(loops));
  found.figures.values = {{"sites", count()},
                          {"sites_in_loops", std::ssize(loops)},
                          {"sites_in_hot_loop", in_hot_loop},
                          {"loops", distinct}};
  if (analysis.frequency.measured) found.figures.values.emplace_back("hot_loop_measured", 1);
  found.figures.values.insert(found.figures.values.end(), more);
  return found;
}

}  // namespace sassscope
