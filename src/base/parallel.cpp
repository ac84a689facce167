#include "base/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <ranges>
#include <system_error>
#include <thread>
#include <utility>

#include "base/system/system.hpp"
#include "base/work_watch.hpp"

namespace sassscope {
namespace {

constexpr std::size_t kLeadBytesPerThread = std::size_t{24} << 20;
// Every task counts for this much.
constexpr std::size_t kMinTaskBytes = std::size_t{128} << 10;
// Any task may need that many while it runs. What tasks need beyond it comes out of a budget. The few that need far
// more have a budget of their own, or the many others would never leave them room.
constexpr std::size_t kUsualWorkingBytes = std::size_t{8} << 20;
constexpr std::size_t kExtraBytesOfHugeTask = std::size_t{24} << 20;
constexpr std::size_t kExtraBytesPerThread = std::size_t{3} << 20;
constexpr std::size_t kHugeBytesPerThread = std::size_t{5} << 20;
constexpr std::size_t kFewestThreadsBudgeted = 16;
// Huge tasks come in runs, and hold up the commits while they take turns.
constexpr std::size_t kLeadsWhileTakingTurns = 4;

std::size_t extra_bytes(const Task& task) {
  return task.working_bytes - std::min(task.working_bytes, kUsualWorkingBytes);
}

bool is_huge(const Task& task) { return extra_bytes(task) >= kExtraBytesOfHugeTask; }

bool is_abandoned(const Task& task) { return task.abandoned && *task.abandoned; }

// The tasks that have not been committed yet, in order, and the threads that work on them.
class Schedule {
 public:
  Schedule(std::vector<Task> tasks, unsigned jobs) : jobs_(jobs) { next_ = insert(slots_.end(), tasks, 0); }

