#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdio>

#include "helper/confinement.hpp"

namespace sassscope::llvm_helper {

void confine_process() {
  // The protocol is bytes, in which the C runtime would change line ends.
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
  // Ctrl-C reaches us too, but Python may outlive it. We end when our input does.
  SetConsoleCtrlHandler(nullptr, TRUE);
  // A crash opens no dialogue and leaves no report.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY;
  limits.ProcessMemoryLimit = SIZE_T{8} << 30;
  HANDLE job = CreateJobObjectW(nullptr, nullptr);
  if (job != nullptr && SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0) {
    AssignProcessToJobObject(job, GetCurrentProcess());
  }
}

void end_after(unsigned seconds) {
  constexpr LONGLONG kTicksPerSecond = 10'000'000;
  static TP_TIMER* const timer = CreateThreadpoolTimer(
      [](PTP_CALLBACK_INSTANCE, void*, PTP_TIMER) { TerminateProcess(GetCurrentProcess(), ERROR_TIMEOUT); }, nullptr,
      nullptr);
  // A negative time counts from now.
  const ULARGE_INTEGER ticks{.QuadPart = static_cast<ULONGLONG>(-kTicksPerSecond * seconds)};
  FILETIME due{ticks.LowPart, ticks.HighPart};
  if (timer != nullptr) SetThreadpoolTimer(timer, seconds == 0 ? nullptr : &due, 0, 0);
}

}  // namespace sassscope::llvm_helper
