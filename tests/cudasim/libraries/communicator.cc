#include "libraries/communicator.h"

#include <cuda.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "machine.h"

namespace cudasim {

Communicator* Communicator::open(const std::string& name, int size, int rank) {
  const std::string path = setting("CUDASIM_STATE", ".") + "/nccl-" + name;
  const std::size_t bytes = size * sizeof(Member);
  const int file = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  void* shared = ftruncate(file, static_cast<off_t>(bytes)) != 0
                     ? MAP_FAILED
                     : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return shared == MAP_FAILED
             ? nullptr
             : new Communicator(name, std::span(static_cast<Member*>(shared), size), size, rank);
}

Communicator* Communicator::in_one_process(int size, int rank) {
  return new Communicator("", {}, size, rank);
}

Communicator::Communicator(std::string name, std::span<Member> members, int size, int rank)
    : name_(std::move(name)), members_(members), size_(size), rank_(rank) {
  cuMemAlloc_v2(&buffers_, std::size_t{4} << 20U);
}

// Freeing waits for the collectives that are still queued.
Communicator::~Communicator() {
  cuMemFree_v2(buffers_);
  munmap(members_.data(), members_.size_bytes());
}

bool Communicator::meet(std::uint64_t what, std::span<const char> data) {
  if (members_.empty()) return false;
  Member& own = members_[rank_];
  const std::uint64_t number = own.reached + 1;
  std::ranges::copy(data, own.calls.at(number % 2).data.begin());
  own.calls.at(number % 2).what = what;
  own.reached = number;
  for (const Member& other : members_) {
    while (other.reached < number || other.calls.at(number % 2).what != what) {
      if (aborted_) return false;
      sched_yield();
    }
  }
  return true;
}

const char* Communicator::data_of(int rank) const {
  return members_[rank].calls.at(members_[rank_].reached % 2).data.data();
}

std::string Communicator::fresh_name() const {
  return name_ + "-" + std::to_string(members_[rank_].reached);
}

}  // namespace cudasim
