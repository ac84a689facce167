// Where an instruction goes when it issues, and what it does besides computing registers. Only a prediction asks.
#pragma once

#include <cstdint>

#include "model/effect.hpp"

namespace sassscope {

enum class Pipe : std::uint8_t {
  None,  // It takes an issue slot and nothing else.
  Fp32,
  Fp16,
  Fp16OnTensor,
  Fp64,
  Integer,
  Multiply,
  WideMultiply,
  Special,
  WideConversion,
  Uniform,
  Tensor,
  GroupTensor,
  Memory,
  Shuffle,
  Reduction,
  Constant,
  SpecialRegister,
  Unmodeled,
};

enum class Action : std::uint8_t {
  None,
  MarkLanes,     // The active lanes will be gathered at convergence barrier `number`.
  UnmarkLanes,   // They will not come there after all.
  GatherMarked,  // Waits for them.
  GatherAll,
  Access,           // One of `Semantics::requests`.
  ReadConstants,    // Each lane reads the constant at its `Address`.
  Barrier,          // `Place` says which, and `Count` how many threads if not all.
  BarrierArrival,   // The same, without waiting.
  GroupBarrier,     // Waits for the four warps of its warp group.
  CommitCopies,     // Its scoreboard stands for the asynchronous copies so far.
  AwaitScoreboard,  // Until at most `pending` operations hold up scoreboard `number`.
  AwaitProducts,    // The same, for groups of matrix products.
  Fence,            // Waits for the warp's stores to be seen by the whole GPU.
  // These work on the mbarrier at `Place`.
  StartPhases,        // Each phase will take `Count` arrivals.
  Arrive,             // Each lane adds `Count` arrivals, and announces `Bytes` to come.
  ArriveAfterCopies,  // Each lane adds `Count` arrivals once its asynchronous copies are done.
  AwaitPhase,         // Waits for the phase whose parity is `Count`.
  BulkLoad,           // Of `Bytes` at `Address`; or of a tile at `X`, `Y` and `Z` of the tensor map at `Address`.
  BulkStore,          // The same, with no mbarrier.
};

// What an action or a branch depends on. A dispatch's effect writes these as it does registers.
enum class Argument : std::uint8_t { Address, AddressHigh, Place, Count, Bytes, X, Y, Z, Condition };
inline constexpr unsigned kArgumentCount = 9;

inline Slot slot_of(Argument argument) { return kFirstVirtualRegister + static_cast<Slot>(argument); }

struct Dispatch {
  Pipe pipe = Pipe::None;
  Action action = Action::None;
  std::uint8_t number = 0;
  std::uint8_t pending = 0;
  bool ends_group = false;       // Of matrix products.
  bool multicast = false;        // Several blocks get the bytes of one copy.
  bool reports_success = false;  // A compare-and-swap whose result is 1 in the lanes that stored.
  bool bypasses_l1 = false;
  bool fetches_lines = false;             // L2 is to fetch all of each line that it lacks.
  bool updates_floats = false;            // Of an atomic.
  bool any_lane = false;                  // A branch that all lanes take if one would.
  float matrix_operations = 0;            // For the warp, scaled to those on 16-bit floats that take as long.
  std::uint32_t matrix_shared_bytes = 0;  // That the warp's part of the product reads from shared memory.
  // Besides the arguments, the results that `Semantics::describe` leaves out, but which a prediction can take as known.
  Effect effect;
};

}  // namespace sassscope
