#include "study/kernel_study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "analysis/cost/wave_halves.hpp"
#include "analysis/findings/access_advice.hpp"
#include "analysis/findings/rules.hpp"
#include "analysis/measured/measured_patterns.hpp"
#include "base/error.hpp"
#include "base/io/files.hpp"
#include "base/sorting.hpp"
#include "base/text.hpp"
#include "container/listing/listed_cubin.hpp"
#include "image/demangle.hpp"
#include "inputs/launch.hpp"
#include "inputs/machines/known_machines.hpp"
#include "isa/amdgpu/lane_view.hpp"
#include "isa/sets/instruction_sets.hpp"
#include "model/gpus/compatibility.hpp"
#include "model/kernel_run.hpp"
#include "study/details/entered_loops.hpp"
#include "study/details/instances.hpp"
#include "study/launch_words.hpp"
#include "study/prediction/argument_types.hpp"
#include "study/prediction/forecast.hpp"
#include "study/prediction/savings.hpp"

namespace sassscope {
namespace {

// Nobody fixes a line of __shfl_sync or of __half's operators: the line that calls them is the one to show.
bool is_toolkit_header(std::string_view recorded) {
  std::string path(recorded);
  std::ranges::replace(path, '\\', '/');  // It may have been compiled on Windows.
  constexpr std::array<std::string_view, 5> kPrefixes = {"sm_", "cuda_", "device_", "vector_", "math_functions"};
  constexpr std::array<std::string_view, 4> kFolders = {"include/crt/", "include/cccl/", "include/cuda/",
                                                        "include/cooperative_groups"};
  const std::string_view name = file_name(path);
  const bool in_include = std::string_view(path).substr(0, path.size() - name.size()).ends_with("include/");
  return std::ranges::any_of(kFolders, [&](std::string_view folder) { return contains(path, folder); }) ||
         (in_include &&
          std::ranges::any_of(kPrefixes, [&](std::string_view start) { return name.starts_with(start); }));
}

using LineKey = std::tuple<std::uint32_t, std::uint32_t, std::string_view>;

// Equal for one line however it was inlined, within one `group`.
LineKey key_of(const SourceLocation* location, std::uint32_t group) {
  return location == nullptr ? LineKey(group, 0, {}) : LineKey(group, location->line, location->file);
}

template <typename T, typename Make>
const T& kept(std::optional<T>& slot, const Make& make) {
  return slot ? *slot : slot.emplace(make());
}

// The buffers of a thread's last study serve its next one.
KernelCode& spare_code() {
  thread_local KernelCode code;
  return code;
}

// Then the build is right, and the host chooses among the instances. Looking nearby keeps a library's cost linear.
bool has_instance_with_body(const Kernel& stub) {
  constexpr std::size_t kNearby = 512;
  constexpr std::size_t kLeastBodyBytes = 512;
  const std::string_view name = mangled_template(stub.name);
  const auto from = stub.module->kernels().subspan(stub.index - std::min<std::size_t>(stub.index, kNearby));
  return std::ranges::any_of(from.first(std::min(from.size(), 2 * kNearby)), [&](const Kernel& other) {
    return other.code.size() >= stub.code.size() + kLeastBodyBytes && mangled_template(other.name) == name;
  });
}

// Triton compiles Python for one block size.
bool is_tritons(const KernelStudy& study, const Finding& finding) {
  if (!study.kernel.limits.required_threads || finding.sites.empty()) return false;
  const SourceLocation* place = study.location(finding.sites.front());
  return place != nullptr && place->file.ends_with(".py");
}

}  // namespace

std::string short_location(const SourceLocation& location) {
  return fmt::format("{}:{}", file_name(location.file), location.line);
}

std::string address_text(std::uint32_t address, bool in_ir) {
  return in_ir ? fmt::format("#{}", address) : fmt::format("{:#x}", address);
}

KernelStudy::KernelStudy(const Kernel& subject, const ModuleStudy& shared, const Options& options)
    : kernel(subject), module(shared), options_(options) {}

KernelStudy::~KernelStudy() {
  forecast_.reset();
  if (decodable_) std::swap(code_, spare_code());
}

const Launch& KernelStudy::launch() const {
  return kept(launch_, [this] { return launch_of(kernel, options_.launch, options_.run); });
}

const KernelRun* KernelStudy::run() const {
  if (!is_machine_code(kernel.module->format())) return nullptr;
  return options_.run != nullptr ? options_.run : run_of(kernel);
}

bool KernelStudy::is_as_recorded() const {
  if (run() == nullptr) return false;
  const Launch& given = options_.launch;
  const Launch recorded = run()->launch();
  const auto agrees = [](const auto& own, const auto& other) { return !own || !other || own == other; };
  const auto keeps = [&recorded](const LaunchArgument& argument) {
    return std::ranges::none_of(recorded.arguments, [&argument](const LaunchArgument& other) {
      // A recording numbers its arguments, so one that is given by name may be any of them.
      return !parse_unsigned(argument.parameter) || (other.has_place_of(argument) && other != argument);
    });
  };
  return agrees(given.grid, recorded.grid) && agrees(given.block_size, recorded.block_size) &&
         agrees(given.block, recorded.block) && agrees(given.dynamic_shared_bytes, recorded.dynamic_shared_bytes) &&
         std::ranges::all_of(given.arguments, keeps);
}

std::uint64_t KernelStudy::samples() const {
  return kept(samples_, [this] {
    std::uint64_t sum = 0;
    if (run() == nullptr) return sum;
    for (const SampledInstruction& each : run()->sampled) sum += each.address < kernel.code.size() ? each.samples() : 0;
    return sum;
  });
}

const MachineModel* KernelStudy::machine() const {
  const MachineModel* gpu = launch().gpu.machine.get();
  return gpu != nullptr && runs_cubin(gpu->sm, kernel.target) ? gpu : usual_machine(kernel.target);
}

const Forecast& KernelStudy::forecast() const {
  if (!forecast_) forecast_ = std::make_unique<const Forecast>(*this);
  return *forecast_;
}

const Prediction* KernelStudy::prediction() const { return launch().gpu.machine ? forecast().prediction() : nullptr; }

const std::optional<Occupancy>& KernelStudy::occupancy() const {
  return kept(occupancy_, [this] { return find_occupancy(kernel, launch()); });
}

const std::optional<std::vector<Parameter>>& KernelStudy::parameters() const {
  const bool untold = !kernel.resources.parameter_bytes && is_listed_cubin(kernel.module->bytes());
  const bool stated = (kernel.kind == KernelKind::Kernel && !untold) || kernel.target.vendor == Vendor::Apple;
  return kept(parameters_, [&] { return stated ? std::optional(kernel.module->parameters(kernel)) : std::nullopt; });
}

const std::optional<WideHash>& KernelStudy::code_hash() const {
  return kept(code_hash_, [this] {
    const bool shares = options_.equal_code != nullptr && run() == nullptr && instruction_set_of(kernel) != nullptr;
    return shares ? hash_of_analyzed(kernel, launch()) : std::nullopt;
  });
}

// A call that leaves the code may get its callee's name from a table of the module, so only that module shares it.
std::shared_ptr<const void> KernelStudy::shared(std::string_view question, std::uint64_t variant,
                                                const std::function<std::shared_ptr<const void>()>& make) const {
  std::optional<WideHash> anywhere = code_hash();
  if (!anywhere) return make();
  anywhere->add(question);
  anywhere->add(variant);
  WideHash in_module = *anywhere;
  in_module.add(module.serial_number());
  for (const WideHash& key : {*anywhere, in_module}) {
    if (std::shared_ptr<const void> known = options_.equal_code->find(key)) return known;
  }
  std::shared_ptr<const void> made = make();
  const auto calls_out = [](const Block& block) { return block.ends_in_call && block.callee == kNoIndex; };
  options_.equal_code->keep(std::ranges::any_of(cfg().blocks(), calls_out) ? in_module : *anywhere, made);
  return made;
}

// Hashing meets any damage that decoding would, so decoding can wait until it is needed.
bool KernelStudy::decodable() const { return code_hash() || load_code(); }

bool KernelStudy::load_code() const {
  return kept(decodable_, [this] {
    std::swap(code_, spare_code());
    return code_.load(kernel, module.ptx_files(), options_.with_text);
  });
}

const KernelCode& KernelStudy::code() const {
  if (!load_code()) throw Error(kernel.module->origin(), "there is no decoder for " + kernel.target.name());
  return code_;
}

const Program& KernelStudy::program() const {
  return program_ ? *program_ : program_.emplace(code().instructions(), code().notes(), code().semantics());
}

const LineTable& KernelStudy::lines() const {
  return kept(lines_, [this] {
    LineTable table =
        is_machine_code(kernel.module->format()) ? module.source_lines()->table(kernel) : code().ptx_lines();
    if (options_.group != nullptr) module.add_ptx_stamps(*options_.group, table);
    return table;
  });
}

const Cfg& KernelStudy::cfg() const {
  return program_ ? program_->cfg : kept(cfg_, [this] { return Cfg(code().instructions(), code().notes()); });
}

const LoopForest& KernelStudy::forest() const {
  if (program_) return program_->forest;
  return kept(forest_, [this] { return LoopForest(cfg(), code().instructions(), code().semantics()); });
}

const KernelStudy::Census& KernelStudy::census() const {
  if (census_) return *census_;
  census_ = shared_by_equal_code<Census>([this] {
    const auto mnemonic = [this](std::uint16_t opcode) { return code_.mnemonic(opcode); };
    Census made{count_mix(code().instructions(), cfg(), forest(), code().semantics(), mnemonic)};
    made.nesting.loops = static_cast<std::uint32_t>(forest().loops().size());
    for (const Loop& loop : forest().loops()) made.nesting.depth = std::max(made.nesting.depth, loop.depth);
    if (!code().is_ir())
      made.spill_bytes = local_ ? local_->own : count_spills(code().instructions(), code().notes(), code().semantics());
    return made;
  });
  return *census_;
}

const std::vector<Call>& KernelStudy::calls() const {
  return kept(calls_, [this] { return find_calls(program()); });
}

const Frequency& KernelStudy::frequency() const {
  return kept(frequency_, [this] {
    Frequency found = estimate_frequency(program(), calls());
    const auto recorded = [this](std::uint32_t index) {
      return static_cast<double>(run()->executed_at(program().code[index].address).warps);
    };
    if (is_as_recorded()) take_counts(program(), recorded, found);
    return found;
  });
}

const Chains& KernelStudy::chains() const {
  return kept(chains_, [this] { return ChainFinder(program(), frequency(), machine()).of_function(); });
}

std::optional<std::uint32_t> KernelStudy::fma_chain_depth(std::uint32_t loop) const {
  const std::optional<FmaDepths>& depths = kept(fma_depths_, [this] { return fma_chain_depths(program()); });
  if (!depths) return std::nullopt;
  return loop == kNoIndex ? depths->function : depths->loops[loop];
}

const std::vector<LoopWeight>& KernelStudy::loop_weights() const {
  return kept(loop_weights_, [this] {
    const bool is_followed = launch().block_size && !frequency().measured && !program().forest.loops().empty();
    if (is_followed && prediction() != nullptr) return weigh_predicted_loops(program(), frequency(), *prediction());
    return is_followed ? weigh_entered_loops(program(), frequency(), patterns()) : weigh_loops(program(), frequency());
  });
}

const std::vector<LoopSummary>& KernelStudy::loops() const {
  return kept(loops_, [this] {
    std::vector<LoopSummary> all = summarize_loops(program(), frequency(), local(), machine());
    for (std::size_t loop = 0; loop < all.size(); ++loop) static_cast<LoopWeight&>(all[loop]) = loop_weights()[loop];
    return all;
  });
}

std::vector<std::string> KernelStudy::cautions() const {
  std::vector<std::string> found;
  const auto note = [&](std::int64_t count, std::string_view noun, std::string_view plural, std::string_view effect) {
    if (count != 0) found.push_back(counted(count, noun, plural) + ": " + std::string(effect));
  };
  note(program().survey().total.unknown, "unknown instruction", "",
       "their registers and branches are not seen, so loops, chains and register pressure may be incomplete");
  note(program().cfg.unresolved_branches(), "branch with unknown targets", "branches with unknown targets",
       "their edges are guesses, so loops and register pressure may be wrong");
  note(std::ranges::count(program().forest.loops(), true, &Loop::irreducible), "irreducible loop", "",
       "with several entry points, nesting is approximate and no iteration count is given");
  if (run() != nullptr && !is_as_recorded())
    found.emplace_back("another launch than the recorded one: the measured figures are still those of the recording");
  if (is_listed_cubin(kernel.module->bytes())) {
    found.emplace_back(
        "a listing: findings that depend on what it leaves out, such as the names of callees, are missing");
  }
  return found;
}

const Pressure& KernelStudy::pressure() const {
  return kept(pressure_, [this] { return code().is_ir() ? Pressure() : measure_pressure(program()); });
}

const LocalMemory& KernelStudy::local() const {
  return kept(local_,
              [this] { return code().is_ir() ? LocalMemory() : sort_local_memory(program(), kernel.resources); });
}

std::optional<SpillCause> KernelStudy::spill_cause() const {
  if (local().spills.empty()) return std::nullopt;
  // The cause may be a limit that the listing leaves out.
  if (is_listed_cubin(kernel.module->bytes()) && !kernel.resources.barriers) return std::nullopt;
  return find_spill_cause(program(), kernel, local(), kernel.module->producer().options);
}

const KnownLaunch& KernelStudy::launch_words() const {
  return kept(launch_words_, [this] {
    const std::optional<std::vector<Parameter>>& known = parameters();
    const std::span<const Parameter> all = known ? *known : std::span<const Parameter>();
    KnownLaunch words = known_launch(kernel, all, with_typed_arguments(*this, all), code().notes());
    if (std::unique_ptr<const LaneCode> lanes = amdgpu::lane_code_of(kernel, code().instructions()))
      words.by_lane = std::make_shared<LaneProgram>(std::move(lanes), code().notes());
    return words;
  });
}

PatternFinder& KernelStudy::pattern_finder() const {
  return pattern_finder_ ? *pattern_finder_ : pattern_finder_.emplace(program(), launch_words());
}

const AccessPatterns& KernelStudy::patterns() const {
  return kept(patterns_, [this] {
    AccessPatterns found = code().is_ir() ? AccessPatterns() : pattern_finder().find();
    if (is_as_recorded()) take_measured_patterns(program(), *run(), found);
    return found;
  });
}

const std::vector<Stall>& KernelStudy::stalls() const {
  return kept(stalls_, [this] { return samples() == 0 ? std::vector<Stall>() : trace_stalls(program(), *run()); });
}

std::optional<std::uint32_t> KernelStudy::awaited_at(std::uint32_t address) const {
  const SampledInstruction* sampled = samples() == 0 ? nullptr : run()->sampled_at(address);
  if (sampled == nullptr || sampled->stalls.empty() || !decodable()) return std::nullopt;
  const std::span<const Stall> own = stalls_at(stalls(), code().index_at(address));
  const auto found = std::ranges::find(own, sampled->stalls.front().reason, &Stall::reason);
  return found == own.end() || found->cause == kNoIndex ? std::nullopt
                                                        : std::optional(program().code[found->cause].address);
}

AccessPatterns KernelStudy::patterns_with_rows_of(std::uint32_t threads) const {
  return code().is_ir() ? AccessPatterns() : pattern_finder().find({.row = threads});
}

const std::vector<WarpRole>& KernelStudy::roles() const {
  return kept(roles_, [this] {
    return code().is_ir() ? std::vector<WarpRole>() : find_roles(program(), frequency(), kernel, launch_words());
  });
}

const KernelStudy::Verdict& KernelStudy::verdict() const {
  if (verdict_) return *verdict_;
  const bool is_predicted = prediction() != nullptr;
  const bool only_types = options_.only_finding_places && !is_predicted && lines().empty();
  const bool has_budgets = module.ptx_sets_register_budgets(kernel);
  const std::function<bool(const Finding&)> keeps_minor = [&](const Finding& each) {
    return is_predicted || (options_.keeps_minor && options_.keeps_minor({.type = each.type, .minor = true}));
  };
  std::uint64_t variant = hash_pair(only_types ? 1 : 0, has_budgets ? 1 : 0);
  for (const FindingType& type : finding_types()) variant = hash_pair(variant, keeps_minor({.type = &type}) ? 1 : 0);
  const auto make = [&] {
    Verdict made{.loops = program().forest.loops().size(), .cautious = !cautions().empty()};
    if (!code().is_ir()) {
      made.findings =
          find_findings(program(), kernel,
                        {calls(), frequency(), loop_weights(), hot_loop(),
                         [this]() -> const Pressure& { return pressure(); }, local(), spill_cause(), has_budgets,
                         occupancy(), launch_words(), patterns(), pattern_finder(), keeps_minor, only_types});
    }
    return std::make_shared<const Verdict>(std::move(made));
  };
  verdict_ = std::static_pointer_cast<const Verdict>(shared("verdict", variant, make));
  return *verdict_;
}

const std::vector<Finding>& KernelStudy::findings() const {
  return kept(findings_, [this] {
    std::vector<Finding> found = verdict().findings;
    if (!is_machine_code(kernel.module->format())) return found;
    if (!found.empty() && found.front().type->id == kStubFinding)
      found.front().minor = module.is_one_of_many_targets() || has_instance_with_body(kernel);
    if (prediction() != nullptr) rank_by_savings(*this, found);
    const auto is_kept = [this](const Finding& each) { return options_.keeps_minor && options_.keeps_minor(each); };
    std::erase_if(found, [&](const Finding& each) { return each.minor && !is_kept(each); });
    // With a launch, the instance is in use. The others are studied only if the answer would matter.
    if (run() == nullptr && !launch().block_size && !launch().grid && launch().arguments.empty()) {
      atypical_findings_ = std::erase_if(found, [&](const Finding& each) {
        return !each.minor && !is_kept({.type = each.type, .minor = true, .atypical = true}) &&
               module.instances().is_atypical(*this, *each.type);
      });
    }
    // A finding's first site stands for it, so it should be on the line whose sites together run most.
    for (Finding& finding : found) {
      const bool by_layout = !finding.figures.has("depends_on_data");
      if (const std::string_view advice = by_layout ? triton_advice(finding.type->id) : "";
          !advice.empty() && is_tritons(*this, finding))
        finding.advice = advice;
      if (lines().empty() || finding.first_site_is_fixed) continue;
      std::map<LineKey, double> runs;
      for (const std::uint32_t index : finding.sites) {
        runs[key_of(location(index), 0)] += frequency().runs[program().cfg.block_of(index)];
      }
      sort_stably(finding.sites, std::greater(), [&](std::uint32_t index) { return runs[key_of(location(index), 0)]; });
    }
    return found;
  });
}

std::size_t KernelStudy::atypical_findings() const {
  static_cast<void>(findings());
  return atypical_findings_;
}

const SourceLocation* KernelStudy::location(std::uint32_t index) const {
  const SourceLocation* found = lines().empty() ? nullptr : lines().at(program().code[index].address);
  while (found != nullptr && lines().call_site(*found) != nullptr && is_toolkit_header(found->file)) {
    found = lines().call_site(*found);
  }
  return found;
}

std::string KernelStudy::address(std::uint32_t index) const {
  return address_text(code().instructions()[index].address, code().is_ir());
}

std::string KernelStudy::place(std::uint32_t index) const {
  const SourceLocation* found = location(index);
  return found == nullptr ? address(index) : short_location(*found);
}

LoopExtent KernelStudy::extent_of_loop(std::uint32_t loop) const {
  const Loop& shape = program().forest.loops()[loop];
  const auto blocks = program().cfg.blocks();
  const std::uint32_t first = std::ranges::min(shape.blocks);
  std::uint32_t last = std::ranges::max(shape.has_waits ? shape.latches : shape.blocks);
  // The compiler moves waits to the end of the kernel, behind the code of other loops.
  while (last + 1 < blocks.size() && program().forest.contains(loop, last + 1)) ++last;
  const SourceLocation* closing = location(blocks[shape.latches.back()].end - 1);
  LoopExtent extent{blocks[first].begin, blocks[last].end - 1, closing};
  if (closing == nullptr) return extent;
  extent.first_line = extent.last_line = closing->line;
  for (const std::uint32_t block : shape.blocks) {
    for (const Instruction& instruction : program().instructions_of(block)) {
      const SourceLocation* each = lines().at(instruction.address);
      while (each != nullptr && each->call_site != closing->call_site) each = lines().call_site(*each);
      if (each == nullptr || each->file != closing->file) continue;
      extent.first_line = std::min(extent.first_line, each->line);
      extent.last_line = std::max(extent.last_line, each->line);
    }
  }
  // A `for` or `while` starts at its branch's line. Earlier lines are values that the compiler computes anew inside.
  if (extent.last_line > closing->line) extent.first_line = closing->line;
  return extent;
}

std::string KernelStudy::place_of_loop(std::uint32_t loop) const {
  const LoopExtent extent = extent_of_loop(loop);
  if (extent.closing == nullptr) return address(extent.first) + "-" + address(extent.last);
  const std::string start = short_location({extent.closing->file, extent.first_line});
  return extent.first_line == extent.last_line ? start : fmt::format("{}-{}", start, extent.last_line);
}

std::vector<KernelStudy::Origin> KernelStudy::origins_at_peak() const {
  std::vector<Origin> origins;
  std::map<LineKey, std::size_t> known;
  for (const LiveValue& value : values_at_peak(program(), pressure())) {
    const bool made = value.made_at != kNoIndex;
    const SourceLocation* line = made ? location(value.made_at) : nullptr;
    const std::uint32_t block = made && line == nullptr ? program().cfg.block_of(value.made_at) : kNoIndex;
    const auto [entry, is_new] = known.try_emplace(key_of(line, block), origins.size());
    if (is_new) origins.push_back({value.made_at, {}});
    origins[entry->second].registers.push_back(value.number);
  }
  sort_stably(origins, std::greater(), [](const Origin& origin) { return origin.registers.size(); });
  return origins;
}

std::vector<KernelStudy::SpillSite> KernelStudy::spill_sites() const {
  std::vector<SpillSite> sites;
  std::map<LineKey, std::size_t> known;
  for (const std::uint32_t index : local().spills) {
    const auto [entry, is_new] = known.try_emplace(key_of(location(index), program().loop_at(index)), sites.size());
    if (is_new) sites.push_back({index, {}});
    sites[entry->second].bytes.add(program().code[index]);
    sites[entry->second].weight += frequency().runs[program().cfg.block_of(index)];
  }
  sort_stably(sites, std::greater(), &SpillSite::weight);
  return sites;
}

double KernelStudy::score() const {
  double left = 1;
  for (const Finding& finding : findings()) left *= 1 - finding.cost;
  return 1 - left;
}

}  // namespace sassscope
