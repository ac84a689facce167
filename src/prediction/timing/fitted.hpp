// The figures of mechanisms that `calibrate` does not time apart. They hold for every GPU. They were fitted together,
// to microbenchmarks and to the families of tests/gpu/timing that are not set aside. Times are in cycles, and a cost is
// a factor on the machine file's figure.
#pragma once

namespace sassscope::prediction {

// Launches and blocks.
constexpr double kColdStart = 1290;     // Until a launch has fetched its first instructions and its parameters.
constexpr double kWarpStart = 2.5;      // For each warp of the first wave.
constexpr double kRefillCost = 0.763;   // Of starting a block while others run.
constexpr double kWarpRefill = 2.6;     // For each warp of a later block, beyond the four that `calibrate` starts.
constexpr double kStartPatience = 300;  // See `Queue::serve`.
constexpr double kStoreDrain = 300;     // How long before its last store arrives a block may end.

// A scheduler.
constexpr unsigned kQueuedAccesses = 5;   // That it holds for the memory system.
constexpr double kReadWindow = 2.95;      // In which an instruction must read its registers.
constexpr double kResultCycles = 0.509;   // That each loaded register takes of both banks.
constexpr double kOperandRead = 8;        // Until a queued instruction's registers are free.
constexpr double kProductBacklog = 1000;  // Of a warp group's products, that it accepts ahead.
constexpr double kProductBanks = 0.565;   // The share of such a product's time in which its sums hold both banks.
constexpr double kProductPasses = 0.854;  // Through shared memory, for each wavefront of its operands.
constexpr double kWideIssue = 1;          // What a wide multiplication adds before any other instruction can issue.
constexpr double kDeferredCycles = 17.6;  // For which a warp goes on past a barrier.
constexpr double kGatherCycles = 6;       // What it takes a warp to go on from a convergence barrier.
constexpr double kGroupSync = 4;
constexpr unsigned kConstantLines = 7;  // That it keeps for uniform loads, and the time to fetch one.
constexpr double kConstantFetch = 75;

// The constant cache, for each distinct address.
constexpr double kConstantInterval = 2;
constexpr double kConstantReplay = 6.5;  // What it adds to the latency.

// L1 and shared memory.
constexpr double kGlobalInterval = 1.15;    // Of a global access, against a shared one.
constexpr double kCopyPasses = 3.3;         // Through the banks, that a copy by way of L1 adds.
constexpr double kBypassConflicts = 0.385;  // The share of its excess wavefronts that a copy past L1 takes there.
constexpr double kFillPasses = 0.939;       // Through the banks, for each of those wavefronts.
constexpr double kSplitPasses = 0.243;      // That a request for several lines adds.
constexpr double kPendingPasses = 0.571;    // That a hit adds whose line is still on its way.
constexpr double kTagCollisions = 2.18;     // The lookups that uneven lines add, over the root of their number.
constexpr double kBankSlack = 65;     // How much of their work matrix products and copies past L1 let others overtake.
constexpr double kFlushPasses = 1.5;  // That a load adds for each line that was just written in part.
constexpr double kDirtyCycles = 600;
constexpr double kSwapInterval = 105;  // Between two successes of compare-and-swap loops on one word.
constexpr double kBankBacklog = 534;   // How far each queue may fall behind before L1 takes no more requests.
constexpr double kStoreBacklog = 250;
constexpr double kWriteBacklog = 1500;
constexpr double kJoinLines = 14.6;  // That wait in L1 for later stores to join them, and how that varies.
constexpr double kJoinSpread = 0.5;
constexpr double kJoinCycles = 8;      // For which a line waits at least.
constexpr double kNarrowPlaces = 3;    // That a line counts for there if it has parts of words.
constexpr double kRivalShare = 0.271;  // The chance that another scheduler's request comes between two of a warp's.
constexpr double kBurstShare = 1.06;   // Of those lines, that a burst of stores may have and still arrive in one piece.
constexpr double kBurstPause = 16;     // That ends a burst.
constexpr double kPartialStoreCost = 1.26;  // What a line with a partial sector adds on the link to L2, in sectors.
constexpr double kFillCost = 1.56;
constexpr double kL1Share = 0.658;  // Of its size that a cache keeps on average, and by how much that varies.
constexpr double kL1Spread = 0.527;
constexpr double kL2Share = 0.65;
constexpr double kL2Spread = 0.851;

// L2.
constexpr double kL2Patience = 1530;
constexpr double kSecondCopy = 0.513;    // What a line that both halves read takes in the second.
constexpr double kFewestMisses = 0.135;  // The calibrated miss rates that stand for none and all.
constexpr double kMostMisses = 0.886;
constexpr double kNeighborsShare = 0.6;      // Of L2, in which neighboring blocks find what they share.
constexpr double kFarLatency = 200;          // What a hit in the far half adds.
constexpr double kFarShare = 0.246;          // The lines without a near copy once L2 has no room for those,
constexpr double kPrefetchedShare = 0.99;    // and of the sectors that came with a neighbor.
constexpr double kPacketCost = 1.01;         // Of a packet on the way to L2, against a read of one sector.
constexpr double kClusterImbalance = 0.017;  // What the largest cluster of SMs adds in a launch of one wave.
constexpr double kStableShare = 0.92;  // Of a footprint, where each launch gives a block the same SM, and where not.
constexpr double kMovingShare = 1.07;
constexpr double kBothWays = 0.896;  // The share of a read's or a write's time in which it keeps the other kind out.
constexpr double kReadCost = 1.06;
constexpr double kManyReaders = 2.24;
constexpr double kSharedLineCost = 0.668;  // Of a line that so many SMs read at about the same time.
constexpr double kUnusedSectorCost = 0.2;
constexpr double kFetchedSectorCost = 0.436;
constexpr double kWriteCost = 1.13;
constexpr double kLineWriteCost = 1.45;  // Against a read of one sector, and what a partial sector adds.
constexpr double kPartialWriteCost = 1.14;
constexpr double kStoreSliceCost = 1.62;     // Of a store at its slice, against an atomic.
constexpr double kStoreLatency = 1.09;       // Against a load's.
constexpr double kReturnCost = 1.6;          // Of an atomic whose old value is used.
constexpr double kRepeatCost = 0.564;        // What an update adds whose sector the request has already updated.
constexpr double kLoneUpdateCost = 0.297;    // What an atomic adds whose sectors are each in a line of their own.
constexpr double kUpdatingShare = 1.37;      // The waves of blocks whose updates are under way together.
constexpr double kSliceSectors = 16;         // In a run that lies in one slice.
constexpr double kSliceCollisions = 0.0115;  // The chance that two runs of sectors lie in one slice.

// DRAM.
constexpr double kDramPatience = 5800;
constexpr double kDramCost = 1.02;
constexpr double kLoadHorizon = 7000;  // Over which its load is averaged.
constexpr double kMostLoad = 0.88;     // Beyond it, the queue itself makes the latency.
constexpr double kReadQueue = 0.836;   // Its waiting time, against that of the slowest of several reads.
constexpr double kDramSpread = 0.114;  // Standard deviations, as shares of the idle latency and of the waiting time.
constexpr double kQueueSpread = 0.553;
constexpr double kMixedQueue = 0.558;  // What as many writes as reads add to those, and to the latency at any load.
constexpr double kMixedSpread = 0.21;
constexpr double kMixedLatency = 205;
constexpr double kFollowerShare = 0.03;   // The chance that a block waits for a line that another of its wave fetches,
constexpr double kLockstepShare = 0.762;  // and what that gains if all blocks start together.
constexpr double kRefreshCycles = 520;    // For which a bank is closed, and how often.
constexpr double kRefreshPeriod = 7700;
constexpr double kOpenCycles = 199;        // Within which reads of one page count as one.
constexpr double kOpenLatency = 25.6;      // What the first of those adds under load.
constexpr double kHalfLineCost = 0.102;    // What half a line adds whose other half is not read within that time.
constexpr double kLateHalfCost = 0.385;    // What it adds if the same SM reads that half later.
constexpr double kLoneReadCost = 0.00637;  // What a line adds whose neighbor the same block does not touch.
constexpr double kLoneWriteCost = 0.117;
constexpr double kNeighborsCost = 0.8;     // Of scattered writes, where no line between them is left out.
constexpr double kPartialCost = 0.82;      // Of fetching a sector that is written in part, against writing it.
constexpr double kFillSectors = 12.2;      // What fetching a lone one takes, in sectors.
constexpr double kMostLeftPartial = 0.15;  // Of the lines that neighboring blocks complete.
constexpr double kDirtyShare = 0.6;        // Of L2, that is filled before a written line goes to DRAM at the latest.

}  // namespace sassscope::prediction
