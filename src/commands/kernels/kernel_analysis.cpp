#include "commands/kernels/kernel_analysis.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/resources/dynamic_shared.hpp"
#include "base/text.hpp"
#include "base/text/rounding.hpp"
#include "guide/summaries.hpp"
#include "inputs/selection.hpp"
#include "study/accesses.hpp"
#include "study/details/loop_mix.hpp"
#include "study/glossary.hpp"
#include "study/listing/annotated_code.hpp"
#include "study/measurements.hpp"
#include "study/prediction/predicted_time.hpp"
#include "study/roles.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kMostCarriedChains = 4;
constexpr std::size_t kMostFindingPlaces = 31;

std::optional<std::uint32_t> index_or_null(std::uint32_t index) {
  return index == kNoIndex ? std::nullopt : std::optional(index);
}

std::string_view level_name(ImageFormat format) {
  if (format == ImageFormat::Cubin) return "sass";
  return format == ImageFormat::CodeObject ? "amdgpu" : format_name(format);
}

// A library has many thousands of findings, so each type is looked up once.
const std::string& guide_section_of(const FindingType& type) {
  static const auto sections = [] {
    std::map<const FindingType*, std::string> found;
    for (const FindingType& each : finding_types()) found[&each] = guide::finding_section(each.id);
    return found;
  }();
  return sections.at(&type);
}

class AnalysisBuilder {
 public:
  AnalysisBuilder(const KernelStudy& study, const AnalysisParts& parts)
      : study_(study), parts_(parts), program_(study.program()), machine_(!study.code().is_ir()) {}

  void add_findings(results::KernelAnalysis& result) const {
    result.findings.applies = machine_;
    if (machine_) result.score = rounded(study_.score());
    for (const Finding& each : study_.findings()) result.findings.push_back(finding(each));
  }

  void add_structure(results::KernelAnalysis& result) const {
    result.loops.reserve(study_.loops().size());
    for (std::uint32_t index = 0; index < study_.loops().size(); ++index) result.loops.push_back(loop(index));
    result.hot_loop = index_or_null(hot_loop_);
    if (result.hot_loop) result.hot_loop_reason = hot_loop_reason();
    result.roles = roles_of(study_);
    result.tensor_instructions = tensor_instructions_in(study_, program_.cfg.order());
    result.dynamic_shared_unknown =
        result.occupancy && lacks_dynamic_shared_size(program_, study_.kernel, *result.occupancy);
    result.chains = chains(study_.chains(), kNoIndex);
    for (const Call& call : study_.calls()) {
      result.calls.push_back(at(call.index, results::Call()));
      if (!call.symbol.empty()) result.calls.back().callee = call.symbol;
    }
    if (machine_) result.accesses = accesses_of(study_, parts_.every_lane);
    if (machine_) result.pressure = pressure();
    if (machine_) result.spills = spills();
    result.executed = executed_of(study_);
    result.sampled = sampled_of(study_, parts_.sources);
  }

  [[nodiscard]] std::vector<results::BasicBlock> blocks() const {
    const Cfg& cfg = program_.cfg;
    std::vector<results::BasicBlock> all;
    for (std::uint32_t index = 0; index < cfg.blocks().size(); ++index) {
      const Block& block = cfg.blocks()[index];
      all.push_back({.address = address(block.begin),
                     .instructions = count_instructions(program_.instructions_of(index)),
                     .routine = block.routine,
                     .reachable = cfg.reachable(index),
                     .loop = index_or_null(program_.forest.loop_of(index)),
                     .successors = {cfg.successors(index).begin(), cfg.successors(index).end()}});
      if (block.callee != kNoIndex) all.back().callee = cfg.routines()[block.callee].first_block;
    }
    return all;
  }

 private:
  [[nodiscard]] std::uint32_t address(std::uint32_t index) const { return program_.code[index].address; }

  [[nodiscard]] std::optional<std::uint32_t> unless_ir(std::uint32_t figure) const {
    return machine_ ? std::optional(figure) : std::nullopt;
  }

  // Gives a result the place of an instruction, if there is one of that index.
  template <typename Placed>
  [[nodiscard]] Placed at(std::uint32_t index, Placed placed) const {
    if (index >= program_.code.size()) return placed;
    placed.address = address(index);
    if constexpr (requires { placed.loop; }) placed.loop = index_or_null(program_.loop_at(index));
    if (const SourceLocation* location = study_.location(index)) {
      placed.file = location->file;
      placed.line = location->line;
    }
    return placed;
  }

