// With helper/main.cpp and helper/confinement_win32.cpp, a helper that has no LLVM. FAULT says how it fails.
#include <windows.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "helper/requests.hpp"

namespace sassscope::llvm_helper {

void answer_amdgpu_code(std::string_view, std::string_view payload, std::string&) {
  const std::string_view fault = std::getenv("FAULT");
  if (fault == "crash") RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, nullptr);
  if (fault == "hang") Sleep(INFINITE);
  if (fault == "exit") {
    std::fprintf(stderr, "%s\nLLVM ERROR: out of luck\n", std::string(300000, 'x').c_str());  // More than a pipe holds.
    std::exit(1);
  }
  unsigned sum = 0;
  for (const unsigned char byte : payload) sum += byte;
  throw std::runtime_error(std::to_string(payload.size()) + " bytes\nthat sum to " + std::to_string(sum));
}

void answer_air_code(std::string_view, std::string_view, bool, std::string&) {}
void answer_air_module(std::string_view, std::string&) {}
std::string_view linked_llvm_version() { return "0.0.7"; }

}  // namespace sassscope::llvm_helper
