// A library that has every wrapped function, and only tells what it was last given.
#pragma once

#include <cstdint>
#include <string>

#include "injector/cuda/table/all.h"

using namespace cutriage::injector::cuda;  // NOLINT: the rows name these types

extern thread_local std::string last_call;
// What the next look-up gives.
extern thread_local void* next_entry_point;
void* echo_function(int row);

inline std::string text_of(Dim3 size) {
  return std::to_string(size.x) + "x" + std::to_string(size.y) + "x" + std::to_string(size.z);
}

inline std::string text_of(const UniqueId& id) { return {id.bytes.begin(), id.bytes.end()}; }

template <typename T>
std::string text_of(T value) {
  return std::to_string((std::uintptr_t)value);  // NOLINT: either a pointer or a number
}

template <typename... Arguments>
std::string text_of_call(std::string text, Arguments... arguments) {
  ((text += " " + text_of(arguments)), ...);
  return text;
}

#define DECLARE(symbol, since, effect, parameters, arguments) extern "C" int symbol parameters;
CUTRIAGE_ALL_CALLS(DECLARE)
