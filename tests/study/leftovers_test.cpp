// A thread keeps its buffers from one kernel for the next, and which kernel came before depends on -j.
#include <gtest/gtest.h>

#include "study/kernel_study.hpp"
#include "support/fixtures.hpp"

namespace sassscope {
namespace {

// As a kernel might whose every value is loaded data that differs between lanes.
void leave_unknown_lanes(const Program& program) {
  const LaneValues::Constants constants;
  LaneValues lanes(program, constants);
  for (ValueId id = 0; id < program.values.size(); ++id) {
    const auto flags = static_cast<std::uint8_t>(LaneFacts::kData | LaneFacts::kVarying);
    set_uniform(lanes.merge(id), 1,
                {.opaque = kAllLanes, .assumed = kAllLanes, .source = 0, .factor = 0, .flags = flags});
  }
}

TEST(Leftovers, PatternsDoNotDependOnTheLanesOfAnEarlierKernel) {
  const auto cubin = test::compile_cubin("tests/analysis/kernels/late_inner_loop.cu", {"-arch=sm_90"});
  const ModuleStudy module(*cubin);
  const KernelStudy::Options options{.launch = {.block_size = 32}};
  const KernelStudy first(cubin->kernels()[0], module, options);
  ASSERT_EQ(first.patterns().accesses.size(), 2U);

  leave_unknown_lanes(first.program());
  const KernelStudy second(cubin->kernels()[0], module, options);
  for (const KernelStudy* study : {&first, &second}) {
    for (const AccessPattern& access : study->patterns().accesses) {
      // In each row, some of every eight neighboring floats are used.
      EXPECT_EQ(access.status, AccessPattern::Status::Resolved);
      EXPECT_EQ(access.count, 4);
    }
  }
}

}  // namespace
}  // namespace sassscope
