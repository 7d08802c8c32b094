// The smallest parts of a process file, and how they are written. Signal-safe.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <span>
#include <string_view>

namespace cutriage::recording {

namespace layout {
template <std::size_t Size>
using Text = std::array<char, Size>;  // ends at its first NUL, or fills the array
}  // namespace layout

template <typename T>
void publish(T& field, std::type_identity_t<T> value) {
  std::atomic_ref(field).store(value, std::memory_order_release);
}

// Cuts `text` to fit.
inline void store_text(std::span<char> field, std::string_view text) {
  const std::size_t size = std::min(text.size(), field.size());
  std::copy_n(text.data(), size, field.data());
  if (size < field.size()) field[size] = '\0';
}

}  // namespace cutriage::recording
