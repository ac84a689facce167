// What a function's instructions are, each counted once wherever it lies.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/flow/loops.hpp"
#include "model/instruction.hpp"
#include "model/memory_space.hpp"
#include "model/semantics.hpp"

namespace sassscope {

struct Mix {
  struct Opcode {
    std::string_view name;  // The base mnemonic, which is valid for ever.
    std::uint32_t count = 0;
    bool classified = true;  // Every one of them that can run is also among the accesses, the branches or the barriers.
  };
  struct Access {
    bool store = false;
    MemorySpace space = MemorySpace::None;
    std::uint8_t bytes = 0;  // Per thread; 0 where the instruction does not say.
    std::uint32_t count = 0;
  };

  std::uint32_t instructions = 0;
  std::uint32_t unknown = 0;
  std::vector<Opcode> opcodes;   // By name.
  std::vector<Access> accesses;  // Loads before stores, then by space and width.
  std::uint32_t branches = 0;    // Direct and indirect; not calls, returns or exits.
  std::uint32_t barriers = 0;
  std::uint32_t dual_issued = 0;  // Instructions that hold two operations. `opcodes` counts both.
  // By `Operation`. A packed or vector operation counts once for each of its elements.
  std::array<std::uint32_t, static_cast<std::size_t>(Operation::Other) + 1> operations{};
  std::optional<std::uint32_t> fma_chain_depth;  // Empty if an instruction is unknown.

  [[nodiscard]] std::uint32_t count_of(std::string_view opcode) const;
  [[nodiscard]] std::uint32_t count_of(Operation operation) const {
    return operations[static_cast<std::size_t>(operation)];
  }
  // Without constant loads, which fetch parameters on some targets and not on others.
  [[nodiscard]] std::uint32_t loads() const;
  [[nodiscard]] std::uint32_t stores() const;
};

// `code` is without its padding.
Mix count_mix(std::span<const Instruction> code, const Cfg& cfg, const LoopForest& forest, const Semantics& semantics,
              const std::function<std::string_view(std::uint16_t opcode)>& mnemonic);

}  // namespace sassscope
