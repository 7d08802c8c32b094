// Refuses files that a later release wrote in a newer format.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace cutriage::recording {

class NewerFormat : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws NewerFormat. `name` is the file's, for the message.
void require_known_format(std::uint32_t version, const std::string& name);

}  // namespace cutriage::recording
