#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "helper/confinement.hpp"

namespace sassscope::llvm_helper {

void confine_process() {
  constexpr rlim_t kMostMemory = rlim_t{8} << 30;
  // Ctrl-C reaches us too, but Python may outlive it. We end when our input does.
  static_cast<void>(std::signal(SIGINT, SIG_IGN));
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  rlimit memory{};
  if (getrlimit(RLIMIT_AS, &memory) != 0) return;
  memory.rlim_cur = std::min(memory.rlim_cur, kMostMemory);
  setrlimit(RLIMIT_AS, &memory);
}

void end_after(unsigned seconds) { alarm(seconds); }

}  // namespace sassscope::llvm_helper
