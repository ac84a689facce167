// A file or standard input, read once from start to end, and unpacked on the way if it is gzip.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): it is zlib's.

namespace sassscope::recording {

class InputStream {
 public:
  // "-" is standard input. `origin` defaults to the path. Throws `Error` if it cannot be opened.
  explicit InputStream(const std::string& path, std::string origin = {});

  [[nodiscard]] const std::string& origin() const { return origin_; }
  // The first bytes, for telling the format. `next` gives them again.
  [[nodiscard]] std::string_view head() const { return piece_; }

  // Empty at the end. The piece lasts until the next call. Damage throws `Error`, once what came before it is out.
  std::string_view next();

  // In place of `next`: all of it.
  Blob whole() &&;

 private:
  void fill();

  std::string path_;
  std::string origin_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string piece_;
  std::uint64_t given_bytes_ = 0;
  bool piece_taken_ = false;
  std::string damage_;
};

}  // namespace sassscope::recording
