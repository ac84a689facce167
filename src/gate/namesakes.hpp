// The names under which a baseline knows kernels, which must not depend on the build's folder.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "gate/gate.hpp"

namespace sassscope {

// For `KernelRecord::name`.
std::string recorded_symbol(std::string_view symbol);

// Static kernels of several source files may share a name. This gives those a `unit`. `kernels` are sorted by name, and
// then in the input's order.
void tell_namesakes_apart(std::span<GatedKernel> kernels, TextPool& texts);

// Each target has the same symbols. Threads can share it.
class RecordedNames {
 public:
  using Names = std::pair<std::string_view, std::string_view>;  // `KernelRecord::name` and `demangled`.

  explicit RecordedNames(TextPool& texts) : texts_(texts) {}

  // `symbol` must lie in the pool.
  Names of(std::string_view symbol);

 private:
  TextPool& texts_;
  std::mutex mutex_;
  std::unordered_map<const char*, Names> known_;
};

}  // namespace sassscope
