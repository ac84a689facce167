// Asks the LLVM helper, a program of ours that links LLVM. LLVM exits, crashes or hangs on some inputs, and that way it
// takes only one kernel with it. Each thread gets a helper of its own when it first asks, and a new one after a
// failure.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "isa/llvm/protocol.hpp"

namespace sassscope::llvm_helper {

// $SASSSCOPE_LLVM_HELPER, or else sassscope-llvm beside this program. Empty if there is none.
std::optional<std::string> find_helper();

// How `find_helper` came by `path`: "bundled", "found on the PATH", or "named by SASSSCOPE_LLVM_HELPER".
std::string_view helper_provenance(const std::string& path);

// "22.1.8". Starts a helper, so it throws as `ask` does.
std::string llvm_version();

// The body of the reply, which is valid until this thread asks again. Throws `Error` if the helper is missing, refuses,
// exits, crashes or takes too long. The message is only the cause: the caller knows which kernel it was about.
Bytes ask(RequestKind kind, std::string_view argument, Bytes payload);

}  // namespace sassscope::llvm_helper
