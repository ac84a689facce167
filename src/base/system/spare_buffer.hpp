// A buffer that a thread keeps from one kernel for the next.
#pragma once

#include <cstddef>
#include <vector>

#include "base/system/system.hpp"

namespace sassscope {

// Frees it if it is too small, which spares copying it, or far too large. Otherwise each thread would in time hold one
// for the longest kernel of a library.
template <typename T>
void fit_spare_buffer(std::vector<T>& buffer, std::size_t needed) {
  constexpr std::size_t kItemsAlwaysKept = 12'000;
  constexpr std::size_t kBytesForLargePages = std::size_t{3} << 20;
  const bool is_oversized = buffer.capacity() > kItemsAlwaysKept && buffer.capacity() / 2 > needed;
  if (!is_oversized && buffer.capacity() >= needed) return;
  // Room that is never used takes no memory, and each step of growing would fault all pages in again.
  const bool grows_fully = buffer.capacity() != 0 && needed <= kItemsAlwaysKept;
  buffer = std::vector<T>();
  buffer.reserve(grows_fully ? kItemsAlwaysKept : needed + needed / 4);
  if (needed * sizeof(T) > kBytesForLargePages) prefer_large_pages(buffer.data(), needed * sizeof(T));
}

}  // namespace sassscope
