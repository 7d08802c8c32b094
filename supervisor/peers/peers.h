// The other supervisors of a job. While rank 0 saves a checkpoint all others wait, and only its
// supervisor can see that. So they tell each other through a folder, with no locks and no clocks.
#pragma once

#include <filesystem>
#include <string>

namespace cutriage::supervisor::hang {

class Peers {
 public:
  // An empty `folder` is for a supervisor that shares none. Nothing here throws.
  Peers(std::filesystem::path folder, std::string own_name);
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;
  ~Peers();

  // Whether a peer has reported progress since the last call. If none has, reports our progress.
  bool exchange(bool has_progressed);

  [[nodiscard]] bool has_met_others() const { return has_met_others_; }

  // Between these two calls, peers wait for our snapshots before they end the job.
  void watch();
  void finish_watching();
  bool is_any_watching();
  // With us.
  [[nodiscard]] std::size_t count_watchers() const;

  // While one of us cannot tell whether its part is hung, none ends the job.
  void set_doubt(bool is_in_doubt);
  [[nodiscard]] bool is_any_in_doubt() const;

 private:
  std::filesystem::path folder_;
  std::string own_name_;
  std::string last_news_;
  unsigned long told_ = 0;
  bool is_in_doubt_ = true;  // an earlier attempt may have left our mark
  bool has_met_others_ = false;
};

}  // namespace cutriage::supervisor::hang
