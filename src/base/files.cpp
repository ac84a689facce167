#include "base/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <random>
#include <set>

#include <cerrno>
#include "base/error.hpp"
#include "base/growing_buffer.hpp"
#include "base/limits.hpp"
#include "base/output.hpp"
#include "base/system.hpp"
#include "base/temporaries.hpp"

namespace sassscope {
namespace {

namespace fs = std::filesystem;

fs::path native_path(std::string_view path) { return {std::u8string(path.begin(), path.end())}; }

std::string utf8_path(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

struct FolderScan {
  std::vector<std::string> files;
  std::vector<std::string> links;
};

void scan_folder(const std::string& folder, FolderScan& scan, std::vector<std::string>& problems) {
  std::error_code error;
  for (fs::directory_iterator entry(native_path(folder), error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string path = join_path(folder, utf8_path(entry->path().filename()));
    std::error_code dangling;
    const bool link = entry->is_symlink(dangling);
    if (entry->is_regular_file(dangling)) {
      (link ? scan.links : scan.files).push_back(path);
    } else if (dangling == std::errc::too_many_symbolic_link_levels) {
      problems.emplace_back(Error(path, describe_errno(ELOOP)).what());
    } else if (!link && !is_junction(path) && entry->is_directory(dangling)) {
      scan_folder(path, scan, problems);
    }
  }
  if (error) problems.emplace_back(Error(folder, error.message()).what());
}

}  // namespace

Blob read_to_end(std::FILE* stream, std::string origin) {
  GrowingBuffer contents(origin, limits::kImageBytes, "a pipe or device gave more than the limit of 1 GiB");
  std::string piece(std::size_t{1} << 16, '\0');
  while (std::feof(stream) == 0) {
    std::clearerr(stream);
    const std::size_t count = std::fread(piece.data(), 1, piece.size(), stream);
    if (std::ferror(stream) != 0 && errno != EINTR) throw Error(origin, describe_errno(errno));
    contents.append({piece.data(), count});
  }
  return std::move(contents).finish();
}

std::string read_file(const std::string& path) { return std::string(map_file(path)->bytes().text()); }

void write_file(const std::string& path, std::string_view contents) {
  Output output = Output::to_file(path);
  output.write(contents);
  output.finish();
}

void replace_file(const std::string& path, std::string_view contents) {
  std::error_code absent;
  if (fs::is_symlink(native_path(path), absent) || fs::is_other(native_path(path), absent)) {
    if (!fs::remove(native_path(path), absent)) throw Error(path, "cannot write: " + absent.message());
  }
  write_file(path, contents);
}

bool is_file(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(native_path(path), absent);
}

bool is_folder(const std::string& path) {
  std::error_code absent;
  return fs::is_directory(native_path(path), absent);
}

std::optional<FileStamp> file_stamp(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(native_path(path), error);
  if (error) return std::nullopt;
  const auto modified = fs::last_write_time(native_path(path), error).time_since_epoch();
  return FileStamp{size, std::chrono::duration_cast<std::chrono::nanoseconds>(modified).count()};
}

void create_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(native_path(path), error);
  if (error) throw Error(path, "cannot create the folder: " + error.message());
}

std::vector<std::string> files_under(const std::string& folder, std::vector<std::string>& problems) {
  FolderScan scan;
  const std::size_t earlier_problems = problems.size();
  scan_folder(folder, scan, problems);
  std::sort(problems.begin() + static_cast<std::ptrdiff_t>(earlier_problems), problems.end());
  if (!scan.links.empty()) {
    std::set<std::string> seen;
    for (const std::string& file : scan.files) seen.insert(absolute_path(file));
    std::ranges::sort(scan.links);
    for (const std::string& link : scan.links) {
      if (seen.insert(absolute_path(link)).second) scan.files.push_back(link);
    }
  }
  std::ranges::sort(scan.files);
  return std::move(scan.files);
}

std::string join_path(std::string_view folder, std::string_view name) {
  // Windows takes either separator. With the slash, a folder's results read the same on every system.
  const bool slash = kOnWindows && !folder.empty() && folder.find('\\') == std::string_view::npos &&
                     !folder.ends_with('/') && !folder.ends_with(':');
  return utf8_path(native_path(std::string(folder) + (slash ? "/" : "")) / native_path(name));
}

std::string_view file_name(std::string_view path) {
  constexpr std::string_view kSeparators = fs::path::preferred_separator == '/' ? "/" : "/\\";
  path = path.substr(0, path.find_last_not_of(kSeparators) + 1);
  return path.substr(path.find_last_of(kSeparators) + 1);
}

std::string parent_folder(const std::string& path) { return utf8_path(native_path(path).parent_path()); }

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(native_path(path), error), error);
  return error ? path : utf8_path(resolved);
}

std::string temporary_name_for(const std::string& path) {
  std::random_device random;
  return join_path(parent_folder(path), fmt::format(".sassscope-{:08x}{:08x}.tmp", random(), random()));
}

void rename_file(const std::string& from, const std::string& to) {
  std::error_code error;
  fs::rename(native_path(from), native_path(to), error);
  if (error) throw Error(to, "cannot write: " + error.message());
}

void remove_quietly(const std::string& path) noexcept {
  try {
    fs::remove_all(native_path(path));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a leftover temporary file harms nothing.
  }
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path system_folder = fs::temp_directory_path(error);
  if (error) throw Error("no folder for temporary files (see TMPDIR): " + error.message());
  path_ = temporary_name_for(utf8_path(system_folder / "x"));
  make_temporary(path_, [this] { create_folders(path_); });
  fs::permissions(native_path(path_), fs::perms::owner_all, error);
}

TemporaryFolder::~TemporaryFolder() { remove_temporary(path_); }

std::string installation_folder() {
  // The library may lie deeper than the program does, as in lib/x86_64-linux-gnu/.
  const std::string folder = parent_folder(parent_folder(own_binary_path()));
  return file_name(folder) == "lib" && !is_folder(join_path(folder, "bin")) ? parent_folder(folder) : folder;
}

std::string describe_errno(int code) {
  if (code == ELOOP) return "a loop of symbolic links, or a chain of them past the system's limit (40 on Linux)";
  return std::generic_category().message(code);
}

}  // namespace sassscope