  void run() {
    work();
    // No thread starts another once the work is over, and work() returns only then.
    for (std::thread& thread : threads_) thread.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  enum class State : std::uint8_t { Waiting, PutOff, Running, Done };
  struct Slot {
    Task task;
    std::size_t depth = 0;  // A subtask lies one deeper than its task.
    State state = State::Waiting;
    bool passed = false;  // It lies before `next_`.
    Commit commit;
    std::exception_ptr failure;
  };
  using Position = std::list<Slot>::iterator;
  using Lock = std::unique_lock<std::mutex>;

  static std::size_t bytes_of(const Slot& slot) { return std::max(slot.task.result_bytes, kMinTaskBytes); }

  // Returns the first of them, or `before` if there is none.
  Position insert(Position before, std::vector<Task>& tasks, std::size_t depth) {
    for (Task& task : std::views::reverse(tasks))
      before = slots_.insert(before, Slot{.task = std::move(task), .depth = depth});
    waiting_ += tasks.size();
    return before;
  }

  void insert_after(Position slot, std::vector<Task>& tasks) {
    if (tasks.empty()) return;
    const auto first = insert(std::next(slot), tasks, slot->depth + 1);
    while (slot->passed && next_ != first) {
      if (std::exchange((--next_)->passed, false)) lead_ -= bytes_of(*next_);
    }
  }

  void work() {
    Lock lock(mutex_);
    while (!slots_.empty() && !failure_) {
      if (!committing_ && slots_.front().state == State::Done) {
        commit_front(lock);
      } else if (const auto slot = next_to_run(); slot != slots_.end()) {
        run_slot(slot, lock);
      } else {
        ++idle_;
        changed_.wait(lock);
        --idle_;
      }
    }
    changed_.notify_all();
  }

  [[nodiscard]] bool has_room_for(const Slot& slot) const {
    const bool huge = is_huge(slot.task);
    const std::size_t used = huge ? huge_extra_ : extra_;
    const std::size_t budget =
        (huge ? kHugeBytesPerThread : kExtraBytesPerThread) * std::max(jobs_, kFewestThreadsBudgeted);
    if (used != 0 && used + extra_bytes(slot.task) > budget) return false;
    // A huge image is not opened while the kernels of another still wait, since they keep that one open.
    const auto is_deeper = [&slot](Position other) {
      return other->passed && other->depth > slot.depth && is_huge(other->task);
    };
    return !huge || std::ranges::none_of(put_off_, is_deeper);
  }

  std::size_t& extra_of(const Slot& slot) { return is_huge(slot.task) ? huge_extra_ : extra_; }

  Position next_to_run() {
    for (; next_ != slots_.end(); ++next_) {
      if (next_->state == State::Waiting) {
        if (extra_bytes(next_->task) == 0 || has_room_for(*next_)) break;
        next_->state = State::PutOff;
        put_off_.push_back(next_);
      }
      next_->passed = true;
      lead_ += bytes_of(*next_);
    }
    const auto is_due = [this](Position slot) { return slot->passed && has_room_for(*slot); };
    if (const auto due = std::ranges::find_if(put_off_, is_due); due != put_off_.end()) return *due;
    const std::size_t leads = put_off_.empty() ? 1 : kLeadsWhileTakingTurns;
    return lead_ < leads * kLeadBytesPerThread * jobs_ ? next_ : slots_.end();
  }

  // A thread that is about to be busy wakes one more if there is work left, and that one does the same.
  void pass_on() {
    if (idle_ != 0 && next_to_run() != slots_.end()) changed_.notify_one();
  }

  // Threads start only when there is work for them, so a small input pays for none.
  void recruit() {
    if (waiting_ == 0 || idle_ != 0 || threads_.size() + 1 >= jobs_) return;
    try {
      threads_.emplace_back([this, watch = WorkWatch::current()] {
        const WorkWatch::Scope scope(watch);
        work();
        end_thread();
      });
    } catch (const std::system_error&) {
      jobs_ = threads_.size() + 1;
    }
  }

  void run_slot(Position slot, Lock& lock) {
    if (std::exchange(slot->state, State::Running) == State::PutOff) std::erase(put_off_, slot);
    extra_of(*slot) += extra_bytes(slot->task);
    --waiting_;
    recruit();
    pass_on();
    lock.unlock();
    std::vector<Task> subtasks;
    try {
      check_work();
      const auto run = std::exchange(slot->task.run, nullptr);
      if (!is_abandoned(slot->task)) slot->commit = run(subtasks);
      for (Task& subtask : subtasks) {
        if (!subtask.abandoned) subtask.abandoned = slot->task.abandoned;
      }
    } catch (...) {
      slot->failure = std::current_exception();
      subtasks.clear();
    }
    lock.lock();
    extra_of(*slot) -= extra_bytes(slot->task);
    insert_after(slot, subtasks);
    slot->state = State::Done;
  }

  void commit_front(Lock& lock) {
    Slot& slot = slots_.front();
    if (slot.commit) {
      committing_ = true;
      pass_on();
      lock.unlock();
      try {
        check_work();
        const Commit commit = std::exchange(slot.commit, nullptr);
        if (!is_abandoned(slot.task)) commit();
      } catch (...) {
        slot.failure = std::current_exception();
      }
      lock.lock();
      committing_ = false;
    }
    failure_ = slot.failure;
    if (slot.passed) lead_ -= bytes_of(slot);
    if (next_ == slots_.begin()) ++next_;
    slots_.pop_front();
  }

  std::size_t jobs_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Slot> slots_;
  Position next_;                  // No slot before it is waiting.
  std::size_t lead_ = 0;           // What those before it hold.
  std::vector<Position> put_off_;  // Those that need more room than the running tasks leave.
  std::size_t extra_ = 0;
  std::size_t huge_extra_ = 0;
  std::vector<std::thread> threads_;
  std::size_t waiting_ = 0;
  std::size_t idle_ = 0;
  bool committing_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_order(std::vector<Task> tasks, unsigned jobs) {
  Schedule(std::move(tasks), jobs == 0 ? processor_count() : jobs).run();
}

void parallel_for(std::size_t count, unsigned jobs, const std::function<void(std::size_t)>& body) {
  const std::size_t step = std::max<std::size_t>(1, count / 256);
  std::vector<Task> tasks;
  for (std::size_t begin = 0; begin < count; begin += step) {
    tasks.push_back({[&body, begin, end = std::min(count, begin + step)](std::vector<Task>&) {
      for (std::size_t index = begin; index < end; ++index) body(index);
      return Commit();
    }});
  }
  run_in_order(std::move(tasks), jobs);
}

}  // namespace sassscope
