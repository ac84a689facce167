// `compare`: kernels, targets, flag sets or inputs as columns, and metrics as rows.
#pragma once

#include <optional>
#include <string>

#include "commands/kernels/comparison.hpp"
#include "inputs/launches/written_launch.hpp"

namespace sassscope {

struct CompareOptions {
  InputOptions input;  // Each of its `flags` is a set to compare.
  MetricOptions metrics{.mix = true, .hot_loop = true};
  std::string base;  // A column's number from 1, a part of its label, or "previous". The default is the first.
  bool all_opcodes = false;
  bool all = false;       // Fold no row.
  bool stepwise = false;  // Measure each column against the one before.
  std::optional<ExplorerOptions> page;
  std::string against;              // A Git revision, whose version of each input comes before that input.
  std::vector<std::string> sweeps;  // "TILE=16,32,64"
  WrittenLaunch written_launch;     // Each variant of a sweep adds it to `metrics.launch`.
};

// The input as a comparison compiles and reads it, for this launch.
InputOptions compared_input(const CompareOptions& options, const Launch& launch);

results::Comparison compare_kernels(const CompareOptions& options, Diagnostics& diagnostics);

}  // namespace sassscope
