// Calls without the GIL, and how they end when Python does.
//
// A daemon thread can be inside the library while the interpreter exits. Python would then unwind it through our
// destructors, which aborts, and the C++ runtime would destroy the tables that it reads. So at exit such calls are
// stopped and waited for, and their threads never return.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace sassscope::python {

class WithoutGil {
 public:
  WithoutGil() {
    ++running_calls;
    if (must_stop()) leave_for_good();
  }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    if (must_stop()) leave_for_good();
    PyEval_RestoreThread(thread_);
    --running_calls;
  }

  // Whether another thread is ending the interpreter.
  static bool must_stop() {
    const std::thread::id ending = ending_thread;
    return ending != std::thread::id() && ending != std::this_thread::get_id();
  }

  // For `atexit`. A call that waits for a compiler or a pipe is given up on.
  static void stop_all() {
    ending_thread = std::this_thread::get_id();
    const nanobind::gil_scoped_release released;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    while (running_calls != 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

 private:
  [[noreturn]] static void leave_for_good() {
    --running_calls;
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }

  // NOLINTBEGIN(readability-identifier-naming): they belong to no object.
  static inline std::atomic<int> running_calls = 0;
  static inline std::atomic<std::thread::id> ending_thread;
  // NOLINTEND(readability-identifier-naming)

  PyThreadState* thread_ = PyEval_SaveThread();
};

}  // namespace sassscope::python
