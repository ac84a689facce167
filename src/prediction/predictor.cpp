#include "prediction/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "model/launch.hpp"
#include "prediction/timing/fitted.hpp"
#include "prediction/timing/last_sm.hpp"
#include "prediction/timing/sm_simulation.hpp"

namespace sassscope {
namespace {

using namespace prediction;  // NOLINT(google-build-using-namespace)
using results::Bound;

constexpr double kMostSimulated = 2'500'000;  // Instructions, with two sectors counting as one more.
constexpr std::uint64_t kMostWaves = 16;
constexpr double kNearlyEqual = 0.05;
constexpr double kBindingShare = 0.6;

// Blocks of the last SM that are simulated together, and the instructions that they stand for.
struct Stretch {
  std::vector<std::uint64_t> numbers;
  double instructions = 0;
  double share = 1;  // Of each warp's instructions.
};

// The traces of all stretches, with what they ask of DRAM.
struct Traced {
  std::vector<BlockTrace> blocks;
  Traffic traffic;
};

// The cycles for each instruction between two starts of blocks, whole waves apart, after the first wave.
std::optional<double> steady_cycles(const Simulation& simulation, std::size_t wave) {
  const std::size_t count = simulation.starts.size();
  if (count < 3 * wave) return std::nullopt;
  const std::size_t waves = (count - wave) / wave - (count >= 5 * wave ? 2 : 1);
  const auto& last = simulation.starts.back();
  const auto& first = simulation.starts[count - 1 - waves * wave];
  return last[1] > first[1] ? std::optional((last[0] - first[0]) / (last[1] - first[1])) : std::nullopt;
}

}  // namespace

struct Predictor::State {
  State(PredictedLaunch given, const MachineModel& gpu)
      : launch(std::move(given)),
        machine(gpu),
        blocks(volume(*launch.words.grid)),
        plain_costs(issue_costs(launch.program, machine)),
        constants(launch.words, launch.program.notes.address_bank),
        script(launch, constants),
        runner(script, constants, *launch.words.block, launch.cluster),
        sample(runner, *launch.words.grid) {
    constants.require_given(runner.recorder().uses, true);
    sm = find_last_sm(sample, blocks, machine.sm_count, launch.blocks_per_sm);
    plan_stretches();
    traced = trace();
    add_counts();
    clock_ghz = uses_tensor_clock() ? machine.tensor.clock_ghz : machine.clock_ghz;
    time(traced, nullptr, result);
    add_assumptions();
  }

  // Short blocks are simulated for some waves, and the rest goes on at their pace. Long ones are for one wave, and for
  // the last if that is not full, each for as long as the bound on work allows.
  void plan_stretches() {
    const std::uint64_t wave = std::min<std::uint64_t>(launch.blocks_per_sm, sm.blocks);
    const std::uint64_t rest = sm.blocks % wave;
    const ExecutionCounts& typical = sample.counts_of(sample.block_at(sm.numbers[sm.numbers.size() / 2])).total;
    const double each = sm.instructions / static_cast<double>(sm.blocks);
    const double affordable = kMostSimulated / (each * (1 + typical.sectors / typical.executed / 2));
    const auto waves = static_cast<std::uint64_t>(
        std::clamp<double>((affordable - static_cast<double>(rest)) / static_cast<double>(wave), 0, kMostWaves));
    if (waves >= 3 || waves * wave + rest >= sm.blocks) {
      stretches = {{sm.some(waves * wave + rest, wave), sm.instructions}};
      return;
    }
    const double share = std::min(1.0, affordable / static_cast<double>(wave + rest));
    Stretch last{{sm.numbers.end() - static_cast<std::ptrdiff_t>(rest), sm.numbers.end()}, 0, share};
    for (const std::uint64_t number : last.numbers)
      last.instructions += sample.estimated_instructions(sample.block_at(number));
    // Blocks of the mean length stand for the others, since a block's time is about linear in its length.
    const double earlier = sm.instructions - last.instructions;
    std::vector<std::uint64_t> typicals = sm.some(kMostWaves * wave + rest, rest);
    typicals.resize(typicals.size() - rest);
    std::ranges::stable_sort(typicals, {}, [&](std::uint64_t number) {
      const double length = sample.estimated_instructions(sample.block_at(number));
      return std::round(std::abs(length / earlier * static_cast<double>(sm.blocks - rest) - 1) / kNearlyEqual);
    });
    typicals.resize(wave);
    stretches = {{std::move(typicals), earlier, share}};
    if (rest != 0) stretches.push_back(std::move(last));
  }