  [[nodiscard]] results::Finding finding(const Finding& found) const {
    results::Finding result{.id = std::string(found.type->id),
                            .title = std::string(found.type->title),
                            .severity = std::string(found.severity()),
                            .cost = rounded(found.cost),
                            .evidence = found.evidence(),
                            .figures = {found.figures.values.begin(), found.figures.values.end()},
                            .advice = found.advice,
                            .guide = guide_section_of(*found.type),
                            .saves_ns = found.saves_ns};
    if (found.sites.empty()) return result;
    const SourceLocation* site = study_.location(found.sites.front());
    if (site != nullptr && parts_.sources != nullptr) result.remarks.quote = parts_.sources->line(*site);
    while (site != nullptr && (site = study_.lines().call_site(*site)) != nullptr) {
      result.inlined_at.push_back({std::string(site->file), site->line});
    }
    std::vector<std::string>& places = result.remarks.places;
    for (const std::uint32_t index : found.sites) {
      result.addresses.push_back(address(index));
      if (!parts_.for_people || places.size() == kMostFindingPlaces) continue;
      if (std::string place = study_.place(index); std::ranges::count(places, place) == 0) {
        places.push_back(std::move(place));
      }
    }
    return at(found.sites.front(), std::move(result));
  }

  [[nodiscard]] results::Loop loop(std::uint32_t index) const {
    const Loop& shape = program_.forest.loops()[index];
    const LoopSummary& summary = study_.loops()[index];
    const LoopExtent extent = study_.extent_of_loop(index);
    results::Loop result{.id = index,
                         .parent = index_or_null(shape.parent),
                         .depth = shape.depth,
                         .hot = index == hot_loop_,
                         .work_share = rounded(summary.work_share),
                         .header_address = address(program_.cfg.blocks()[shape.header].begin),
                         .first_address = address(extent.first),
                         .last_address = address(extent.last),
                         .irreducible = shape.irreducible,
                         .rare = summary.rare,
                         .instructions = summary.instructions,
                         .own_instructions = summary.own_instructions,
                         .memory = traffic(summary),
                         .spill_store_bytes = unless_ir(summary.spills.stores),
                         .spill_load_bytes = unless_ir(summary.spills.loads),
                         .peak_registers = unless_ir(peak_in_loop(program_, study_.pressure(), index)),
                         .chains = chains(summary.chains, index),
                         .remarks = {{summary.work_share, summary.arithmetic}}};
    if (parts_.for_people) result.remarks.place = study_.place_of_loop(index);
    if (extent.closing != nullptr) {
      result.file = extent.closing->file;
      result.first_line = extent.first_line;
      result.last_line = extent.last_line;
    }
    const TripCount& count = study_.frequency().trips[index];
    if (count.kind == TripCount::Kind::Exact) result.trip_count = count.trips;
    if (result.trip_count || count.kind == TripCount::Kind::AtMost) result.max_trip_count = count.trips;
    if (!summary.arithmetic_incomplete) result.arithmetic = summary.arithmetic;
    result.opcodes = loop_opcodes(study_, index);
    result.mix = loop_mix(study_, index);
    const auto multiplies = [this](const MixEntry& entry) {
      const Instruction& example = program_.code[entry.example];
      return !example.guard.never() && example.operation == Operation::Matrix;
    };
    if (std::ranges::any_of(summary.mix, multiplies))
      result.tensor_instructions = tensor_instructions_in(study_, shape.blocks);
    return result;
  }

  static results::ByName<results::Traffic> traffic(const LoopSummary& loop) {
    results::ByName<results::Traffic> spaces;
    for (std::size_t space = 0; space < loop.traffic.size(); ++space) {
      const Traffic& moved = loop.traffic.at(space);
      if (moved.total() == 0 && !moved.incomplete) continue;
      results::Traffic result{moved.read, moved.written, !moved.incomplete};
      if (result.complete && !loop.arithmetic_incomplete) {
        result.arithmetic_per_byte = rounded(static_cast<double>(loop.arithmetic) / static_cast<double>(moved.total()));
      }
      spaces.emplace_back(memory_space_name(static_cast<MemorySpace>(space)), result);
    }
    return spaces;
  }

  [[nodiscard]] std::string hot_loop_reason() const {
    const LoopSummary& hot = study_.loops()[hot_loop_];
    std::string reason = study_.loops().size() == 1 ? "the only loop" : "the heaviest loop";
    reason += ", with about " + percent(hot.work_share) + " of the work";
    if (hot.own_instructions != hot.instructions) reason += " outside its inner loops";
    if (study_.frequency().measured) return reason + " (by the recorded counts)";
    if (study_.prediction() != nullptr) return reason + " (by the predicted counts)";
    if (std::ranges::count(study_.frequency().trips, TripCount::Kind::Unknown, &TripCount::kind) == 0) return reason;
    return reason + " (assuming that unknown iteration counts are " +
           std::to_string(std::lround(Frequency::kAssumedTrips)) + ")";
  }

