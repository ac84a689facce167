// Keeps each distinct text once. A library repeats its long names for every target.
#pragma once

#include <array>
#include <memory_resource>
#include <mutex>
#include <string_view>
#include <unordered_set>

namespace sassscope {

// Threads can share one.
class TextPool {
 public:
  // The view is valid while the pool lives.
  std::string_view keep(std::string_view text) {
    const Kept wanted{text, std::hash<std::string_view>()(text)};
    Shard& shard = shards_[wanted.hash % shards_.size()];
    const std::scoped_lock lock(shard.mutex);
    const auto found = shard.index.find(wanted);
    if (found != shard.index.end()) return found->text;
    char* const copy = static_cast<char*>(shard.memory.allocate(text.size() + 1, 1));  // An empty one has a place too.
    return shard.index.insert({{copy, text.copy(copy, text.size())}, wanted.hash}).first->text;
  }

 private:
  struct Kept {
    std::string_view text;
    std::size_t hash = 0;

    bool operator==(const Kept& other) const { return hash == other.hash && text == other.text; }
  };
  struct HashOfKept {
    std::size_t operator()(const Kept& kept) const { return kept.hash; }
  };
  struct Shard {
    std::mutex mutex;
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::unordered_set<Kept, HashOfKept> index{&memory};
  };

  std::array<Shard, 64> shards_;
};

}  // namespace sassscope
