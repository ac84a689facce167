// LLVM's own entry point recurses as deep as a symbol nests, and prints a back reference in full each time, so 300
// bytes can ask for terabytes. Its parser is a template over an allocator and a derived class. Ours count as the tree
// is built, and give up before anything is printed. That also leaves no library of LLVM's to link.
#include "image/itanium_names.hpp"

#define LLVM_BUILD_STATIC
#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <memory_resource>

// The one function that the header only declares. A discriminator is "_" and a digit, "__", a number and "_", or digits
// that end the symbol.
const char* llvm::itanium_demangle::parse_discriminator(const char* first, const char* last) {
  const std::string_view text(first, static_cast<std::size_t>(last - first));
  const auto digits_end = [text](std::size_t start) { return text.find_first_not_of("0123456789", start); };
  if (text.starts_with("__")) {
    const std::size_t end = digits_end(2);
    return end != std::string_view::npos && text[end] == '_' ? first + end + 1 : first;
  }
  if (text.starts_with('_')) return text.size() > 1 && digits_end(1) != 1 ? first + 2 : first;
  return digits_end(0) == std::string_view::npos ? last : first;
}

namespace sassscope {
namespace {

namespace itanium = llvm::itanium_demangle;

constexpr unsigned kMostNameDepth = 768;
constexpr double kMostNameGrowth = 1000;
constexpr double kMostNameLetters = 16 << 20;

struct NameTooLarge {};

// What printing a node takes, at most.
struct PrintingCost {
  double letters = 0;
  unsigned depth = 0;
  unsigned pack = 0;      // The longest parameter pack within that nothing expands yet.
  double references = 0;  // Places that print a node which comes later in the symbol.

  void add(const PrintingCost& part) {
    letters += part.letters;
    depth = std::max(depth, part.depth);
    pack = std::max(pack, part.pack);
    references += part.references;
  }
};

// Each node lies right after its cost.
class CountingArena {
 public:
  void reset() {}

  template <typename T, typename... Arguments>
  T* makeNode(Arguments&&... arguments) {  // NOLINT(readability-identifier-naming): LLVM calls it so.
    constexpr double kPunctuation = 4;
    PrintingCost cost;
    (cost.add(cost_of<T>(arguments)), ...);
    if constexpr (std::is_same_v<T, itanium::ParameterPackExpansion> || std::is_same_v<T, itanium::FoldExpr> ||
                  std::is_same_v<T, itanium::SizeofParamPackExpr>) {
      cost.letters *= std::max(cost.pack, 1U);
      cost.references *= std::max(cost.pack, 1U);
      if (!std::is_same_v<T, itanium::FoldExpr>) cost.pack = 0;
    }
    if constexpr (std::is_same_v<T, itanium::ForwardTemplateReference>) {
      cost.references = 1;
      ++forward_references_;
    }
    cost.letters += kPunctuation;
    if (++cost.depth > kMostNameDepth) throw NameTooLarge();
    auto* head = new (memory_.allocate(sizeof(PrintingCost) + sizeof(T))) PrintingCost(cost);
    most_letters_ = std::max(most_letters_, cost.letters);
    return new (head + 1) T(std::forward<Arguments>(arguments)...);
  }

  void* allocateNodeArray(std::size_t count) {  // NOLINT(readability-identifier-naming): likewise.
    return memory_.allocate(std::max<std::size_t>(count, 1) * sizeof(void*));
  }

  // A forward reference may stand for any node, but none is printed within itself.
  [[nodiscard]] bool fits(const itanium::Node* root, double letters) const {
    const PrintingCost& cost = cost_before(root);
    const double repeats = std::pow(cost.references + 1, forward_references_);
    return most_letters_ * repeats <= letters && cost.depth * (forward_references_ + 1) <= kMostNameDepth;
  }

 private:
  static const PrintingCost& cost_before(const itanium::Node* node) {
    return reinterpret_cast<const PrintingCost*>(node)[-1];
  }

  template <typename Parent, typename Part>
  static PrintingCost cost_of(const Part& part) {
    if constexpr (std::is_convertible_v<Part, const itanium::Node*>) {
      const itanium::Node* node = part;
      return node == nullptr ? PrintingCost() : cost_before(node);
    } else if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      return cost_of_list(part, std::is_same_v<Parent, itanium::ParameterPack>);
    } else if constexpr (requires { part.size(); }) {
      return {.letters = static_cast<double>(part.size())};
    } else {
      return {};
    }
  }

  // Of a pack, one element is printed at a time.
  static PrintingCost cost_of_list(itanium::NodeArray list, bool pack) {
    PrintingCost total;
    double longest = 0;
    for (const itanium::Node* element : list) {
      total.add(cost_before(element));
      longest = std::max(longest, cost_before(element).letters);
    }
    if (pack) total.letters = longest;
    if (pack) total.pack = std::max(total.pack, static_cast<unsigned>(list.size()));
    return total;
  }

  alignas(std::max_align_t) std::array<std::byte, 8192> first_block_;
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
  unsigned forward_references_ = 0;
  double most_letters_ = 0;
};

// Every cycle of the grammar passes through one of these. Their parameters differ between LLVM's releases.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method): LLVM calls them so.
class BoundedParser : public itanium::AbstractManglingParser<BoundedParser, CountingArena> {
  using Base = itanium::AbstractManglingParser<BoundedParser, CountingArena>;

  template <typename Step>
  itanium::Node* deeper(const Step& step) {
    if (++depth_ > kMostNameDepth) throw NameTooLarge();
    itanium::Node* node = step();
    --depth_;
    return node;
  }

  unsigned depth_ = 0;

 public:
  using Base::Base;

  itanium::Node* parseType() {
    return deeper([this] { return Base::parseType(); });
  }
  itanium::Node* parseQualifiedType() {
    return deeper([this] { return Base::parseQualifiedType(); });
  }
  itanium::Node* parseExpr() {
    return deeper([this] { return Base::parseExpr(); });
  }
  itanium::Node* parseBracedExpr() {
    return deeper([this] { return Base::parseBracedExpr(); });
  }
  itanium::Node* parseTemplateArg() {
    return deeper([this] { return Base::parseTemplateArg(); });
  }
  itanium::Node* parseName(auto... arguments) {
    return deeper([&] { return Base::parseName(arguments...); });
  }
  itanium::Node* parseEncoding(auto... arguments) {
    return deeper([&] { return Base::parseEncoding(arguments...); });
  }
  itanium::Node* parseTemplateParamDecl(auto... arguments) {
    return deeper([&] { return Base::parseTemplateParamDecl(arguments...); });
  }
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

}  // namespace

std::optional<std::string> itanium_name(std::string_view symbol) {
  try {
    BoundedParser parser(symbol.data(), symbol.data() + symbol.size());
    const itanium::Node* root = parser.parse();
    const double letters = std::min(kMostNameGrowth * static_cast<double>(symbol.size()), kMostNameLetters);
    if (root == nullptr || !parser.ASTAllocator.fits(root, letters)) return std::nullopt;
    itanium::OutputBuffer text;
    root->print(text);
    const std::unique_ptr<char, decltype(&std::free)> owner(text.getBuffer(), std::free);
    return owner ? std::string(owner.get(), text.getCurrentPosition()) : std::string();
  } catch (const NameTooLarge&) {
    return std::nullopt;
  }
}

}  // namespace sassscope