  Traced trace() {
    Traced all;
    for (const Stretch& stretch : stretches) {
      for (const std::uint64_t number : stretch.numbers) {
        const Dim3 block = sample.block_at(number);
        all.blocks.push_back(
            runner.trace(block, stretch.share < 1 ? &sample.counts_of(block) : nullptr, stretch.share, kMostSimulated));
      }
    }
    all.traffic = plan_traffic(all.blocks, runner, sample, blocks,
                               std::uint64_t{launch.blocks_per_sm} * machine.sm_count, machine);
    return all;
  }

  void time(const Traced& all, const Remedy* remedy, Prediction& into) const {
    const std::vector<IssueCost> costs = remedy == nullptr ? plain_costs : with_remedy(plain_costs, *remedy, machine);
    const double sharers = std::clamp<double>(sample.counts().total.executed / sm.instructions, 1, machine.sm_count);
    const Setting setting{script,
                          runner.recorder().shapes,
                          costs,
                          all.traffic,
                          machine,
                          launch.blocks_per_sm,
                          launch.block_shared_bytes,
                          clock_ghz,
                          sharers,
                          waves()};
    double cycles = kColdStart;
    std::array<double, kBoundCount> busy{};
    into.time_shares.assign(costs.size(), 0);
    std::size_t first = 0;
    for (const Stretch& stretch : stretches) {
      const Simulation simulation = simulate_sm(setting, std::span(all.blocks).subspan(first, stretch.numbers.size()));
      // A remedy may change the number of instructions, but not how many blocks the traced ones stand for.
      double instructions = 0;
      for (const BlockTrace& block : std::span(traced.blocks).subspan(first, stretch.numbers.size())) {
        for (const WarpTrace& warp : block.warps) instructions += warp.instructions;
      }
      first += stretch.numbers.size();
      const bool is_whole = stretch.numbers.size() == sm.blocks && stretch.share == 1;
      const double scale = is_whole && !any_cut() ? 1 : stretch.instructions / instructions;
      const std::optional<double> pace = steady_cycles(simulation, launch.blocks_per_sm);
      const double added = pace ? *pace * simulation.instructions : simulation.cycles;
      cycles += simulation.cycles + (scale - 1) * added;
      for (std::size_t at = 0; at < busy.size(); ++at) busy[at] += scale * simulation.busy[at];
      for (std::size_t at = 0; at < costs.size(); ++at) into.time_shares[at] += scale * simulation.waits[at];
      if (simulation.thrashing_constant != kNoIndex && into.assumptions.empty())
        into.assumptions.push_back({Assumption::Kind::ConstantCache, simulation.thrashing_constant});
      into.l2_bytes += scale * sharers * simulation.l2_bytes;
      into.dram_bytes += scale * sharers * simulation.dram_bytes;
    }
    cycles = std::max(cycles, std::ranges::max(busy));
    into.duration_ns = machine.starts.kernel_ns + cycles / clock_ghz;
    busy[static_cast<std::size_t>(Bound::Launch)] += machine.starts.kernel_ns * clock_ghz;
    explain(busy, into);
  }

  [[nodiscard]] bool uses_tensor_clock() const {
    for (std::size_t index = 0; index < plain_costs.size(); ++index) {
      if (plain_costs[index].lowers_clock && result.counts[index].executed != 0) return true;
    }
    return false;
  }

  [[nodiscard]] bool any_cut() const {
    return std::ranges::any_of(
        traced.blocks, [](const BlockTrace& block) { return std::ranges::any_of(block.warps, &WarpTrace::cut); });
  }