  // `in_loop` is kNoIndex for the whole function.
  [[nodiscard]] results::Chains chains(const Chains& all, std::uint32_t in_loop) const {
    const auto chain = [this](const Chain& each) {
      return at(each.last, results::Chain{each.instructions, each.cycles, address(each.first)});
    };
    results::Chains result{all.path_instructions, unless_ir(all.issue_cycles), study_.fma_chain_depth(in_loop)};
    if (all.critical.instructions != 0) result.critical_path = chain(all.critical);
    if (in_loop == kNoIndex) return result;
    result.accumulators.emplace(all.accumulators);
    result.carried_chains.emplace(static_cast<std::uint32_t>(all.carried.size()));
    std::vector<results::Chain>& longest = result.longest_carried.emplace();
    for (const Chain& each : std::span(all.carried).first(std::min(kMostCarriedChains, all.carried.size()))) {
      longest.push_back(chain(each));
    }
    return result;
  }

  [[nodiscard]] results::Pressure pressure() const {
    results::Pressure result = at(study_.pressure().peak_index, results::Pressure{study_.pressure().peak});
    for (KernelStudy::Origin& origin : study_.origins_at_peak()) {
      result.values.push_back(at(origin.index, results::LiveValues{std::move(origin.registers)}));
    }
    return result;
  }

  [[nodiscard]] results::Spills spills() const {
    const LocalMemory& local = study_.local();
    results::Spills result{.store_bytes = local.own.stores,
                           .load_bytes = local.own.loads,
                           .estimated = local.own.estimated,
                           .cause = study_.spill_cause(),
                           .callee_store_bytes = local.in_callees.stores,
                           .callee_load_bytes = local.in_callees.loads,
                           .slot_bytes = local.spill_slot_bytes,
                           .local_array_bytes = local.array_bytes,
                           .call_frame_bytes = local.call_bytes};
    for (const KernelStudy::SpillSite& site : study_.spill_sites()) {
      result.sites.push_back(
          at(site.index, results::SpillSite{.store_bytes = site.bytes.stores, .load_bytes = site.bytes.loads}));
    }
    return result;
  }

  const KernelStudy& study_;
  const AnalysisParts& parts_;
  const Program& program_;
  bool machine_;
  std::uint32_t hot_loop_ = study_.hot_loop();
};

}  // namespace

std::string resources_for_analysis(const Kernel& kernel) {
  const Resources& resources = kernel.resources;
  if (kernel.target.vendor == Vendor::Amd) return describe_amd_resources(resources);
  std::vector<std::string> parts;
  if (resources.registers) parts.push_back(counted(*resources.registers, "register"));
  if (const auto bytes = resources.shared_bytes.value_or(0); bytes != 0) parts.push_back(counted(bytes, "shared byte"));
  if (const auto bytes = resources.stack_bytes.value_or(0); bytes != 0) parts.push_back(counted(bytes, "stack byte"));
  return join(parts, ", ");
}

results::KernelAnalysis analysis_of(const KernelStudy& study, const AnalysisParts& parts) {
  const Kernel& kernel = study.kernel;
  const Resources& resources = kernel.resources;
  results::KernelAnalysis result{.name = std::string(kernel.name),
                                 .demangled = shown_name(kernel),
                                 .kind = std::string(kind_name(kernel.kind)),
                                 .arch = kernel.target.name(),
                                 .level = std::string(level_name(kernel.module->format())),
                                 .origin = kernel.module->origin(),
                                 .registers = resources.registers,
                                 .stack_bytes = resources.stack_bytes,
                                 .shared_bytes = resources.shared_bytes,
                                 .instructions = count_instructions(study.program().code),
                                 .has_lines = !study.lines().empty(),
                                 .occupancy = study.occupancy(),
                                 .cautions = study.cautions()};
  const AnalysisBuilder builder(study, parts);
  builder.add_findings(result);
  if (parts.only_findings) return result;
  builder.add_structure(result);
  if (study.prediction() != nullptr) result.prediction = predicted_time_of(study, parts.sources);
  if (parts.cfg) result.blocks.emplace(builder.blocks());
  if (parts.side_by_side) {
    auto& rows = result.side_by_side.emplace(match_ptx_to_sass(study, parts.sources));
    if (rows->empty()) rows.reset();
  }
  // Where there is no PTX to put beside it, people get the code alone.
  if (parts.listing || (parts.for_people && result.side_by_side && !*result.side_by_side)) {
    result.listing.emplace(annotate_code(study, parts.sources));
  }
  if (parts.glossary) result.glossary.emplace(glossary_of(study));
  if (!parts.for_people) return result;
  result.remarks.target = target_label(kernel.module->format(), kernel.target);
  result.remarks.resources = resources_for_analysis(kernel);
  result.remarks.has_stack = resources.stack_bytes.value_or(0) != 0 || resources.frame_bytes.value_or(0) != 0;
  if (parts.cfg) result.remarks.graph = draw_flow_graph(study, parts.whole_blocks);
  return result;
}

}  // namespace sassscope
