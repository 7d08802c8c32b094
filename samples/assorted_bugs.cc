// Ten unrelated bugs, for a night of failed jobs. Usage: assorted_bugs BUG [size]
// It is built with and without optimization, and each bug keeps its signature.

#include <cassert>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "check_cuda.h"

// What nvcc emits for each kernel.
extern "C" void __cudaRegisterFunction(void** module, const char* stub, char* device_function,
                                       const char* name, int thread_limit, void*, void*, void*,
                                       void*, int*);

namespace {

volatile int sink = 0;

struct Layer {
  int width = 0;
  Layer* next = nullptr;
};

Layer* volatile no_layer = nullptr;

int width_of(const Layer* layer) { return layer->width; }

template <typename Number>
Number mean(Number sum, Number count) {
  return sum / count;
}

void launch(const char* kernel) {
  __cudaRegisterFunction(nullptr, kernel, nullptr, kernel, 0, nullptr, nullptr, nullptr, nullptr,
                         nullptr);
  check_cuda(cudaLaunchKernel(kernel, {}, {}, nullptr, 0, nullptr));
}

void finish_step() { check_cuda(cudaDeviceSynchronize()); }

}  // namespace

namespace model {

void measure(int size) {
  sink = size;
  sink = width_of(no_layer);
}

void load_in_thread(int size) {
  std::thread([size] { no_layer->next->width = size; }).join();
}

void average(int size) { sink = mean(size, int{sink}); }

void pick_shard(int size) { sink = std::vector<int>(size).at(size); }

void check_batch(int size) {
  assert(size < 0);
  sink = size;
}

[[gnu::noinline]] void drop_cache(int size) {
  void* volatile cache = std::malloc(16 + size);
  std::free(cache);
  std::free(cache);  // NOLINT(clang-analyzer-unix.Malloc)
}

// An optimizer turns these last calls into jumps.
[[gnu::noinline]] void end_epoch(int size) { drop_cache(size + 1); }

void validate(int size) {
  end_epoch(size);
  sink = size;
}

void visit_inputs(int depth);

[[gnu::noinline]] void visit_node(int depth) {
  if (depth >= 0) visit_inputs(depth + 1);
  sink = depth;
}

[[gnu::noinline]] void visit_inputs(int depth) {
  if (depth >= 0) visit_node(depth + 1);
  sink = depth;
}

void fill_device(int size) {
  for (void* block = nullptr;;) check_cuda(cudaMalloc(&block, std::size_t(16 + size) << 20U));
}

// These two fail where the GPU, or its simulator, finds fault with the kernel.
void scatter(int size) {
  launch("_Z5clearPf");
  for (int i = 0; i <= size; ++i) launch("_Z11bad_scatterPfl");
  finish_step();
}

void gather(int size) {
  launch("_Z5clearPf");
  for (int i = 0; i <= size; ++i) launch("_Z10bad_gatherPfl");
  finish_step();
}

}  // namespace model

int main(int count, char** arguments) {
  const std::map<std::string, void (*)(int)> bugs{
      {"null", model::measure},         {"null-in-thread", model::load_in_thread},
      {"divide", model::average},       {"throw", model::pick_shard},
      {"assert", model::check_batch},   {"double-free", model::validate},
      {"recursion", model::visit_node}, {"device-oom", model::fill_device},
      {"scatter", model::scatter},      {"gather", model::gather}};
  const auto bug = bugs.find(count > 1 ? arguments[1] : "");
  if (bug == bugs.end()) {
    for (const auto& each : bugs) std::puts(each.first.c_str());
    return 0;
  }
  bug->second(count > 2 ? std::stoi(arguments[2]) : 1);
}
