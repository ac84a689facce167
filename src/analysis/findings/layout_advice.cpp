#include "analysis/findings/layout_advice.hpp"

#include <fmt/core.h>

#include <vector>

#include "base/text.hpp"

namespace sassscope {
namespace {

std::string padding_example(const Padding& padding, bool shows_rows, const Request& request) {
  const bool by_words = request.bytes == sizeof(float) && request.kind != RequestKind::Matrix;
  const std::uint32_t unit = by_words ? sizeof(float) : 1;  // Both sizes are multiples of a bank's word.
  const std::uint32_t row = padding.row_bytes / unit;
  const std::uint32_t extra = padding.bytes / unit;
  if (shows_rows)
    return fmt::format("If this array has rows of {} {}, make them {}.", row, by_words ? "floats" : "bytes",
                       row + extra);
  return fmt::format("That moves {} i of the whole array to i + i / {}{}.", by_words ? "word" : "byte", row,
                     extra == 1 ? "" : fmt::format(" * {}", extra));
}

}  // namespace

std::string_view triton_advice(std::string_view id) {
  if (id == "bank-conflict") {
    return "In Triton, the compiler lays out shared memory, often for a reduction or a change of layout. Try other "
           "block shapes or num_warps.";
  }
  if (id == "serialized-wgmma") return "In Triton, try other num_stages, num_warps or block sizes.";
  if (id != "uncoalesced-access" && !id.starts_with("narrow-")) return {};
  return "In Triton, let the last dimension of the block go along memory. If it does, a mask or an unknown alignment "
         "may prevent wide accesses: try tl.multiple_of, or a mask that is constant over each vector.";
}

std::string layout_advice(const LayoutFixes& fixes, const Request& request) {
  std::vector<std::string> sentences;
  const bool swizzle_first = fixes.swizzle && (!fixes.padding || fixes.padding_splits_copies);
  if (const auto& padding = fixes.padding) {
    sentences.push_back(
        fmt::format("{} {} bytes of padding after every {}, which gives {}. {}{}", swizzle_first ? "Or add" : "Add",
                    padding->bytes, with_commas(padding->row_bytes), counted(padding->wavefronts, "wavefront"),
                    padding_example(*padding, fixes.shows_rows, request),
                    fixes.padding_splits_copies
                        ? " But that padding makes the asynchronous copies into this array fetch some sectors twice."
                        : ""));
  }
  if (const auto& swizzle = fixes.swizzle) {
    sentences.insert(
        swizzle_first ? sentences.begin() : sentences.end(),
        fmt::format("{}wizzle {} of {} bytes: keep the {}-byte piece i at i ^ (row{} % {}), which gives {}.",
                    swizzle_first ? "S" : "Or s", fixes.shows_rows ? "the rows" : "it, taken as rows",
                    with_commas(swizzle->row_bytes), swizzle->piece_bytes,
                    swizzle->divisor == 1 ? "" : fmt::format(" / {}", swizzle->divisor), swizzle->modulus,
                    counted(swizzle->wavefronts, "wavefront")));
  }
  if (const auto& padding = fixes.narrow_padding) {
    sentences.push_back(
        fmt::format("Padding by {} bytes gives {}, but makes the compiler split the array's wider accesses.",
                    padding->bytes, counted(padding->wavefronts, "wavefront")));
  }
  return join(sentences, " ");
}

}  // namespace sassscope
