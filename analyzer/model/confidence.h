// How sure a diagnosis is.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cutriage::analyzer {

// No rule gives `confirmed`; only an experiment does.
enum class Confidence : std::uint8_t { certain, likely, possible, confirmed };

inline std::string_view name_of(Confidence confidence) {
  constexpr std::array names{"certain", "likely", "possible", "confirmed"};
  return names.at(static_cast<std::size_t>(confidence));
}

}  // namespace cutriage::analyzer
