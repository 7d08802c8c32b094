#include "calls.h"

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <sstream>
#include <string>

#include "errors.h"
#include "machine.h"

namespace cudasim {
namespace {

struct Fault {
  std::string function;
  long call = 0;
  std::string action;
};

const Fault* read_fault() {
  std::istringstream parts(setting("CUDASIM_FAULT"));
  auto* fault = new Fault;
  char colon = 0;
  std::getline(parts, fault->function, ':');
  parts >> fault->call >> colon >> fault->action;
  return fault;
}

std::atomic<const Observer*> call_observer = nullptr;
std::atomic<CUresult> sticky_error = CUDA_SUCCESS;
int* volatile lost_context = nullptr;
std::mutex log_mutex;

std::string& error_log() {
  static auto* text = new std::string;
  return *text;
}

void write_log(const std::string& line) {
  const std::scoped_lock lock(log_mutex);
  error_log() += "[CUDA][E] " + line + "\n";
}

}  // namespace

CUresult enter(const char* function) {
  static const Fault& fault = *read_fault();
  static std::atomic<long> calls = 0;
  if (const Observer* watching = observer()) watching->entered(function);
  if (sticky_error != CUDA_SUCCESS) return fail(function, sticky_error);
  if (fault.function != function || ++calls != fault.call) return CUDA_SUCCESS;
  if (fault.action == "segv") return static_cast<CUresult>(lost_context[22]);
  while (fault.action == "hang") pause();
  return fail(function, static_cast<CUresult>(std::stoi(fault.action)));
}

CUresult fail(const char* function, CUresult result) {
  if (const Observer* watching = observer()) watching->failed(function, result);
  write_log("Returning " + std::to_string(result) + " from " + function);
  return result;
}

void poison(CUresult result) {
  sticky_error = result;
  write_log("A kernel raised an exception");
}

const Observer* observer() { return call_observer; }

}  // namespace cudasim

void cudasim_observe_calls(const cudasim::Observer* observer) { cudasim::call_observer = observer; }

CUresult cuLogsDumpToMemory(CUlogIterator* /*iterator*/, char* text, std::size_t* size,
                            unsigned /*flags*/) {
  const std::scoped_lock lock(cudasim::log_mutex);
  const std::string& log = cudasim::error_log();
  *size = log.copy(text, *size, log.size() - std::min(log.size(), *size));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  const cudasim::Error* known = cudasim::error_numbered(error);
  *name = known != nullptr ? known->in_driver : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  if (const CUresult unknown = cuGetErrorName(error, text)) return unknown;
  *text = cudasim::error_numbered(error)->text;
  return CUDA_SUCCESS;
}
