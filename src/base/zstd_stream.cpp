#include "base/zstd_stream.hpp"

#include <zstd.h>

#include <algorithm>
#include "base/error.hpp"
#include "base/growing_buffer.hpp"
#include "base/limits.hpp"

namespace sassscope {

Blob decompress_zstd_stream(Bytes packed) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const std::uint64_t allowed = limits::unpacked_bytes(packed.size());
  GrowingBuffer contents(
      std::string(packed.origin()), std::min(allowed, limits::kImageBytes),
      allowed < limits::kImageBytes ? limits::kUnpacksTooFar : "it unpacks to more than the limit of 1 GiB");
  std::string piece(ZSTD_DStreamOutSize(), '\0');
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  while (true) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    const std::size_t wanted = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(wanted) != 0) {
      throw Error(packed.origin(), std::string("corrupt zstd data: ") + ZSTD_getErrorName(wanted));
    }
    contents.append({piece.data(), out.pos});
    if (in.pos < in.size) continue;
    if (wanted == 0) return std::move(contents).finish();
    if (out.pos < out.size) throw Error(packed.origin(), "truncated: it ends inside a zstd frame");
  }
}

}  // namespace sassscope
