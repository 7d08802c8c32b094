// One frame of a symbolized stack. A member that is not known is empty or 0.
#pragma once

#include <cstdint>
#include <string>

namespace cutriage::recording {

struct Frame {
  std::uint64_t address = 0;
  std::string module;
  std::uint64_t offset = 0;  // the address in the module's file, as addr2line takes it
  std::string function;
  std::string file;
  int line = 0;
  bool inlined = false;  // into the next frame
  bool python = false;
};

}  // namespace cutriage::recording
