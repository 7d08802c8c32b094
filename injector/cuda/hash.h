// FNV-1a, whose result is never 0, so that it can be the key of an AddressMap.
#pragma once

#include <cstdint>
#include <string_view>

namespace cutriage::injector::cuda {

inline constexpr std::uint64_t hash_seed = 0xcbf29ce484222325;

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x100000001b3;
  return hash != 0 ? hash : 1;
}

constexpr std::uint64_t hash_of(std::string_view bytes) {
  std::uint64_t hash = hash_seed;
  for (const char byte : bytes) hash = mix(hash, static_cast<unsigned char>(byte));
  return hash;
}

}  // namespace cutriage::injector::cuda
