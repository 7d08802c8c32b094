// Puts a stream into an OutputBuffer with its secrets masked, so that none is ever on disk.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/recording/store/output_buffer.h"

namespace cutriage::supervisor {

class MaskedOutput {
 public:
  explicit MaskedOutput(recording::OutputBuffer& buffer)
      : buffer_(&buffer), position_(buffer.total()) {}

  // Queues the bytes. In a flood, drops without masking what the buffer would drop anyway.
  void add(std::string_view bytes);

  // Masks and stores all that was added. A line that has not ended is stored too, and again as it
  // grows, since its rest may show it to be a secret.
  void store();

 private:
  recording::OutputBuffer* buffer_;
  std::string open_;        // what is not yet stored for good
  std::uint64_t position_;  // of its start, in the buffer
};

}  // namespace cutriage::supervisor
