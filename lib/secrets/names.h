// Judges from a name, such as API_KEY, whether its value is a secret.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "lib/secrets/scanning.h"

namespace cutriage::secrets {

using Words = std::initializer_list<Text>;

// These ignore case, and the _, - and . between words. Give endings in lower case.
bool ends_like(Text name, Text ending);
bool is_like_any(Text name, Words names);

// Which values of a name are secrets.
enum class Secrecy : std::uint8_t {
  none,
  if_random,
  unless_setting,  // all but numbers and paths
  always,
};

Secrecy secrecy_of(Text name, bool is_in_query);

}  // namespace cutriage::secrets
