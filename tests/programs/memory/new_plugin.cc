#include <cstddef>
#include <cstring>

namespace {
void* volatile held = nullptr;
}  // namespace

extern "C" void hold_in_plugin() {
  constexpr std::size_t size = std::size_t{96} << 20U;
  held = std::memset(new char[size], 1, size);
}
