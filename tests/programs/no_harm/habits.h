#pragma once

#include <cuda_runtime_api.h>
#include <sys/wait.h>

#include <cerrno>
#include <thread>
#include <vector>

#include "scenarios.h"

// The program's arguments: itself, the scenario, and what that needs.
inline char** words = nullptr;

Scenarios process_habits();
Scenarios thread_habits();

#define REQUIRE(condition) require(condition, #condition)

inline void require(bool holds, const char* text) {
  if (holds) return;
  std::fprintf(stderr, "not so: %s\n", text);
  std::_Exit(98);
}

// Enough to get a process a recording, and a call its stack.
inline void allocate_much() { std::free(std::malloc(std::size_t{40} << 20U)); }

inline void use_gpu() {
  void* block = nullptr;
  REQUIRE(cudaMalloc(&block, 4096) == cudaSuccess);
  REQUIRE(cudaFree(block) == cudaSuccess);
}

inline int status_of(pid_t child) {
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

template <typename Work>
void on_threads(int count, Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}
