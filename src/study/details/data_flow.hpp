// The graph of which instruction feeds which, for a small kernel or else a small hot loop.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "study/kernel_study.hpp"

namespace sassscope {

struct DataFlow {
  struct Node {
    std::uint32_t index = 0;  // Of its instruction.
    std::string label;
    bool near_arithmetic = false;
  };

  std::optional<std::uint32_t> loop;  // Empty for the whole kernel.
  std::vector<Node> nodes;
  std::vector<std::tuple<std::uint32_t, std::uint32_t>> edges;  // From writer to reader.
  // Its FMA chain depth, which also follows spills and calls. If an instruction is unknown, so are this and the chain.
  std::optional<std::uint32_t> depth;
  std::vector<std::uint32_t> chain;  // A path along `edges` of that depth. Empty if only spills or calls make one.
};

// Empty if both are too large to draw.
std::optional<DataFlow> find_data_flow(const KernelStudy& study);

}  // namespace sassscope
