// The allocator of the program and of its LLVM helper, which make and free many small blocks for each kernel. glibc
// keeps only seven free blocks of a size for each thread, and takes further ones from between the results that last,
// where they have long left the processor's cache. So each thread keeps more of them here. Every block is still one of
// malloc's.
#include <array>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>

namespace {

// glibc's blocks have 8 bytes more than a multiple of the step.
constexpr std::size_t kStep = 16;
constexpr std::size_t kBytesOverStep = 8;
constexpr std::size_t kSizeClasses = 128;
constexpr std::size_t kKeptBytesOfClass = std::size_t{SASSSCOPE_KEPT_KIB_OF_SIZE} << 10;

constexpr std::size_t class_for(std::size_t size) { return (size / kStep) + (size % kStep > kBytesOverStep ? 1 : 0); }
constexpr std::size_t bytes_of(std::size_t size_class) { return (size_class * kStep) + kBytesOverStep; }

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first = nullptr;
  std::size_t room = 0;  // In bytes. There is none before a thread's first block, or once the thread is ending.
};

constinit thread_local std::array<FreeList, kSizeClasses> free_lists;

struct OpenLists {
  OpenLists() { free_lists.fill({.room = kKeptBytesOfClass}); }
  OpenLists(const OpenLists&) = delete;
  OpenLists& operator=(const OpenLists&) = delete;
  ~OpenLists() {
    for (FreeList& list : free_lists) {
      while (list.first != nullptr) std::free(std::exchange(list.first, list.first->next));
      list.room = 0;
    }
  }
};

[[gnu::noinline]] void* from_malloc(std::size_t size) {
  thread_local const OpenLists open;
  void* const memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void keep_or_free(void* memory, std::size_t size_class) {
  if (memory == nullptr || size_class >= kSizeClasses || free_lists[size_class].room < bytes_of(size_class))
    return std::free(memory);
  FreeList& list = free_lists[size_class];
  list.room -= bytes_of(size_class);
  list.first = new (memory) FreeBlock{list.first};
}

bool is_plain(std::align_val_t alignment) { return static_cast<std::size_t>(alignment) <= alignof(std::max_align_t); }

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  const std::size_t size_class = class_for(size);
  if (size_class >= kSizeClasses) return from_malloc(size);
  FreeList& list = free_lists[size_class];
  if (list.first == nullptr) return from_malloc(bytes_of(size_class));
  list.room += bytes_of(size_class);
  __builtin_prefetch(list.first->next);
  return std::exchange(list.first, list.first->next);
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  keep_or_free(memory, (malloc_usable_size(memory) - kBytesOverStep) / kStep);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t size) noexcept {
  keep_or_free(memory, class_for(size));
}

// LLVM's hash tables always name their alignment.
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  if (is_plain(alignment)) return operator new(size);
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(alignment), size) != 0) throw std::bad_alloc();
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory, std::align_val_t alignment) noexcept {
  is_plain(alignment) ? operator delete(memory) : std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, std::size_t size, std::align_val_t alignment) noexcept {
  is_plain(alignment) ? operator delete(memory, size) : std::free(memory);
}

#endif
