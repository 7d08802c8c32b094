// A cubin as the driver loaded it, within a larger file: its functions and their source lines.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/symbols/debug_info.h"

struct Elf;

namespace cutriage::symbols {

class Cubin {
 public:
  struct Function {
    std::string name;  // demangled
    std::uint64_t start = 0;
  };
  struct Functions {
    Function innermost;
    // A device function that is not inlined is copied into each kernel that calls it, unless it
    // was compiled separately.
    std::optional<Function> kernel;
  };

  // The range must be within the file. A damaged cubin has no functions.
  Cubin(int fd, std::uint64_t offset, std::uint64_t size);

  // Takes the sections and symbols that it looks at from `budget`, and stops when that is used up.
  std::optional<Functions> functions_at(std::uint64_t address, std::uint64_t& budget) const;

  // For each address: the inlined functions, innermost first, and last a frame with no name, of
  // the function that they are in. Empty where the cubin has no lines.
  [[nodiscard]] std::vector<std::vector<SourceFrame>> lines_at(
      const std::vector<std::uint64_t>& addresses) const;

 private:
  std::unique_ptr<void, std::function<void(void*)>> mapping_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace cutriage::symbols
