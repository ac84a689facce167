// Runs a command, and writes its seconds, processor seconds and peak memory in KiB to a file.
// A process's peak starts at that of the one that started it, so that one has to be small.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

int main(int count, char** words) {
  if (count < 3) {
    fputs("usage: measure RESULT COMMAND...\n", stderr);
    return 125;
  }
  const double start = now();
  const pid_t child = fork();
  if (child == 0) {
    execvp(words[2], words + 2);
    perror(words[2]);
    _exit(127);
  }
  int status = 0;
  struct rusage usage;
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
    perror("measure");
    return 125;
  }
  const double seconds = now() - start;
  FILE* result = fopen(words[1], "w");
  if (result == NULL) {
    perror(words[1]);
    return 125;
  }
  fprintf(result, "%f %f %ld\n", seconds, seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), usage.ru_maxrss);
  fclose(result);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
