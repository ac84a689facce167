// A library has a hundred thousand kernels, but few policies and some thousands of outlines. Equal ones are kept once.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "gate/gate.hpp"

namespace sassscope {

// Threads can share it.
class SharedParts {
 public:
  // Replaces its policy and its outline with equal ones of other kernels.
  void share(GatedKernel& kernel) {
    const std::scoped_lock lock(mutex_);
    share_among(policies_, kernel.policy, std::equal_to());
    const Resources& use = kernel.outline->resources;
    share_among(outlines_[{kernel.outline->target, use.registers, use.shared_bytes, use.constant_bytes}],
                kernel.outline, [](const Kernel& a, const Kernel& b) {
                  return a.kind == b.kind && a.target == b.target && a.resources == b.resources && a.limits == b.limits;
                });
  }

 private:
  using Size = std::optional<std::uint32_t>;

  template <typename T, typename Equal>
  static void share_among(std::vector<std::shared_ptr<T>>& known, std::shared_ptr<T>& own, const Equal& equal) {
    constexpr std::size_t kMostCompared = 64;
    const auto found = std::ranges::find_if(known, [&](const auto& each) { return equal(*each, *own); });
    if (found != known.end()) {
      own = *found;
    } else if (known.size() < kMostCompared) {
      known.push_back(own);
    }
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Policy>> policies_;
  std::map<std::tuple<Target, Size, Size, Size>, std::vector<std::shared_ptr<const Kernel>>> outlines_;
};

}  // namespace sassscope
