#include "analyzer/triage/work_queue.h"

#include <chrono>
#include <optional>
#include <thread>
#include <vector>

namespace cutriage::analyzer {

void WorkQueue::add(Task task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  ++total_;
  has_work_.notify_one();
}

void WorkQueue::add_or_run(Task task, Analyst& analyst) {
  std::unique_lock lock(mutex_);
  ++total_;
  if (loaded_tasks_.size() < most_loaded_) {
    loaded_tasks_.push_back(std::move(task));
    has_work_.notify_one();
    return;
  }
  lock.unlock();
  task(analyst);
  lock.lock();
  ++done_;
}

void WorkQueue::work(const RuleBook& book) {
  std::optional<Analyst> analyst;  // slow to make, and a thread may get no task
  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock, [&] { return has_ended() || !tasks_.empty() || !loaded_tasks_.empty(); });
    if (has_ended()) break;
    std::deque<Task>& source = loaded_tasks_.empty() ? tasks_ : loaded_tasks_;
    Task task = std::move(source.front());
    source.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      task(analyst ? *analyst : analyst.emplace(book));
    } catch (...) {
      failure = std::current_exception();
    }
    task = nullptr;
    lock.lock();
    if (!failure_) failure_ = failure;
    ++done_;
  }
  has_work_.notify_all();
  ended_.notify_all();
}

void WorkQueue::run(const RuleBook& book, unsigned threads, const Progress& progress) {
  using namespace std::chrono_literals;
  most_loaded_ = std::size_t{4} * threads;
  std::vector<std::jthread> workers;
  try {
    while (workers.size() < threads) workers.emplace_back([&] { work(book); });
  } catch (const std::system_error&) {
    if (workers.empty()) throw;  // otherwise as many as the limits allow will do
  }
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, 100ms, [&] { return has_ended(); })) {
    const auto [done, total] = std::pair(done_, total_);
    lock.unlock();
    progress(done, total);
    lock.lock();
  }
  lock.unlock();
  workers.clear();
  if (failure_) std::rethrow_exception(failure_);
  progress(done_, total_);
}

}  // namespace cutriage::analyzer
