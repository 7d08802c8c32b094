// Reads the separator between a name and its value, such as "=" or ": ".
#pragma once

#include <cstdint>

#include "lib/secrets/scanning.h"

namespace cutriage::secrets {

enum class Tie : std::uint8_t {
  none,
  argument,  // the value is the whole rest of an argument
  tight,     // name=value, --name value
  loose,     // name: value, name = value, which prose and source code have too; tables; pairs
  bare,      // name value, and 'name', 'value', which may be any two words
};

// `text` follows the name, and is left at the value. Never gives Tie::argument.
Tie take_tie(Text name, Text& text);

}  // namespace cutriage::secrets