  void explain(const std::array<double, kBoundCount>& busy, Prediction& into) const {
    const double waited = std::accumulate(into.time_shares.begin(), into.time_shares.end(), 0.0);
    for (double& share : into.time_shares) share /= std::max(waited, 1.0);
    for (std::size_t at = 0; at < busy.size(); ++at) {
      if (busy[at] > 0)
        into.resources.push_back({static_cast<Bound>(at), std::min(1.0, busy[at] / clock_ghz / into.duration_ns)});
    }
    // A pipe that takes an instruction in every cycle is as busy as issue, and says more.
    const auto rank = [](const ResourceUse& use) { return use.resource == Bound::Issue ? 0.8 * use.share : use.share; };
    const ResourceUse busiest = std::ranges::max(into.resources, {}, rank);
    std::ranges::stable_sort(into.resources, std::greater(), &ResourceUse::share);
    into.bound = into.resources.front().share >= kBindingShare ? busiest.resource : Bound::Latency;
    if (2 * blocks <= machine.sm_count && into.bound != Bound::Launch) into.bound = Bound::Size;
    into.waves = waves();
  }

  [[nodiscard]] double waves() const {
    return static_cast<double>(blocks) / (1.0 * launch.blocks_per_sm * machine.sm_count);
  }

  void add_counts() {
    const BlockCounts& counts = sample.counts();
    result.counts.resize(launch.program.code.size());
    const auto whole = [](double count) { return std::max(0.0, std::round(count)); };
    for (std::size_t number = 0; number < script.segments.size(); ++number) {
      for (ExecutionCounts& own : part_of(result.counts, script.segments[number].instructions))
        own = {whole(counts.segments[number][0]), whole(counts.segments[number][1])};
    }
    for (std::size_t site = 0; site < script.sites.size(); ++site) {
      ExecutionCounts& own = result.counts[script.sites[site]];
      const std::array<double, 4>& sums = counts.sites[site];
      own = {own.executed, own.executed_threads, whole(sums[0]), whole(sums[1]), whole(sums[2]), whole(sums[3])};
    }
    for (std::size_t index = 0; index < plain_costs.size(); ++index) {
      ExecutionCounts& own = result.counts[index];
      own.wavefronts += own.executed * plain_costs[index].shared_wavefronts;
      own.ideal_wavefronts += own.executed * plain_costs[index].shared_wavefronts;
    }
    for (const ExecutionCounts& own : result.counts) {
      for (const auto kind :
           {&ExecutionCounts::executed, &ExecutionCounts::executed_threads, &ExecutionCounts::sectors,
            &ExecutionCounts::ideal_sectors, &ExecutionCounts::wavefronts, &ExecutionCounts::ideal_wavefronts})
        result.total.*kind += own.*kind;
    }
  }

  void add_assumptions() {
    Recorder& recorder = runner.recorder();
    for (std::uint32_t index = 0; index < plain_costs.size(); ++index) {
      if (plain_costs[index].pipe == Pipe::Unmodeled && result.counts[index].executed != 0)
        recorder.assume(Assumption::Kind::Unmodeled, index);
    }
    if (sample.is_rough()) recorder.assume(Assumption::Kind::Cutoff, 0);
    for (const auto& [place, number] : recorder.assumptions) {
      const bool is_unmodeled = place.second == Assumption::Kind::Unmodeled;
      result.assumptions.push_back({place.second, place.first, is_unmodeled ? unmodeled_cycles(machine) : number});
    }
  }

  PredictedLaunch launch;
  const MachineModel& machine;
  std::uint64_t blocks;
  std::vector<IssueCost> plain_costs;
  double clock_ghz = 0;
  Constants constants;
  Script script;
  Runner runner;
  GridSample sample;
  LastSm sm;
  std::vector<Stretch> stretches;
  Traced traced;
  Prediction result;
};

Predictor::Predictor(PredictedLaunch launch, const MachineModel& machine)
    : state_(std::make_unique<State>(std::move(launch), machine)) {}

Predictor::~Predictor() = default;

const Prediction& Predictor::prediction() const { return state_->result; }

double Predictor::duration_ns_with(const Remedy& remedy) const {
  const auto changes_flow = [this](std::uint32_t site) { return state_->launch.program.code[site].flow != Flow::Next; };
  Prediction fixed;
  if (std::ranges::none_of(remedy.sites, changes_flow)) {
    state_->time(state_->traced, &remedy, fixed);
    return fixed.duration_ns;
  }
  state_->runner.apply(&remedy);
  const Traced traced = state_->trace();
  state_->runner.apply(nullptr);
  state_->time(traced, &remedy, fixed);
  return fixed.duration_ns;
}

}  // namespace sassscope
