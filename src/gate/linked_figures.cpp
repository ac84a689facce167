#include "gate/linked_figures.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "gate/gated_occupancy.hpp"

namespace sassscope {
namespace {

struct LinkedNeeds {
  std::uint32_t registers = 0;
  std::optional<double> stack_bytes;  // Empty if nothing bounds it.
};

class CallGraph {
 public:
  explicit CallGraph(std::span<const GatedKernel> kernels) {
    for (const GatedKernel& each : kernels) {
      if (each.awaits_link) definitions_[{each.symbol, each.outline->target.processor()}].push_back(&each);
    }
  }

  // A depth-first search with a stack of its own, since an input decides how deep calls go.
  [[nodiscard]] LinkedNeeds needs_of(const GatedKernel& kernel) const {
    struct Visit {
      const GatedKernel* function = nullptr;
      std::vector<const GatedKernel*> callees_left;
      LinkedNeeds of_callees{0, 0};
    };
    std::map<const GatedKernel*, LinkedNeeds> needs = {{&kernel, {}}};  // With no stack while it is being visited.
    std::vector<Visit> path = {{&kernel, callees_of(kernel)}};
    while (!path.empty()) {
      Visit& visit = path.back();
      LinkedNeeds& most = visit.of_callees;
      if (visit.callees_left.empty()) {
        const Resources& own = visit.function->outline->resources;
        if (visit.function != &kernel && visit.function->record.dynamic_stack) most.stack_bytes.reset();
        if (most.stack_bytes) *most.stack_bytes += own.frame_bytes.value_or(0);
        needs[visit.function] = {std::max(most.registers, own.registers.value_or(0)), most.stack_bytes};
        path.pop_back();
        continue;
      }
      const auto [callee, unvisited] = needs.try_emplace(visit.callees_left.back());
      if (unvisited) {
        path.push_back({callee->first, callees_of(*callee->first)});
        continue;
      }
      const auto& [registers, stack_bytes] = callee->second;
      most = {std::max(most.registers, registers),
              most.stack_bytes && stack_bytes ? std::max(most.stack_bytes, stack_bytes) : std::nullopt};
      visit.callees_left.pop_back();
    }
    return needs[&kernel];
  }

 private:
  // A function of the caller's own image hides those of other images.
  [[nodiscard]] std::vector<const GatedKernel*> callees_of(const GatedKernel& caller) const {
    std::vector<const GatedKernel*> callees;
    for (const std::string& symbol : *caller.callees) {
      const auto found = definitions_.find({symbol, caller.outline->target.processor()});
      if (found == definitions_.end()) continue;
      if (const auto own = std::ranges::find(found->second, caller.origin, &GatedKernel::origin);
          own != found->second.end()) {
        callees.push_back(*own);
      } else {
        callees.insert(callees.end(), found->second.begin(), found->second.end());
      }
    }
    return callees;
  }

  std::map<std::pair<std::string_view, Target>, std::vector<const GatedKernel*>> definitions_;
};

}  // namespace

void add_callee_figures(std::span<GatedKernel> kernels) {
  constexpr double kLargestStack = std::numeric_limits<std::uint32_t>::max();
  const CallGraph graph(kernels);
  for (GatedKernel& kernel : kernels) {
    if (!kernel.awaits_link || kernel.outline->kind != KernelKind::Kernel || kernel.callees->empty()) continue;
    const LinkedNeeds needs = graph.needs_of(kernel);
    set_outline_registers(kernel, needs.registers);
    kernel.record.figures[Figure::Registers] = needs.registers;
    kernel.record.figures[Figure::Stack] = needs.stack_bytes <= kLargestStack ? needs.stack_bytes : std::nullopt;
    record_occupancy(kernel);
  }
}

}  // namespace sassscope
