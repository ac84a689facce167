#include "base/bytes.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace sassscope {
namespace {

class PartStorage final : public Storage {
 public:
  PartStorage(Blob parent, Bytes part, std::string origin) : Storage(std::move(origin)), parent_(std::move(parent)) {
    set_span(part.span());
  }
  void release(std::span<const std::uint8_t> part) const override { parent_->release(part); }
  [[nodiscard]] bool changed() const override { return parent_->changed(); }

 private:
  Blob parent_;
};

class StringStorage final : public Storage {
 public:
  StringStorage(std::shared_ptr<const std::string> contents, std::string origin)
      : Storage(std::move(origin)), contents_(std::move(contents)) {
    set_span({reinterpret_cast<const std::uint8_t*>(contents_->data()), contents_->size()});
  }

 private:
  std::shared_ptr<const std::string> contents_;
};

}  // namespace

std::string_view Bytes::c_string(std::uint64_t offset) const {
  const std::string_view rest = from(offset, "a name").text();
  const std::size_t length = rest.substr(0, limits::kNameBytes + 1).find('\0');
  if (length != std::string_view::npos) return rest.substr(0, length);
  if (rest.size() <= limits::kNameBytes) fail_short("a name", offset);
  fail(fmt::format("a name is longer than the limit of {} bytes", limits::kNameBytes), offset);
}

std::uint64_t Bytes::offset() const {
  return storage_ == nullptr ? 0 : static_cast<std::uint64_t>(data_ - storage_->bytes().data());
}

std::string_view Bytes::origin() const { return storage_ == nullptr ? std::string_view("input") : storage_->origin(); }

void Bytes::fail(std::string_view cause, std::uint64_t offset) const {
  throw Error(origin(), cause, this->offset() + offset);
}

void Bytes::fail_short(const char* what, std::uint64_t offset) const {
  fail(fmt::format("truncated or corrupt: {} reaches past the end", what), offset);
}

void Bytes::fail_count(const char* what, std::uint64_t offset, std::uint64_t count, std::uint64_t most) const {
  fail(fmt::format("truncated or corrupt: {} claims {} entries, past the limit of {} that its bytes have room for",
                   what, count, most),
       offset);
}

void Bytes::release() const {
  if (storage_ != nullptr && size_ != 0) storage_->release(span());
}

std::uint64_t Cursor::uleb128() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint8_t byte = u8();
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if ((byte & 0x80U) == 0) return value;
  }
  fail("corrupt: a LEB128 number has more than 64 bits");
}

std::int64_t Cursor::sleb128() {
  const std::size_t start = position_;
  std::uint64_t value = uleb128();
  const std::size_t bits = 7 * (position_ - start);
  if (bits < 64 && (value >> (bits - 1)) != 0) value |= ~std::uint64_t{0} << bits;
  return static_cast<std::int64_t>(value);
}

std::string_view Cursor::c_string() {
  const std::string_view text = bytes_.c_string(position_);
  position_ += text.size() + 1;
  return text;
}

Blob sub_blob(Blob parent, Bytes part, std::string origin) {
  return std::make_shared<PartStorage>(std::move(parent), part, std::move(origin));
}

Blob blob_from_string(std::string contents, std::string origin) {
  return shared_blob(std::make_shared<const std::string>(std::move(contents)), std::move(origin));
}

Blob shared_blob(std::shared_ptr<const std::string> contents, std::string origin) {
  return std::make_shared<StringStorage>(std::move(contents), std::move(origin));
}

std::string nested_origin(std::string_view outer, std::string_view inner) {
  return fmt::format("{} > {}", outer, inner);
}

}  // namespace sassscope
