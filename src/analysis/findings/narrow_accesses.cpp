// Two addresses are neighbors if their difference is a small constant, however the compiler computed them, and even if
// they come from loaded data. To find out, evaluate them with a large random-looking number for each unknown: equal
// polynomials then give equal numbers, and others all but never do. The unknowns are multiples of 16, so the low bits
// of an address are its constant offset from an aligned base. The access patterns tell whether every lane is aligned.
#include "analysis/findings/narrow_accesses.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

namespace sassscope {
namespace {

constexpr std::uint32_t kWidestAccess = 16;

struct Fingerprint {
  std::uint64_t number = 0;
  std::uint64_t scales = 0;  // The factors of its indices, ORed: it moves by multiples of the lowest bit.
  bool has_base = false;     // A term without a factor, which is taken for an aligned pointer.
  bool base_is_loaded = false;
};

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it.
class Fingerprints {
 public:
  explicit Fingerprints(const Program& program) : program_(program), values_(program.values) {}

  Fingerprint of(ValueId id, int depth = 0) {
    constexpr int kDeepest = 200;
    if (id >= places_.size()) places_.resize(2 * values_.size(), kNoIndex);
    if (places_[id] != kNoIndex) return known_[places_[id]];
    const Fingerprint print = depth == kDeepest ? unknown(id) : work_out(id, depth + 1);
    places_[id] = static_cast<std::uint32_t>(known_.size());
    return known_.emplace_back(print);
  }

 private:
  static Fingerprint unknown(ValueId id) {
    const std::uint64_t state = (id ^ 0x9E3779B97F4A7C15U) * 0xBF58476D1CE4E5B9U;
    return {(state ^ (state >> 31U)) * 0x94D049BB133111EBU * kWidestAccess};
  }

  Fingerprint work_out(ValueId id, int depth) {
    const Value value = values_[id];
    if (value.op == Op::Constant) return {static_cast<std::uint64_t>(static_cast<std::int32_t>(value.number))};
    if (value.op == Op::Guarded) return of(value.operands[1], depth);
    if (value.op == Op::Merged) return of_merge(id, value.number, depth);
    if (value.op == Op::And) return {unknown(id).number, value.possible_bits};
    if (value.op == Op::Or) return of_or(id, depth);
    if (value.op == Op::Special) return {unknown(id).number, 1};
    if (value.op == Op::ConstantWord || value.op == Op::Loaded)
      return {unknown(id).number, 0, true, value.op == Op::Loaded};
    if (value.op != Op::Add && value.op != Op::Subtract && value.op != Op::Multiply) return unknown(id);
    const Fingerprint a = of(value.operands[0], depth);
    const Fingerprint b = of(value.operands[1], depth);
    if (value.op != Op::Multiply) {
      // An address has one pointer, so loaded data beside another such term may be an index into bytes.
      const bool loaded = a.base_is_loaded || b.base_is_loaded;
      const std::uint64_t byte_index = a.has_base && b.has_base && loaded ? 1 : 0;
      return {value.op == Op::Add ? a.number + b.number : a.number - b.number, a.scales | b.scales | byte_index,
              a.has_base || b.has_base, loaded};
    }
    return {a.number * b.number, step_of(value.operands[0], depth) * step_of(value.operands[1], depth)};
  }

  // The compiler adds a constant with an OR where it knows that those bits are clear.
  Fingerprint of_or(ValueId id, int depth) {
    const Value value = values_[id];
    const std::optional<std::uint32_t> bits = values_.constant_of(value.operands[1]);
    if (!bits || *bits >= kWidestAccess) return unknown(id);
    Fingerprint print = of(value.operands[0], depth);
    if (print.has_base || print.scales == 0 || *bits >= (print.scales & -print.scales)) return unknown(id);
    print.number |= *bits;
    return print;
  }

