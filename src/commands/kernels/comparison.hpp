// The figures of a comparison: kernels as columns, metrics as rows.
#pragma once

#include <cstddef>
#include <optional>
#include <sassscope/results/comparison.hpp>
#include <span>
#include <string>
#include <vector>

#include "commands/kernels/exploration.hpp"

namespace sassscope {

struct ComparedColumn {
  results::ComparedKernel result;  // Its `base` counts within its group.
  Vendor vendor = Vendor::Nvidia;
  std::optional<Mix> mix;
  std::uint64_t code = 0;                  // Of the digests by which `diff` knows its code, data and callees.
  std::string later_name;                  // Of an old side's kernel that has another name now.
  std::optional<ExploredKernel> explored;  // Its row in the HTML page.
};

// The columns of one table.
struct ColumnGroup {
  std::string title;
  std::vector<ComparedColumn> columns;
  std::string against;

  // With `stepwise`, only the first is measured against `base`, and each other against the one before.
  void measure_against(std::size_t base, bool stepwise);
};

bool is_of_one_vendor(std::span<const ComparedColumn> columns);

ComparedColumn measure_column(StudyBatch& batch, const KernelStudy& study, const MetricOptions& options);

// Rows are the metrics, the floating-point opcodes, the memory accesses, the compares and selects, and other opcodes:
// all of them, or those that differ. Beyond NVIDIA's code, classes of instructions stand in for the named opcodes.
results::Comparison compare_columns(const std::vector<ColumnGroup>& groups, const MetricOptions& options,
                                    bool all_opcodes);

}  // namespace sassscope
