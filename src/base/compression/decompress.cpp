#include "base/compression/decompress.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/compression/stream_decoder.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/system/system.hpp"

namespace sassscope {
namespace {

struct Buffer {
  std::unique_ptr<std::uint8_t[]> data;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it first.
  std::size_t capacity = 0;
};

// Fresh memory costs a fault per page, which is more than decompressing into it costs. So buffers are reused.
class BufferPool {
 public:
  static BufferPool& shared() {
    static BufferPool pool;
    return pool;
  }

  Buffer take(std::size_t size) {
#ifndef SASSSCOPE_SANITIZE  // Only exact sizes let AddressSanitizer see a read past the end.
    if (size < kSmallest || size > kLargest) return allocate(size);
    const std::scoped_lock lock(mutex_);
    const auto fit = std::ranges::lower_bound(free_, size, {}, &Buffer::capacity);
    if (fit != free_.end()) {
      Buffer buffer = std::move(*fit);
      free_.erase(fit);
      return buffer;
    }
    // Dropping one that is too small keeps the pool no larger than the number of buffers in use at once.
    if (!free_.empty()) free_.pop_back();
    size += size / 2;
#endif
    return allocate(size);
  }

  void give_back([[maybe_unused]] Buffer buffer) {
#ifndef SASSSCOPE_SANITIZE
    if (buffer.capacity < kSmallest || buffer.capacity > kLargest) return;
    const std::scoped_lock lock(mutex_);
    if (free_.size() == free_.capacity()) return;
    free_.insert(std::ranges::lower_bound(free_, buffer.capacity, {}, &Buffer::capacity), std::move(buffer));
    // Where the work on an image takes long, few are open at once, and the rest of the pool would lie idle.
    std::size_t idle = 0;
    for (const Buffer& each : free_) idle += each.capacity;
    for (; free_.size() > kAlwaysKept && idle > kLargest / 2; free_.pop_back()) idle -= free_.back().capacity;
#endif
  }

 private:
  static constexpr std::size_t kSmallest = std::size_t{64} << 10;
  static constexpr std::size_t kLargest = std::size_t{64} << 20;
  static constexpr std::size_t kAlwaysKept = 3;
  static constexpr std::size_t kLargePage = std::size_t{2} << 20;

  BufferPool() { free_.reserve(processor_count() + 1); }

  static Buffer allocate(std::size_t size) {
    Buffer buffer{std::make_unique_for_overwrite<std::uint8_t[]>(size), size};  // NOLINT(modernize-avoid-c-arrays)
    if (size >= 2 * kLargePage) prefer_large_pages(buffer.data.get(), size);
    return buffer;
  }

  std::mutex mutex_;
  std::vector<Buffer> free_;  // By capacity.
};

class PooledStorage final : public Storage {
 public:
  PooledStorage(std::size_t size, std::string origin)
      : Storage(std::move(origin)), buffer_(BufferPool::shared().take(size)) {
    set_span({buffer_.data.get(), size});
  }
  ~PooledStorage() override { BufferPool::shared().give_back(std::move(buffer_)); }

  [[nodiscard]] std::uint8_t* writable() const { return buffer_.data.get(); }

 private:
  Buffer buffer_;
};

ZSTD_DCtx* zstd_context() {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return context.get();
}

std::size_t unpack_zstd(Bytes packed, std::uint8_t* out, std::size_t size) {
  const std::size_t written = ZSTD_decompressDCtx(zstd_context(), out, size, packed.data(), packed.size());
  if (ZSTD_isError(written) != 0) {
    throw Error(packed.origin(), fmt::format("corrupt zstd data: {}", ZSTD_getErrorName(written)));
  }
  return written;
}

std::size_t unpack_lz4(Bytes packed, std::uint8_t* out, std::size_t size) {
  const int written = LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()), reinterpret_cast<char*>(out),
                                          static_cast<int>(packed.size()), static_cast<int>(size));
  if (written < 0) throw Error(packed.origin(), "corrupt LZ4 data");
  return static_cast<std::size_t>(written);
}

std::size_t unpack_zlib(Bytes packed, std::uint8_t* out, std::size_t size) {
  auto written = static_cast<uLongf>(size);
  if (uncompress(out, &written, packed.data(), static_cast<uLong>(packed.size())) != Z_OK) {
    throw Error(packed.origin(), "corrupt zlib data");
  }
  return written;
}

}  // namespace

Blob decompress(Bytes packed, Compression compression, std::uint64_t size) {
  if (size > limits::kImageBytes || packed.size() > limits::kImageBytes) {
    throw Error(packed.origin(), fmt::format("it claims {} bytes, past the limit of 1 GiB for one image", size));
  }
  if (size > limits::unpacked_bytes(packed.size())) throw Error(packed.origin(), limits::kUnpacksTooFar);
  auto storage = std::make_shared<PooledStorage>(size, std::string(packed.origin()));
  auto* unpack = compression == Compression::Zstd ? unpack_zstd : unpack_lz4;
  if (compression == Compression::Zlib) unpack = unpack_zlib;
  const std::size_t written = unpack(packed, storage->writable(), size);
  if (written != size) {
    throw Error(packed.origin(), fmt::format("corrupt: it unpacks to {} bytes, not the {} it claims", written, size));
  }
  return storage;
}

std::optional<ZstdFrame> probe_zstd_frame(Bytes bytes) {
  const std::uint64_t size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) return std::nullopt;
  const std::size_t packed_size = zstd_frame_bytes(bytes);
  return packed_size == 0 ? std::nullopt : std::optional(ZstdFrame{packed_size, size});
}

std::string peek_zstd_frame(Bytes frame, std::size_t size) {
  std::string head(size, '\0');
  ZSTD_inBuffer in{frame.data(), frame.size(), 0};
  ZSTD_outBuffer out{head.data(), head.size(), 0};
  ZSTD_DCtx_reset(zstd_context(), ZSTD_reset_session_only);
  const bool damaged = ZSTD_isError(ZSTD_decompressStream(zstd_context(), &out, &in)) != 0;
  ZSTD_DCtx_reset(zstd_context(), ZSTD_reset_session_only);
  head.resize(damaged ? 0 : out.pos);
  return head;
}

void inflate_pieces(Bytes packed, const std::function<bool(std::string_view)>& take) {
  constexpr std::size_t kFirstPiece = 4096;  // Small, since most callers only want to see what a file is.
  constexpr std::size_t kPiece = std::size_t{1} << 20;
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  std::string piece(kFirstPiece, '\0');
  Cursor input(packed);
  Bytes chunk;
  while (true) {
    if (stream.avail_in == 0) {
      chunk.release();
      chunk = input.take(std::min(input.remaining(), kPiece));
      stream.next_in = chunk.data();
      stream.avail_in = static_cast<uInt>(chunk.size());
    }
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(piece.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw Error(packed.origin(), "truncated or corrupt deflate data");
    if (!take({piece.data(), piece.size() - stream.avail_out}) || status == Z_STREAM_END) return;
    piece.resize(std::min(4 * piece.size(), kPiece));
  }
}

std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes) {
  if (bytes.empty()) return crc;
  return static_cast<std::uint32_t>(crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace sassscope
