// Knows which streams are being captured. Their launches only go into a graph.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "injector/cuda/invocation.h"
#include "injector/cuda/stream_key.h"

namespace cutriage::injector::cuda {

// A capture is known by a number that its streams share, and that is never 0.
class Captures {
 public:
  // Needs no lock.
  bool any() { return std::atomic_ref(count_).load(std::memory_order_relaxed) != 0; }

  // These take the state lock.
  void begin(const Invocation& call);
  void end(const StreamKey& stream);

  // These need the state lock.
  [[nodiscard]] std::uint64_t on(const StreamKey& stream) const;  // 0 if it is not being captured
  [[nodiscard]] std::int32_t last_begun_by() const { return tid_; }
  void add(const StreamKey& stream, std::uint64_t capture);

 private:
  struct Place {
    StreamKey stream;
    std::uint64_t capture;  // 0 if the place is free
  };

  std::size_t count_ = 0;  // places that are taken
  std::array<Place, 32> places_{};
  std::int32_t tid_ = 0;
};

}  // namespace cutriage::injector::cuda
