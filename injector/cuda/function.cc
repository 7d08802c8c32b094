#include "injector/cuda/function.h"

#include <cstring>

#include "injector/cuda/table/all.h"

namespace cutriage::injector::cuda {
namespace {

#define DESCRIBE(api, symbol, since, effect, parameters, arguments) \
  Function(Api::api, #symbol, since, Effect::effect, #arguments),
#define RUNTIME(...) DESCRIBE(runtime, __VA_ARGS__)
#define DRIVER(...) DESCRIBE(driver, __VA_ARGS__)
#define CUPTI(...) DESCRIBE(cupti, __VA_ARGS__)
#define NCCL(...) DESCRIBE(nccl, __VA_ARGS__)

constexpr std::array<Function, row_count> table{CUTRIAGE_RUNTIME_CALLS(
    RUNTIME) CUTRIAGE_DRIVER_CALLS(DRIVER) CUTRIAGE_CUPTI_CALLS(CUPTI) CUTRIAGE_NCCL_CALLS(NCCL)};

}  // namespace

constinit const std::span<const Function> functions = table;

const Function* function_named(const char* symbol) {
  const char* start = symbol[0] == '_' && symbol[1] == '_' ? symbol + 2 : symbol;
  const bool is_cudas = start[0] == 'c' && start[1] == 'u';
  if (!is_cudas && (start[0] != 'n' || start[1] != 'c' || start[2] != 'c')) return nullptr;
  for (const Function& function : table) {
    if (std::strcmp(function.symbol.c_str(), symbol) == 0) return &function;
  }
  return nullptr;
}

}  // namespace cutriage::injector::cuda
