// All that decides what a kernel does, boiled down to a few numbers: its code, and the data and callees that it
// reaches.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/system/hash.hpp"
#include "diff/code/comparable_code.hpp"
#include "model/decoding_error.hpp"

namespace sassscope {

// A variable or a function, where digests carry names.
struct NamedDigest {
  std::string name;
  bool is_function = false;
  Digest contents = 0;
};

// A variable of an AMD code object, or its unnamed data.
struct PlacedData {
  std::string name;
  Digest contents = 0;
  std::uint64_t place = 0;
  std::uint32_t section = 0;
};

// Counts of instructions by their shape, for telling how alike two kernels are.
using CodeSketch = std::array<std::uint16_t, 64>;

inline void count_shape(CodeSketch& sketch, Digest shape) {
  std::uint16_t& count = sketch[shape % sketch.size()];
  if (count != UINT16_MAX) ++count;
}

struct KernelDigests {
  Digest bytes = 0;  // The code as it is stored.
  Digest code = 0;   // The same, with symbols in the place of addresses.
  Digest padding = 0;
  Digest literals = 0;     // Its own constant banks.
  Digest reached = 0;      // The variables and functions that it refers to, directly or through others.
  Digest imported = 0;     // Those of them that other objects of the build define.
  Digest parameters = 0;   // Their offsets and sizes.
  Digest attributes = 0;   // What it tells the driver.
  Digest annotations = 0;  // The attributes that point at instructions or registers, and so follow the code.

  std::optional<std::uint64_t> computed_reads_from;  // As in `ComparableCode`, callees included.
  std::shared_ptr<const BankLayout> variable_bank;

  std::vector<Digest> imports;  // Of the names of the symbols that it reaches and another object must define.

  bool opaque = false;
  std::optional<std::uint32_t> instructions;  // Empty for a target without tables.
  CodeSketch sketch{};

  // Equal for two builds of a kernel that differ at most in their addresses.
  [[nodiscard]] Digest whole() const {
    Digest all = code;
    for (const Digest part : {padding, literals, reached, imported, parameters, attributes, annotations})
      all = hash_pair(all, part);
    return all;
  }

  // What `reached` was made of. A cubin's are found again when they are needed, so it leaves this empty.
  std::vector<NamedDigest> dependencies;
  // On AMD, the data that an address with an unknown index may be meant for, by name.
  std::shared_ptr<const std::vector<PlacedData>> neighbors;
  std::optional<PlacedData> stray_address;  // Such an address, if it is at the start of no variable.
};

// A variable or function that a kernel reaches.
struct Dependency {
  std::uint32_t symbol = 0;
  Digest identity = 0;
  Digest definition = 0;
};

// A variable or function that other objects can refer to.
struct ExportedSymbol {
  Digest name = 0;
  Digest value = 0;  // With all that it points to in its own object.
  std::vector<Digest> imports;
};

// The digests of one image's functions. Its module must outlive it. Members throw `Error` if that is damaged.
class ImageDigests {
 public:
  ImageDigests() = default;
  ImageDigests(const ImageDigests&) = delete;
  ImageDigests& operator=(const ImageDigests&) = delete;
  virtual ~ImageDigests() = default;

  // `compared` are the functions that get a verdict.
  static std::unique_ptr<ImageDigests> open(const Module& module, std::vector<const Kernel*> compared);

  virtual KernelDigests of(const Kernel& function) = 0;
  // Whether a change of this device function shows in the verdict of one of the kernels. Ask for theirs first.
  virtual bool reached_by_kernel(const Kernel& function) = 0;
  virtual std::vector<ExportedSymbol> exported_symbols() { return {}; }

  std::vector<DecodingError>
      failures;  // Why the LLVM helper gave no instructions, for each function that it failed on.
};

// `start`, and all that it refers to directly or through others, in the order in which it is met.
template <typename Part, typename Referenced>
std::vector<Part> reached_in_order(std::vector<Part> start, const Referenced& referenced_by) {
  std::unordered_set<Part> seen(start.begin(), start.end());
  for (std::size_t next = 0; next < start.size(); ++next) {
    for (const Part part : referenced_by(start[next])) {
      if (seen.insert(part).second) start.push_back(part);
    }
  }
  return start;
}

// Works each symbol out once. Threads can share it.
class CubinDigests final : public ImageDigests {
 public:
  explicit CubinDigests(const Cubin& subject);

  [[nodiscard]] const Cubin& cubin() const { return symbols_.cubin(); }
  [[nodiscard]] const Symbols& symbols() const { return symbols_; }

  KernelDigests of(const Kernel& function) override;
  bool reached_by_kernel(const Kernel& function) override;
  std::vector<ExportedSymbol> exported_symbols() override;

  // By identity.
  [[nodiscard]] std::vector<Dependency> dependencies(const Kernel& function) const;

 private:
  // One symbol, without what it refers to.
  struct Definition {
    std::mutex mutex;
    bool made = false;
    Digest digest = 0;
    SymbolList referenced;
    std::unique_ptr<KernelDigests> function;
  };

  [[nodiscard]] SymbolList symbols_reached(SymbolList start) const;
  [[nodiscard]] std::vector<Dependency> reached_from(std::uint32_t start) const;
  [[nodiscard]] std::vector<Digest> imports_among(const std::vector<Dependency>& reached) const;
  const Definition& definition(std::uint32_t symbol) const;
  void define_function(const Kernel& function, Definition& definition) const;

  Symbols symbols_;
  Digest module_attributes_ = 0;
  mutable std::vector<Definition> definitions_;  // By symbol.
  std::mutex reach_mutex_;
  std::vector<bool> reached_;  // By symbol.
};

}  // namespace sassscope
