// Where each live process is, and which process represents each rank.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/live_stacks.h"
#include "analyzer/verdict/hangs/waits.h"

namespace cutriage::analyzer {

struct Position {
  const LiveProcess* process = nullptr;
  const LiveThread* thread = nullptr;  // the thread that represents the process
  const Wait* wait = nullptr;
  Wait::Kind kind = Wait::unknown;  // that of the wait, unless the thread's state says more
  std::string doing;                // "waiting in all_reduce"
  std::size_t place = 0;            // equal where the outline and `doing` are equal
  // The main process of a rank. In a job with no rank numbers: the processes that act as ranks, or
  // else the main process.
  bool is_principal = false;
  bool is_odd = false;

  // A rank that is stopped waits for nobody, wherever the signal caught it.
  [[nodiscard]] bool waits_for_others() const { return kind == Wait::ranks || kind == Wait::gpu; }
};

class Positions {
 public:
  // The stacks must be classified, and `live_stacks` must outlive this.
  explicit Positions(const LiveStacks& live_stacks);
  Positions(const Positions&) = delete;
  Positions& operator=(const Positions&) = delete;
  ~Positions() = default;

  std::vector<Position>& all() { return positions_; }
  [[nodiscard]] const std::vector<Position>& all() const { return positions_; }
  // By rank, and else by host and pid.
  [[nodiscard]] const std::vector<Position*>& principals() const { return principals_; }
  // Null if there is no snapshot of that rank.
  [[nodiscard]] Position* of_rank(int rank) const;

  [[nodiscard]] Position of_thread(const LiveProcess& process, const LiveThread& thread) const;

 private:
  [[nodiscard]] const LiveThread& telling_thread(const LiveProcess& process) const;
  void number_places();
  void choose_principals(const LiveStacks& live_stacks);
  void choose_unnumbered_ranks();

  std::vector<Wait> waits_;  // of each stack
  std::vector<Position> positions_;
  std::vector<Position*> principals_;
};

std::string outline_key(const Frame& frame);

}  // namespace cutriage::analyzer
