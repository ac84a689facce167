// The weights of a kernel's loops for a launch whose warps were followed. A loop that none of them enters is not hot.
#pragma once

#include <vector>

#include "analysis/cost/access_patterns.hpp"
#include "analysis/cost/loop_summary.hpp"

namespace sassscope {

struct Prediction;

std::vector<LoopWeight> weigh_entered_loops(const Program& program, Frequency frequency,
                                            const AccessPatterns& patterns);

// The same by how often each block runs in a prediction.
std::vector<LoopWeight> weigh_predicted_loops(const Program& program, Frequency frequency,
                                              const Prediction& prediction);

}  // namespace sassscope