  // What a factor is surely a multiple of, apart from a constant term. Any term of it may be an index.
  std::uint64_t step_of(ValueId id, int depth) {
    const Value value = values_[id];
    if (depth > 100) return 1;
    if (value.op == Op::Constant) return value.number;
    if (value.op == Op::Add && values_.constant_of(value.operands[1])) return step_of(value.operands[0], depth + 1);
    // A sum doubles the work, so only a few are followed.
    constexpr int kDepthOfSum = 25;
    if (value.op == Op::Add)
      return step_of(value.operands[0], depth + kDepthOfSum) | step_of(value.operands[1], depth + kDepthOfSum);
    return value.op == Op::Multiply || value.op == Op::And ? of(id, depth).scales : 1;
  }

  // Every merge of a block takes the same way in, so a loop is seen in its first iteration.
  Fingerprint of_merge(ValueId id, std::uint32_t block, int depth) {
    for (const std::uint32_t source : program_.cfg.predecessors(block) | std::views::reverse) {
      if (program_.cfg.rank(source) < program_.cfg.rank(block)) return of(values_.incoming(id, source), depth);
    }
    return unknown(id);
  }

  const Program& program_;
  Values& values_;
  std::vector<std::uint32_t> places_;  // By value, in `known_`. Few values are asked about.
  std::vector<Fingerprint> known_;
};
// NOLINTEND(misc-no-recursion)

struct NarrowAccess {
  // Equal for accesses of one opcode, width and guard value, with no barrier, fence or atomic between them.
  std::pair<std::uint32_t, std::uint64_t> kind;
  std::uint32_t index = 0;
  std::uint32_t bytes = 0;
  std::uint32_t opposites_before = 0;  // Accesses in the other direction, from the start of its block.
  Fingerprint address;
  const AccessPattern* pattern = nullptr;  // Null if the lanes' addresses are not known.
};

// The bits that are set in some lane's address, and those in which lanes differ.
std::pair<std::uint32_t, std::uint32_t> address_bits(const AccessPattern& pattern) {
  std::uint32_t some = 0;
  std::uint32_t all = UINT32_MAX;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if ((pattern.lanes >> lane & 1U) == 0) continue;
    some |= pattern.addresses[lane];
    all &= pattern.addresses[lane];
  }
  return {some, some & ~all};
}

// Whether the accesses from the first on fill `bytes` that every thread could reach with one aligned access.
bool fill(std::span<const NarrowAccess> accesses, std::uint32_t bytes) {
  const NarrowAccess& first = accesses.front();
  const std::size_t count = bytes / first.bytes;
  if (count > accesses.size() || first.address.number % bytes != 0) return false;
  for (std::size_t i = 1; i < count; ++i) {
    if (accesses[i].address.number != first.address.number + i * first.bytes) return false;
  }
  if (first.pattern != nullptr && address_bits(*first.pattern).first % bytes != 0) return false;
  // Patterns take a row of unknown pitch as aligned. That is worth saying for four steps along it, but not for two.
  return first.address.scales % bytes == 0 || (first.pattern != nullptr && count >= 4);
}

NarrowRun run_of(std::span<const NarrowAccess> accesses, std::uint32_t bytes) {
  NarrowRun run{.bytes = bytes};
  run.assumes_aligned_rows = accesses.front().address.scales % bytes != 0;
  std::vector<std::uint32_t> opposites;
  for (const NarrowAccess& access : accesses) {
    run.accesses.push_back(access.index);
    opposites.push_back(access.opposites_before);
  }
  std::ranges::sort(opposites);
  run.interleaved = std::ranges::adjacent_find(opposites) == opposites.end();
  if (const AccessPattern* first = accesses.front().pattern) {
    run.uniform = address_bits(*first).second == 0;
    run.wasted_sectors = sectors_saved_by_merging(*first, accesses.size());
  }
  return run;
}

void find_runs(std::span<NarrowAccess> accesses, std::vector<NarrowRun>& runs) {
  std::ranges::sort(accesses, {}, [](const NarrowAccess& a) { return std::pair(a.address.number, a.index); });
  for (std::span<const NarrowAccess> rest = accesses; !rest.empty();) {
    std::uint32_t bytes = kWidestAccess;
    while (bytes > rest.front().bytes && !fill(rest, bytes)) bytes /= 2;
    const std::size_t count = std::max(1U, bytes / rest.front().bytes);
    if (count > 1) runs.push_back(run_of(rest.first(count), bytes));
    rest = rest.subspan(count);
  }
}

// Among the memory instructions of one block.
void gather_narrow(const RuleContext& context, std::span<const std::uint32_t> indices, Operation direction,
                   std::vector<NarrowAccess>& accesses) {
  std::uint32_t section = 0;
  std::uint32_t opposites = 0;
  for (const std::uint32_t i : indices) {
    const Instruction& instruction = context.program.code[i];
    const Operation operation = instruction.operation;
    const bool ordered = context.analysis.frequency.idioms[i] == Idiom::OrderedAccess;
    if (operation == Operation::Barrier || operation == Operation::Fence || operation == Operation::Atomic) ++section;
    if (instruction.space != MemorySpace::Global && instruction.space != MemorySpace::Generic) continue;
    if (operation != direction) {
      ++opposites;
    } else if (instruction.space == MemorySpace::Global && !ordered && instruction.access_bytes != 0 &&
               instruction.access_bytes < kWidestAccess) {
      const std::uint64_t guard = context.program.values.guard(i);
      const std::uint32_t bytes = instruction.access_bytes;
      accesses.push_back({{section, guard << 32U | bytes << 16U | instruction.opcode}, i, bytes, opposites});
    }
  }
}

}  // namespace

