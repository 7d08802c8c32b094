// How the ranks of the simulated NCCL meet: in a file in CUDASIM_STATE, where each leaves the call
// that it has reached, and the start of its data.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>

#pragma GCC visibility push(hidden)
namespace cudasim {

struct Member {
  struct Call {
    std::atomic<std::uint64_t> what;
    std::array<char, 1U << 16U> data;
  };
  std::atomic<std::uint64_t> reached;
  std::array<Call, 2> calls;  // no member gets two ahead of another
};

class Communicator {
 public:
  static constexpr std::size_t most_data = sizeof(Member::Call::data);

  // Null if the file cannot be had.
  static Communicator* open(const std::string& name, int size, int rank);
  // Its members never meet.
  static Communicator* in_one_process(int size, int rank);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  // Spins until every member has reached the same call. False if it was aborted, or they never
  // meet.
  bool meet(std::uint64_t what, std::span<const char> data = {});
  // What a member brought to the last meeting.
  [[nodiscard]] const char* data_of(int rank) const;
  void abort() { aborted_ = true; }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank() const { return rank_; }
  // The same in all members, and new after each meeting.
  [[nodiscard]] std::string fresh_name() const;

 private:
  Communicator(std::string name, std::span<Member> members, int size, int rank);

  std::string name_;
  std::span<Member> members_;
  int size_;
  int rank_;
  unsigned long long buffers_ = 0;
  std::atomic<bool> aborted_ = false;
};

}  // namespace cudasim
#pragma GCC visibility pop
