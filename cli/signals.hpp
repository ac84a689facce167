// How the program starts, and how it ends when something outside it goes wrong.
#pragma once

#include <string>
#include <vector>

namespace sassscope::cli {

// The arguments after the program's name, in UTF-8.
std::vector<std::string> program_arguments(int argc, char** argv);

// A closed pipe becomes `OutputClosed`, a file past its size limit an `Error`, and an interrupt removes temporary
// files.
void prepare_signals();

// Ends quietly, as other Unix programs do under `| head`. The status is not 0: a gate may not have finished.
[[noreturn]] void end_as_if_by_closed_pipe();

}  // namespace sassscope::cli