// An aligned access lies in one sector, so the wide one touches the same as each of its parts.
double sectors_saved_by_merging(const AccessPattern& first, std::size_t accesses) {
  return first.request_share * first.count * static_cast<double>(accesses - 1);
}

bool is_stored_again(const Program& program, std::uint32_t index) {
  constexpr std::uint32_t kFurthest = 48;
  const auto stores = [&](std::uint32_t at) {
    return program.code[at].operation == Operation::Store && program.code[at].space == MemorySpace::Global &&
           !program.code[at].conditional();
  };
  if (!stores(index)) return false;
  const std::uint32_t end = std::min(index + kFurthest, program.cfg.blocks()[program.cfg.block_of(index)].end);
  return std::ranges::any_of(std::views::iota(index + 1, end), [&](std::uint32_t at) {
    return stores(at) && program.values.address(at) == program.values.address(index);
  });
}

std::vector<NarrowRun> find_narrow_runs(const RuleContext& context, Operation direction) {
  const Program& program = context.program;
  std::vector<NarrowRun> runs;
  Fingerprints fingerprints(program);
  std::vector<NarrowAccess> accesses;
  for (std::span<const std::uint32_t> rest = program.survey().memory_instructions; !rest.empty();) {
    const std::uint32_t block_end = program.cfg.blocks()[program.cfg.block_of(rest.front())].end;
    const std::span in_block(rest.begin(), std::ranges::find_if(rest, [&](std::uint32_t i) { return i >= block_end; }));
    rest = rest.subspan(in_block.size());
    if (in_block.size() == 1) continue;
    accesses.clear();
    gather_narrow(context, in_block, direction, accesses);
    // Addresses are slow to work out, and an access that is alone of its kind needs none.
    std::ranges::sort(accesses, {}, [](const NarrowAccess& a) { return std::pair(a.kind, a.index); });
    for (auto first = accesses.begin(); first != accesses.end();) {
      const auto end = std::ranges::upper_bound(first, accesses.end(), first->kind, {}, &NarrowAccess::kind);
      const std::span<NarrowAccess> alike(std::exchange(first, end), end);
      if (alike.size() == 1) continue;
      for (NarrowAccess& access : alike) {
        access.address = fingerprints.of(program.values.address(access.index));
        const std::span<const AccessPattern> patterns = context.analysis.patterns.at(access.index);
        if (!patterns.empty() && patterns.front().has_addresses() && !patterns.front().at_least)
          access.pattern = &patterns.front();
      }
      find_runs(alike, runs);
    }
  }
  // AMD's volatile accesses are known by the wait that follows each, where no aliasing calls for one.
  const auto is_waited_for = [&](std::uint32_t index) {
    return index + 1 < program.code.size() && program.code[index + 1].operation == Operation::Wait;
  };
  std::erase_if(
      runs, [&](const NarrowRun& run) { return !run.interleaved && std::ranges::all_of(run.accesses, is_waited_for); });
  return runs;
}

}  // namespace sassscope
