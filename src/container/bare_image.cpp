#include "container/bare_image.hpp"

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "container/code_object_header.hpp"
#include "container/fatbin.hpp"
#include "container/offload_bundle.hpp"

namespace sassscope {
namespace {

// Removes the next word from `text`, after any white space and comments.
std::string_view take_ptx_word(std::string_view& text) {
  const auto skip = [&text](std::size_t count) { text.remove_prefix(std::min(count, text.size())); };
  while (true) {
    skip(text.find_first_not_of(" \t\r\n"));
    if (text.starts_with("//")) {
      skip(text.find('\n'));
    } else if (text.starts_with("/*")) {
      skip(text.find("*/", 2));
      skip(2);
    } else {
      break;
    }
  }
  const std::string_view word =
      text.substr(0, std::min<std::size_t>(text.substr(0, 32).find_first_of(" \t\r\n,/"), 32));
  skip(word.size());
  return word;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

// As Windows PowerShell's `>` writes it.
bool has_utf16_mark(Bytes text) { return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"); }

// The format and target of the image that starts with `head`.
std::optional<Image> identify_image(Bytes head) {
  if (probe_cubin(head) && Elf::is_64_bit_little_endian(head) && head.size() >= 64) {
    return Image{.format = ImageFormat::Cubin, .target = cubin_target(Elf::read_header(head))};
  }
  if (probe_code_object(head) && head.size() >= 64) {
    return Image{.format = ImageFormat::CodeObject, .target = code_object_target(Elf::read_header(head))};
  }
  if (const auto header = read_ptx_header(head.text())) {
    return Image{.format = ImageFormat::Ptx, .target = header->target, .version = header->version};
  }
  return std::nullopt;
}

std::uint64_t add_bare_image(Image image, Blob stored, Contents& contents) {
  const std::uint64_t size = stored->bytes().size();
  if (image.compression == Compression::None) image.size = size;
  image.stored = std::move(stored);
  contents.groups.push_back({.images = {std::move(image)}, .stored_bytes = size});
  return size;
}

}  // namespace

Target cubin_target(const ElfHeader& header) {
  const bool new_layout = header.os_abi == ElfHeader::kNewCudaAbi;
  const bool specific = (header.flags & (new_layout ? 0x8U : 0x800U)) != 0;
  return {(new_layout ? header.flags >> 8U : header.flags) & 0xFFU,
          specific ? Target::Variant::Specific : Target::Variant::Portable};
}

std::optional<PtxHeader> read_ptx_header(std::string_view text) {
  text = without_byte_order_mark(text);
  if (take_ptx_word(text) != ".version") return std::nullopt;
  const auto version = split(take_ptx_word(text), '.');
  if (version.size() != 2 || take_ptx_word(text) != ".target") return std::nullopt;
  const auto major = parse_unsigned(version[0]);
  const auto minor = parse_unsigned(version[1]);
  const auto target = Target::parse(take_ptx_word(text));
  if (!major || !minor || !target || target->vendor != Vendor::Nvidia || *major > 999 || *minor > 9)
    return std::nullopt;
  return PtxHeader{static_cast<unsigned>((*major * 10) + *minor), *target};
}

bool probe_cubin(Bytes head) {
  return Elf::probe(head) && head.size() >= 20 && head.u16(18) == ElfHeader::kMachineCuda;
}

bool probe_ptx(Bytes head) {
  constexpr std::size_t kUtf16Head = 1 << 16;
  std::string ascii;
  if (has_utf16_mark(head)) {
    std::ranges::remove_copy(head.text().substr(2, kUtf16Head), std::back_inserter(ascii), '\0');
  }
  std::string_view text = ascii.empty() ? without_byte_order_mark(head.text()) : ascii;
  return take_ptx_word(text) == ".version";
}

bool probe_zstd(Bytes head) { return head.starts_with(kZstdMagic); }

void read_cubin_file(const Blob& file, Contents& contents) {
  add_bare_image({.format = ImageFormat::Cubin, .target = cubin_target(Elf::read_header(file->bytes()))}, file,
                 contents);
}

void read_code_object_file(const Blob& file, Contents& contents) {
  add_bare_image({.format = ImageFormat::CodeObject, .target = code_object_target(Elf(file->bytes()))}, file, contents);
}

void read_ptx_file(const Blob& file, Contents& contents) {
  Blob text = file;
  if (std::string converted; has_utf16_mark(file->bytes())) {
    text = blob_from_string(std::string(as_utf8(file->bytes().text(), file->origin(), converted)), file->origin());
  }
  const auto image = identify_image(text->bytes());
  if (!image) throw Error(file->origin(), "truncated or corrupt: PTX must start with .version and .target");
  add_bare_image(*image, text, contents);
}

void read_zstd_file(const Blob& file, Contents& contents) {
  if (!probe_zstd_frame(file->bytes())) {
    // Streamed frames state no size. They are tar files and the like, so they are no trouble unless they hold an image.
    const Blob head = blob_from_string(peek_zstd_frame(file->bytes(), 4096), file->origin());
    if (identify_image(head->bytes())) throw Error(file->origin(), "the zstd frame is truncated, or states no size");
  }
  read_embedded_zstd(file, file->bytes(), file->origin(), contents);
}

std::uint64_t read_embedded_elf(const Blob& file, Bytes bytes, const std::string& origin, Contents& contents) {
  const auto image = identify_image(bytes);
  if (!image || (image->format == ImageFormat::Cubin && image->target.sm < 10)) return 0;
  try {
    const Elf elf(bytes);
    if (elf.symbol_count() == 0) return 0;
    return add_bare_image(*image, sub_blob(file, bytes.slice(0, elf.extent()), origin), contents);
  } catch (const Error&) {
    return 0;  // Linkers and assemblers carry lone headers as templates.
  }
}

std::uint64_t read_embedded_ptx(const Blob& file, Bytes bytes, const std::string& origin, Contents& contents) {
  constexpr std::size_t kHeaderRoom = 4096;
  const auto image = identify_image(bytes.slice(0, std::min(bytes.size(), kHeaderRoom)));
  if (!image) return 0;
  // C strings end with a NUL. Rust's and Go's run on into other text, so the last line that closes a function counts.
  const std::string_view text = bytes.text().substr(0, bytes.text().find('\0'));
  const std::size_t last_brace = text.rfind("\n}");
  if (last_brace == std::string_view::npos || !contains(text, ".entry")) return 0;
  const std::size_t next_module = text.find("\n.version", text.find(".target"));
  const std::size_t end = std::min(last_brace, text.rfind("\n}", next_module)) + 2;
  return add_bare_image(*image, sub_blob(file, bytes.slice(0, end), origin), contents);
}

std::uint64_t read_embedded_zstd(const Blob& file, Bytes bytes, const std::string& origin, Contents& contents) {
  const auto frame = probe_zstd_frame(bytes);
  if (!frame) return 0;
  const Blob packed = sub_blob(file, bytes.slice(0, frame->packed_size), origin);
  const Blob head = blob_from_string(peek_zstd_frame(packed->bytes(), 4096), origin);
  if (auto image = identify_image(head->bytes())) {
    image->compression = Compression::Zstd;
    image->size = frame->size;
    return add_bare_image(std::move(*image), packed, contents);
  }
  if (!probe_fatbin(head->bytes()) && !probe_offload_bundle(head->bytes())) return 0;
  const auto open = [packed, size = frame->size] { return decompress(packed->bytes(), Compression::Zstd, size); };
  contents.members.push_back({origin, frame->packed_size, true, open});
  return frame->packed_size;
}

}  // namespace sassscope
