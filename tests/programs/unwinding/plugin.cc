// Built twice, with frames of different sizes at the same addresses.

#include <array>

extern "C" void call_back(void (*function)()) {
  std::array<volatile char, FRAME_SIZE> frame;
  frame[0] = 1;
  function();
  frame[1] = frame[0];
}
