// Runs tasks on several threads, each with readers and rules of its own.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

#include "analyzer/logs/log_formats.h"
#include "analyzer/verdict/judge.h"

namespace cutriage::analyzer {

struct Analyst {
  explicit Analyst(const RuleBook& book) : formats(book), judge(book) {}
  LogFormats formats;
  Judge judge;
};

class WorkQueue {
 public:
  using Task = std::function<void(Analyst&)>;
  using Progress = std::function<void(std::size_t done, std::size_t total)>;

  // A task may add more.
  void add(Task task);
  // For a task that holds its input in memory. It runs at once if many such tasks are waiting.
  void add_or_run(Task task, Analyst& analyst);

  // Runs all tasks, and rethrows the first exception. `progress` is called on this thread.
  void run(const RuleBook& book, unsigned threads, const Progress& progress);

 private:
  void work(const RuleBook& book);
  [[nodiscard]] bool has_ended() const { return failure_ || done_ == total_; }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable ended_;
  std::deque<Task> tasks_;
  std::deque<Task> loaded_tasks_;
  std::size_t most_loaded_ = 0;
  std::size_t total_ = 0;
  std::size_t done_ = 0;
  std::exception_ptr failure_;
};

}  // namespace cutriage::analyzer
