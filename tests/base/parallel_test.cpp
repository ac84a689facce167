#include "base/parallel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

#include "base/error.hpp"

namespace sassscope {
namespace {

// Commits the numbers from `begin` up to `end`, through a tree of subtasks.
Task count_task(int begin, int end, std::vector<int>& seen, int failing = -1) {
  return {[=, &seen](std::vector<Task>& subtasks) -> Commit {
    if (begin == failing) throw Error("failed");
    const int middle = (begin + 1 + end) / 2;
    if (begin + 1 < middle) subtasks.push_back(count_task(begin + 1, middle, seen, failing));
    if (middle < end) subtasks.push_back(count_task(middle, end, seen, failing));
    return [begin, &seen] { seen.push_back(begin); };
  }};
}

std::vector<int> numbers_below(int end) {
  std::vector<int> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(RunInOrder, CommitsInInputOrderForAnyNumberOfThreads) {
  for (const unsigned jobs : {1U, 2U, 7U}) {
    std::vector<int> seen;
    run_in_order({count_task(0, 3000, seen), count_task(3000, 5000, seen)}, jobs);
    EXPECT_EQ(seen, numbers_below(5000));
  }
}

TEST(RunInOrder, RethrowsAfterExactlyTheEarlierCommits) {
  for (const unsigned jobs : {1U, 4U}) {
    std::vector<int> seen;
    EXPECT_THROW(run_in_order({count_task(0, 2000, seen, 1234)}, jobs), Error);
    EXPECT_EQ(seen, numbers_below(1234));
  }
}

TEST(RunInOrder, DoesNotRunFarAheadOfLargeResults) {
  std::atomic<int> uncommitted = 0;
  int most = 0;
  const Task task{[&](std::vector<Task>&) -> Commit {
                    ++uncommitted;
                    return [&] { most = std::max(most, uncommitted--); };
                  },
                  std::size_t{16} << 20};
  run_in_order(std::vector<Task>(500, task), 4);
  EXPECT_LE(most, 6);
}

TEST(RunInOrder, RunsTasksThatNeedMuchMemoryOneAtATimeAndCommitsThemInOrder) {
  std::atomic<int> running = 0;
  std::atomic<bool> overlapped = false;
  std::vector<int> seen;
  std::vector<Task> tasks;
  for (int first = 0; first < 3000; first += 10) {
    Task task = count_task(first, first + 10, seen);
    if (first % 30 != 0) {
      task.working_bytes = std::size_t{1} << 30;
      task.run = [&, run = task.run](std::vector<Task>& subtasks) {
        if (++running > 1) overlapped = true;
        std::this_thread::yield();
        --running;
        return run(subtasks);
      };
    }
    tasks.push_back(std::move(task));
  }
  run_in_order(std::move(tasks), 7);
  EXPECT_FALSE(overlapped);
  EXPECT_EQ(seen, numbers_below(3000));
}

// As an image does with its kernels, each task leaves its memory to subtasks that must take turns.
TEST(RunInOrder, ALargeTaskWaitsForTheLargeSubtasksOfAnother) {
  constexpr std::size_t kLarge = std::size_t{1} << 30;
  std::atomic<int> open = 0;
  std::atomic<bool> too_many = false;
  std::vector<int> seen;
  std::vector<Task> tasks;
  for (int first = 0; first < 3000; first += 100) {
    const auto run = [&, first](std::vector<Task>& subtasks) {
      if (++open > 1) too_many = true;
      const std::shared_ptr<void> held(nullptr, [&open](void*) { --open; });
      for (int part = first; part < first + 100; part += 10) {
        Task& subtask = subtasks.emplace_back(count_task(part, part + 10, seen));
        subtask.working_bytes = kLarge;
        subtask.run = [held, inner = subtask.run](std::vector<Task>& more) { return inner(more); };
      }
      return Commit();
    };
    tasks.push_back({.run = run, .working_bytes = kLarge});
  }
  run_in_order(std::move(tasks), 7);
  EXPECT_FALSE(too_many);
  EXPECT_EQ(seen, numbers_below(3000));
}

TEST(ParallelFor, VisitsEachIndexOnce) {
  std::vector<int> visits(1001);
  parallel_for(visits.size(), 3, [&](std::size_t index) { ++visits[index]; });
  EXPECT_EQ(visits, std::vector<int>(1001, 1));
}

}  // namespace
}  // namespace sassscope
