#include "study/details/data_flow.hpp"

#include <map>
#include <set>
#include <utility>

#include "study/details/instruction_groups.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kMostFlowInstructions = 250;

using FlowEdges = std::set<std::pair<std::uint32_t, std::uint32_t>>;

// Within `loop`, or if that is kNoIndex, the whole function.
FlowEdges find_flow_edges(const Program& program, std::uint32_t loop) {
  const auto is_within = [&](std::uint32_t index) {
    return loop == kNoIndex || program.forest.contains(loop, program.cfg.block_of(index));
  };
  FlowEdges edges;
  for (std::uint32_t reader = 0; reader < program.code.size(); ++reader) {
    if (!is_within(reader)) continue;
    for_each_read(program.code[reader], [&](Slot slot) {
      for (const std::uint32_t writer : program.definitions.reaching_writes(reader, slot)) {
        if (is_within(writer)) edges.emplace(writer, reader);
      }
    });
  }
  return edges;
}

struct DrawnChain {
  std::vector<std::uint32_t> path;
  std::uint32_t depth = 0;
};

std::vector<std::uint32_t> deepest_drawn_chain(const Program& program, const FlowEdges& edges, std::uint32_t depth) {
  const auto weight = [&program](std::uint32_t index) { return lengthens_fma_chain(program.code[index]) ? 1U : 0U; };
  std::map<std::uint32_t, DrawnChain> ending_at;
  DrawnChain deepest;
  // Edges come by their start, so every chain that ends there is known by then.
  for (const auto& [from, to] : edges) {
    DrawnChain chain = ending_at.contains(from) ? ending_at[from] : DrawnChain{{from}, weight(from)};
    if (from >= to || chain.depth == 0) continue;
    chain.path.push_back(to);
    chain.depth += weight(to);
    if (chain.depth > deepest.depth) deepest = chain;
    if (DrawnChain& known = ending_at[to]; chain.depth > known.depth) known = std::move(chain);
  }
  return deepest.depth == depth ? deepest.path : std::vector<std::uint32_t>();
}

}  // namespace

std::optional<DataFlow> find_data_flow(const KernelStudy& study) {
  const Program& program = study.program();
  const bool whole = program.code.size() <= kMostFlowInstructions;
  const std::uint32_t loop = whole ? kNoIndex : study.hot_loop();
  if (!whole && (loop == kNoIndex || study.loops()[loop].instructions > kMostFlowInstructions)) return std::nullopt;
  const FlowEdges edges = find_flow_edges(program, loop);
  DataFlow flow{.edges = {edges.begin(), edges.end()}, .depth = study.fma_chain_depth(loop)};
  if (flow.depth) flow.chain = deepest_drawn_chain(program, edges, *flow.depth);
  const auto computes = [&program](std::uint32_t index) {
    return instruction_group(program.code[index].operation) <= InstructionGroup::Matrix;
  };
  std::map<std::uint32_t, bool> near_arithmetic;
  for (const auto& [from, to] : edges) {
    for (const std::uint32_t end : {from, to}) near_arithmetic[end] |= computes(from) || computes(to);
  }
  for (const std::uint32_t index : flow.chain) near_arithmetic[index] = true;

  if (!whole) flow.loop = loop;
  for (const auto& [index, is_near] : near_arithmetic) {
    flow.nodes.push_back({index, study.code().short_name(index), is_near});
  }
  return flow;
}

}  // namespace sassscope
