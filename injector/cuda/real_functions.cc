#include "injector/cuda/real_functions.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <cstring>
#include <limits>
#include <span>

#include "injector/bulk.h"
#include "injector/cuda/dlsym_hook.h"
#include "injector/stack_room.h"
#include "injector/system_calls.h"

namespace cutriage::injector::cuda {

// Where one module's calls of one function go. Two wheels may each bring a copy of the same
// runtime, and the handles of one copy mean nothing to the other.
struct Binding {
  std::uintptr_t start;
  std::uintptr_t end;
  void* function;
  const Binding* next;
};

namespace {

CUTRIAGE_BULK constinit std::array<Binding, 4096> all_bindings{};
constinit std::atomic<std::size_t> binding_count = 0;
constinit int modules_at_start = std::numeric_limits<int>::max();

struct Place {
  std::uintptr_t address;
  std::uintptr_t start = address;  // of the code around it
  std::uintptr_t end = address + 1;
  int load_order = 0;
};

Place place_of(const void* address) {
  Place place{reinterpret_cast<std::uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* argument) {
        auto& wanted = *static_cast<Place*>(argument);
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const std::uintptr_t start = module->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD || wanted.address - start >= segment.p_memsz) continue;
          wanted.start = start;
          wanted.end = start + segment.p_memsz;
          return 1;
        }
        ++wanted.load_order;
        return 0;
      },
      &place);
  return place;
}

const char* file_at(const void* address) {
  Dl_info info{};
  return address != nullptr && dladdr(address, &info) != 0 ? info.dli_fname : nullptr;
}

void* look_up(void* scope, const char* name, const char* version) {
  return version != nullptr ? dlvsym(scope, name, version) : plain_dlsym()(scope, name);
}

// Searches an already loaded library and those that it depends on.
void* look_up_from(const char* file, const char* name, const char* version) {
  void* library = file != nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr) return nullptr;
  void* function = look_up(library, name, version);
  dlclose(library);
  // The main program's scope is the global one, where we come first.
  return file_at(function) != file_at(reinterpret_cast<const void*>(&file_at)) ? function : nullptr;
}

// Returns a copy, because dlopen inside the callback would take the loader's locks out of order.
char* name_of_module(int index) {
  struct Search {
    int remaining;
    char* name;
  } search{index, nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* argument) {
        auto& wanted = *static_cast<Search*>(argument);
        if (wanted.remaining-- > 0) return 0;
        wanted.name = strdup(module->dlpi_name);
        return 1;
      },
      &search);
  return search.name;
}

void* look_up_anywhere(const char* name, const char* version) {
  for (int index = 1; char* file = name_of_module(index); ++index) {
    void* function = look_up_from(file, name, version);
    std::free(file);
    if (function != nullptr) return function;
  }
  return nullptr;
}

// Another preload that wraps the call has no symbol versions, and must not be bypassed.
void* next_interposer(const char* name) {
  void* function = look_up(RTLD_NEXT, name, nullptr);
  const char* file = file_at(function);
  const bool is_nvidias = file == nullptr || std::strstr(file, "libcudart") != nullptr ||
                          std::strstr(file, "libcupti") != nullptr;
  return is_nvidias ? nullptr : function;
}

void* find_real_function(const char* name, const char* version, const void* caller) {
  void* function = next_interposer(name);
  if (function == nullptr) function = look_up(RTLD_NEXT, name, version);
  // A plugin does not bind to a library that joined the global scope after the plugin was loaded.
  if (function != nullptr && place_of(function).load_order > place_of(caller).load_order &&
      place_of(caller).load_order >= modules_at_start) {
    if (void* own = look_up_from(file_at(caller), name, version)) function = own;
  }
  // A runtime that came in through dlopen(RTLD_LOCAL) is not in the global scope. Wheels rename
  // theirs, and a tail call hides the caller, so in the end every library is asked.
  if (function == nullptr) function = look_up_from(file_at(caller), name, version);
  if (function == nullptr) function = look_up_from(version, name, version);
  if (function == nullptr) function = look_up_anywhere(name, version);
  if (function == nullptr && version != nullptr) function = look_up_anywhere(name, nullptr);

  if (const char* file = file_at(function)) dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  dlerror();
  return function;
}

}  // namespace

void count_modules_at_start() { modules_at_start = place_of(nullptr).load_order; }

void* bound_function(const Route& route) {
  const auto caller = reinterpret_cast<std::uintptr_t>(route.caller);
  for (const Binding* each = route.bindings->load(std::memory_order_acquire); each != nullptr;
       each = each->next) {
    if (caller >= each->start && caller < each->end) return each->function;
  }
  return nullptr;
}

[[gnu::noinline]] void* bind_function(const Route& route, const char* name) {
  const Binding* first = route.bindings->load(std::memory_order_acquire);
  if (first != nullptr && binding_count >= all_bindings.size()) return first->function;

  const ErrnoKeeper errno_keeper;
  void* function = nullptr;
  with_stack_room([&] { function = find_real_function(name, route.symbol_version, route.caller); });
  const std::size_t index = function != nullptr ? binding_count++ : all_bindings.size();
  if (index >= all_bindings.size()) return function;
  const Place place = place_of(route.caller);
  Binding& binding = all_bindings[index] = {place.start, place.end, function, first};
  while (!route.bindings->compare_exchange_weak(binding.next, &binding)) {
  }
  return function;
}

void* find_loaded_function(const char* library, const char* name) {
  const ErrnoKeeper errno_keeper;
  void* function = nullptr;
  for (int index = 1; function == nullptr; ++index) {
    char* file = name_of_module(index);
    if (file == nullptr) break;
    if (std::strstr(file, library) != nullptr) function = look_up_from(file, name, nullptr);
    if (function != nullptr) dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    std::free(file);
  }
  dlerror();
  return function;
}

}  // namespace cutriage::injector::cuda
