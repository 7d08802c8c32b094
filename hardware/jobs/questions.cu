// questions NAME does one thing whose outcome only a real driver can show, and prints its figures
// as lines of a name and a number.

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "check_cuda.h"

__global__ void clear(float* values) { values[threadIdx.x] = 0; }

__global__ void write_far(float* values) { values[1L << 40U] = 1; }

__global__ void spin_forever(const volatile float* values) {
  while (*values == 0) {
  }
}

namespace {

using Clock = std::chrono::steady_clock;
constexpr std::size_t mebibyte = 1U << 20U;

float* values = nullptr;

void print(const char* name, double value) {
  std::printf("%s %.1f\n", name, value);
  std::fflush(stdout);
}

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void fault() {
  clear<<<1, 32>>>(values);
  write_far<<<1, 1>>>(values);
  check_cuda(cudaDeviceSynchronize());
}

void graph() {
  cudaStream_t stream = new_stream();
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  clear<<<1, 32, 0, stream>>>(values);
  write_far<<<1, 1, 0, stream>>>(values);
  check_cuda(cudaStreamEndCapture(stream, &captured));
  check_cuda(cudaGraphInstantiate(&executable, captured));
  check_cuda(cudaGraphLaunch(executable, stream));
  check_cuda(cudaStreamSynchronize(stream));
}

void capture() {
  check_cuda(cudaStreamBeginCapture(new_stream(), cudaStreamCaptureModeGlobal));
  check_cuda(cudaMalloc(&values, 64 * mebibyte));
}

void grid() {
  int version = 0;
  check_cuda(cudaRuntimeGetVersion(&version));
  clear<<<dim3(1, 70000), 32>>>(values);
  const cudaError_t error = cudaGetLastError();
  print("runtime", version);
  print("error", error);
  check_cuda(error);
}

void stall() {
  spin_forever<<<1, 1>>>(values);
  check_cuda(cudaDeviceSynchronize());
}

void busy() {
  std::atomic<bool> done = false;
  std::vector<std::thread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&done, stream = new_stream()] {
      while (!done) {
        clear<<<1, 32, 0, stream>>>(values);
        cudaStreamSynchronize(stream);
      }
    });
  }
  usleep(100'000);
  const auto start = Clock::now();
  write_far<<<1, 1>>>(values);
  const cudaError_t error = cudaDeviceSynchronize();
  done = true;
  for (std::thread& thread : threads) thread.join();
  print("milliseconds", milliseconds_since(start));
  check_cuda(error);
}

// As a framework does whose pool is full: it is refused, and then gets by with what it has.
void retry() {
  int steps = 0;
  for (const auto start = Clock::now(); milliseconds_since(start) < 2500; ++steps) {
    void* block = nullptr;
    cudaMalloc(&block, std::size_t{1} << 40U);
    cudaGetLastError();
    for (int i = 0; i < 1000; ++i) clear<<<1, 32>>>(values);
    check_cuda(cudaDeviceSynchronize());
  }
  print("steps", steps);
}

void launches() {
  constexpr int rounds = 200;
  constexpr int in_a_round = 500;  // fewer than the driver queues, so that none waits for the GPU
  double spent = 0;
  for (int round = 0; round < rounds; ++round) {
    const auto start = Clock::now();
    for (int i = 0; i < in_a_round; ++i) clear<<<1, 32>>>(values);
    spent += milliseconds_since(start);
    check_cuda(cudaDeviceSynchronize());
  }
  print("nanoseconds", spent * 1e6 / (rounds * in_a_round));
}

double resident_mebibytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize() / mebibyte;
}

void pin() {
  constexpr std::size_t size = 1024;
  print("pinned", size);
  print("before", resident_mebibytes());
  void* block = nullptr;
  check_cuda(cudaHostAlloc(&block, size * mebibyte, 0));
  std::memset(block, 1, size * mebibyte);
  print("after", resident_mebibytes());
  sleep(2);
}

// Until its input ends.
void hold() {
  check_cuda(cudaMalloc(&values, 64 * mebibyte));
  print("holding", 64);
  std::getchar();
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> questions{
      {"fault", fault}, {"graph", graph}, {"capture", capture},   {"grid", grid}, {"stall", stall},
      {"busy", busy},   {"retry", retry}, {"launches", launches}, {"pin", pin},   {"hold", hold}};
  if (count != 2 || questions.count(arguments[1]) == 0) return 2;
  check_cuda(cudaMalloc(&values, 4096));
  check_cuda(cudaMemset(values, 0, 4096));
  questions.at(arguments[1])();
}
