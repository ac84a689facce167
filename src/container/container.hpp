// Finds the GPU images in a file of any format that we know. Formats are recognised by content, never by name.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "model/image.hpp"

namespace sassscope {

// The forms of one piece of code, among which the driver picks one: a fatbin's entries, or a single bare image.
struct ImageGroup {
  std::vector<Image> images;
  std::uint64_t stored_bytes = 0;  // In the file, with headers and padding.
  std::uint64_t whole_bytes = 0;   // If its images are compressed as one, what that unpacks to.
  bool superseded = false;         // Relocatable code that the same file also holds in linked form.
  bool registered = false;  // The CUDA runtime loads it at start-up. The program itself decides about the others.
};

// A file within an archive.
struct Member {
  std::string origin;
  std::uint64_t stored_bytes = 0;  // In the archive.
  bool compressed = false;
  // Null if the member is in no format that we know. May throw `Error`.
  std::function<Blob()> open;
};

struct Contents {
  std::vector<ImageGroup> groups;
  std::vector<Member> members;
  std::vector<std::string> problems;  // Damage, as lines for the user. What could be read is still there.
};

// Whether a file that starts with these bytes (4 KiB is enough) is worth passing to `read_container`.
bool is_known_format(Bytes head);

// Looks at headers only, and throws nothing: see `Contents::problems`. Empty for an unknown format.
Contents read_container(const Blob& file);

}  // namespace sassscope
