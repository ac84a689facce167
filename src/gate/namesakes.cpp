#include "gate/namesakes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/io/files.hpp"
#include "base/text/shortening.hpp"
#include "diff/names.hpp"
#include "image/demangle.hpp"

namespace sassscope {
namespace {

// The compiler numbers its copies of a function: "_Z1fv$27".
std::string_view without_copy_number(std::string_view symbol) {
  const std::size_t mark = symbol.find_last_not_of("0123456789");
  return mark != std::string_view::npos && mark != 0 && symbol[mark] == '$' ? symbol.substr(0, mark) : symbol;
}

// The source file that the symbol names, or else the name of the file that holds the kernel.
std::string unit_name(const GatedKernel& kernel) {
  if (const std::string_view scope = file_scope(kernel.symbol); !scope.empty()) return std::string(scope);
  return std::string(file_name(innermost_origin(kernel.file)));
}

}  // namespace

std::string recorded_symbol(std::string_view symbol) { return stable_symbol(without_copy_number(symbol)); }

RecordedNames::Names RecordedNames::of(std::string_view symbol) {
  std::unique_lock lock(mutex_);
  if (const auto found = known_.find(symbol.data()); found != known_.end()) return found->second;
  lock.unlock();
  const std::string_view name = texts_.keep(recorded_symbol(symbol));
  const Names names{name, texts_.keep(demangle(name))};
  lock.lock();
  return known_[symbol.data()] = names;
}

void tell_namesakes_apart(std::span<GatedKernel> kernels, TextPool& texts) {
  while (!kernels.empty()) {
    const GatedKernel& first = kernels.front();
    const auto differs = [&first](const GatedKernel& each) {
      return each.record.demangled != first.record.demangled || each.record.arch != first.record.arch;
    };
    const std::span namesakes(kernels.begin(), std::ranges::find_if(kernels, differs));
    kernels = kernels.subspan(namesakes.size());
    const auto is_copy = [&first](const GatedKernel& each) {
      return each.origin == first.origin && without_copy_number(each.symbol) == without_copy_number(first.symbol);
    };
    if (std::ranges::all_of(namesakes, is_copy)) continue;
    // The order within an input counts, and that of the inputs does not.
    std::map<std::pair<std::string, std::size_t>, std::vector<GatedKernel*>> by_unit;
    for (GatedKernel& kernel : namesakes) by_unit[{unit_name(kernel), kernel.input}].push_back(&kernel);
    for (const auto& [key, members] : by_unit) {
      const std::string& unit = key.first;
      for (std::size_t i = 0; i < members.size(); ++i) {
        members[i]->record.unit =
            texts.keep(members.size() == 1 ? unit : fmt::format("{}, {} of {}", unit, i + 1, members.size()));
      }
    }
  }
}

}  // namespace sassscope
