#include "injector/cuda/stand_ins.h"

#include <algorithm>

#include "injector/bulk.h"
#include "injector/cuda/table/all.h"

// The linker's names for the two ends of our code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];  // NOLINT

namespace cutriage::injector::cuda {
namespace {

// Several runtimes may be loaded, and a profiler hands out pointers of its own.
constexpr std::size_t slots_of_a_row = 4;
constexpr std::uint64_t per_thread_flag = 2;

CUTRIAGE_BULK constinit std::array<std::array<std::atomic<void*>, slots_of_a_row>, row_count>
    reals{};

template <std::uint16_t Row, Effect Does, std::size_t Slot, typename... Arguments>
int stand_in(Arguments... arguments) {
  return pass_on<is_queued(Does)>(
      {reals[Row][Slot], nullptr, __builtin_return_address(0), nullptr, Row, 0}, arguments...);
}

template <std::uint16_t Row, Effect Does, typename... Arguments>
void* address_of(std::size_t slot, int (* /*type*/)(Arguments...)) {
  static_assert(slots_of_a_row == 4);
  auto* low =
      slot == 0 ? &stand_in<Row, Does, 0, Arguments...> : &stand_in<Row, Does, 1, Arguments...>;
  auto* high =
      slot == 2 ? &stand_in<Row, Does, 2, Arguments...> : &stand_in<Row, Does, 3, Arguments...>;
  return reinterpret_cast<void*>(slot < 2 ? low : high);
}

void* stand_in_at(std::uint32_t row, std::size_t slot) {
#define CASE(symbol, since, effect, parameters, arguments) \
  case row_##symbol:                                       \
    return address_of<row_##symbol, Effect::effect>(       \
        slot, static_cast<int(*) parameters>(nullptr));  // NOLINT
  switch (row) {
    CUTRIAGE_ALL_CALLS(CASE)
    default:
      return nullptr;
  }
}

// The row that the driver means by a base name at a version.
const Function* driver_function(std::string_view base, std::uint64_t version, bool per_thread) {
  if (version > newest_driver_version) return nullptr;
  per_thread = per_thread && version >= first_per_thread_version;
  const Function* best = nullptr;
  for (const Function& function : functions) {
    // Rows go from old to new, and a per-thread variant follows its function.
    if (function.api == Api::driver && function.base.view() == base && function.since <= version &&
        (per_thread || !function.per_thread)) {
      best = &function;
    }
  }
  return best;
}

}  // namespace

void* stand_in_for(const Function& function, void* real) {
  if (real == nullptr || (real >= __ehdr_start && real < __etext)) return real;
  const std::uint32_t row = row_of(function);
  for (std::size_t slot = 0; slot < slots_of_a_row; ++slot) {
    void* known = nullptr;
    if (reals[row][slot].compare_exchange_strong(known, real) || known == real) {
      return stand_in_at(row, slot);
    }
  }
  return real;
}

void swap_entry_point(const Invocation& call) {
  const char* name = call.address<const char>(Role::name);
  void** output = call.address<void*>(Role::function);
  if (name == nullptr || output == nullptr) return;
  const std::uint64_t flags = call[Role::flags];
  const bool per_thread = flags == per_thread_flag || (flags == 0 && call.function.per_thread);
  // If no version is given the runtime uses its own, of which we know only the major number.
  const std::uint64_t lowest = call.has(Role::version) ? call[Role::version] : call.route.release;
  const std::uint64_t highest = call.has(Role::version)
                                    ? lowest
                                    : std::min<std::uint64_t>(lowest + 999, newest_driver_version);
  const Function* function = driver_function(name, lowest, per_thread);
  if (function != nullptr && function == driver_function(name, highest, per_thread)) {
    *output = stand_in_for(*function, *output);
  }
}

}  // namespace cutriage::injector::cuda
