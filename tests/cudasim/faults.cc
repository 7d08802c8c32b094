#include "faults.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <sstream>
#include <string>

namespace cudasim {
namespace {

struct Fault {
  std::string function;
  long call = 0;
  std::string action;
};

Fault read_fault() {
  const char* setting = std::getenv("CUDASIM_FAULT");
  std::istringstream parts(setting != nullptr ? setting : "");
  Fault fault;
  char colon = 0;
  std::getline(parts, fault.function, ':');
  parts >> fault.call >> colon >> fault.action;
  return fault;
}

std::atomic<void (*)(const char*)> call_observer = nullptr;
int* volatile lost_context = nullptr;

}  // namespace

CUresult enter(const char* function) {
  static const Fault fault = read_fault();
  static std::atomic<long> calls = 0;
  if (auto* observer = call_observer.load()) observer(function);
  if (fault.function != function || ++calls != fault.call) return CUDA_SUCCESS;
  if (fault.action == "segv") return static_cast<CUresult>(lost_context[22]);
  while (fault.action == "hang") pause();
  return static_cast<CUresult>(std::stoi(fault.action));
}

}  // namespace cudasim

void cudasim_observe_calls(void (*observer)(const char*)) { cudasim::call_observer = observer; }
