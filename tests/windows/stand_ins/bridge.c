// Lets a program under Wine run one of Linux: NAME.exe runs what the variable BRIDGE_NAME names, and carries its
// streams. Wine can start such a program but not wait for it, so this calls Linux itself.
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum {
  READ = 0,
  WRITE = 1,
  CLOSE = 3,
  DUP2 = 33,
  FORK = 57,
  EXECVE = 59,
  EXIT = 60,
  WAIT4 = 61,
  PRCTL = 157,
  PIPE2 = 293
};

static long long linux_call(long long number, long long first, long long second, long long third) {
  register long long fourth __asm__("r10") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third), "r"(fourth)
                   : "rcx", "r11", "memory");
  return number;
}

static int pipes[3][2];

// In UTF-8, and without the drive that stands for Linux's root.
static char* for_linux(const wchar_t* text) {
  const int size = 3 * (int)wcslen(text) + 1;
  char* result = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, text, -1, result, size, NULL, NULL);
  for (char* drive; (drive = strstr(result, "Z:/")) != NULL;) memmove(drive, drive + 2, strlen(drive + 2) + 1);
  return result;
}

static DWORD WINAPI carry_input(void* unused) {
  static char piece[65536];
  for (DWORD count; ReadFile(GetStdHandle(STD_INPUT_HANDLE), piece, sizeof piece, &count, NULL) && count != 0;) {
    linux_call(WRITE, pipes[0][1], (long long)piece, count);
  }
  return linux_call(CLOSE, pipes[0][1], 0, 0);
}

static DWORD WINAPI carry_output(void* ends) {
  char piece[65536];
  HANDLE to = GetStdHandle(ends == pipes[1] ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  DWORD written;
  for (long long count; (count = linux_call(READ, *(int*)ends, (long long)piece, sizeof piece)) > 0;) {
    WriteFile(to, piece, count, &written, NULL);
  }
  return 0;
}

int wmain(int count, wchar_t** words, wchar_t** variables) {
  wchar_t name[_MAX_FNAME + 8] = L"BRIDGE_";
  _wsplitpath(words[0], NULL, NULL, name + wcslen(name), NULL);
  char** arguments = calloc(count + 1, sizeof(char*));
  for (int index = 0; index < count; ++index) arguments[index] = for_linux(index == 0 ? _wgetenv(name) : words[index]);
  // BRIDGE_PATH and BRIDGE_TMPDIR are Linux's own, which Wine has replaced.
  static char* environment[4096];
  for (int kept = 0; *variables != NULL; ++variables) {
    if (wcsncmp(*variables, L"PATH=", 5) == 0) continue;
    environment[kept++] = for_linux(*variables + (wcsncmp(*variables, L"BRIDGE_", 7) == 0 ? 7 : 0));
  }

  const int close_on_exec = 02000000, signal_on_parents_death = 1, kill = 9;
  for (int stream = 0; stream < 3; ++stream) linux_call(PIPE2, (long long)pipes[stream], close_on_exec, 0);
  const long long child = linux_call(FORK, 0, 0, 0);
  if (child == 0) {
    linux_call(PRCTL, signal_on_parents_death, kill, 0);
    for (int stream = 0; stream < 3; ++stream) linux_call(DUP2, pipes[stream][stream != 0], stream, 0);
    linux_call(EXECVE, (long long)arguments[0], (long long)arguments, (long long)environment);
    linux_call(EXIT, 127, 0, 0);
  }
  for (int stream = 0; stream < 3; ++stream) linux_call(CLOSE, pipes[stream][stream != 0], 0, 0);
  CreateThread(NULL, 0, carry_input, NULL, 0, NULL);
  HANDLE carriers[] = {CreateThread(NULL, 0, carry_output, pipes[1], 0, NULL),
                       CreateThread(NULL, 0, carry_output, pipes[2], 0, NULL)};
  WaitForMultipleObjects(2, carriers, TRUE, INFINITE);
  int status = 0;
  linux_call(WAIT4, child, (long long)&status, 0);
  return (status & 0x7F) != 0 ? STATUS_ACCESS_VIOLATION : status >> 8;
}
