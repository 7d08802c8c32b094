// The injector has no C++ runtime, so this file calls the job's runtime, and reads the result as
// the Itanium C++ ABI lays it out.

#include "injector/crash/current_exception.h"

#include <link.h>

#include <cstddef>
#include <cstring>
#include <span>

#include "injector/heap/spare_arena.h"
#include "injector/own_address_space.h"
#include "lib/recording/writer/process_writer.h"
#include "lib/secrets/secrets.h"
#include "lib/stacks/python/exports.h"

namespace cutriage::injector::crash {
namespace {

struct TypeInfo {
  const TypeInfo* const* vtable;  // the entry before the first is the type of this very object
  const char* name;

  [[nodiscard]] std::string_view kind() const { return vtable[-1]->name; }
};

struct SingleBaseTypeInfo : TypeInfo {
  const TypeInfo* base;
};

struct Base {
  const TypeInfo* type;
  long offset_and_flags;
};

struct ManyBasesTypeInfo : TypeInfo {
  unsigned flags;
  unsigned base_count;
  Base first_base;
};

struct StandardException {
  struct Functions {
    std::array<void*, 2> destructors;
    const char* (*what)(const StandardException*);
  };
  const Functions* vtable;
};

const std::byte* base_in(const std::byte* object, const Base& base) {
  long offset = base.offset_and_flags >> 8;
  const bool is_virtual = (base.offset_and_flags & 1) != 0;
  if (is_virtual) {
    const std::byte* vtable = *reinterpret_cast<const std::byte* const*>(object);
    offset = *reinterpret_cast<const long*>(vtable + offset);
  }
  return object + offset;
}

const char* text_of(const TypeInfo& type, const std::byte* object) {
  if (std::string_view(type.name) == "St9exception") {
    const auto* exception = reinterpret_cast<const StandardException*>(object);
    return exception->vtable->what(exception);
  }
  if (std::string_view(type.name) == "PKc") return *reinterpret_cast<const char* const*>(object);
  if (type.kind() == "N10__cxxabiv120__si_class_type_infoE") {
    return text_of(*static_cast<const SingleBaseTypeInfo&>(type).base, object);
  }
  if (type.kind() == "N10__cxxabiv121__vmi_class_type_infoE") {
    const auto& derived = static_cast<const ManyBasesTypeInfo&>(type);
    for (const Base& base : std::span(&derived.first_base, derived.base_count)) {
      if (const char* text = text_of(*base.type, base_in(object, base))) return text;
    }
  }
  return nullptr;
}

// Stands for std::exception_ptr. The destructor gives it the same calling convention. The reference
// to the exception is never released.
struct ExceptionPointer {
  const std::byte* object;
  ~ExceptionPointer() { object = nullptr; }
};

// One module's exports. dlopen and dlsym would allocate, and wait for the loader's lock.
class Runtime {
 public:
  Runtime(const recording::layout::ModuleTable& modules, std::uint64_t address)
      : module_(recording::module_at(modules, address)) {}

  [[nodiscard]] void* find(std::string_view name) const {
    const link_map* entry = _r_debug.r_map;
    while (module_ != nullptr && entry != nullptr && entry->l_addr != module_->bias)
      entry = entry->l_next;
    const std::uint64_t address = first_export(entry, name);
    const bool is_own = module_ != nullptr && module_->start <= address && address < module_->end;
    return is_own ? reinterpret_cast<void*>(address) : nullptr;
  }

  static std::uint64_t first_export(const link_map* from, std::string_view name) {
    return stacks::python::find_export(OwnAddressSpace(), reinterpret_cast<std::uint64_t>(from),
                                       name)
        .address;
  }

 private:
  const recording::layout::Module* module_;
};

constexpr std::string_view current_type_function = "__cxa_current_exception_type";

const std::byte* thrown_object(const Runtime& runtime) {
  if (void* libcxx = runtime.find("__cxa_current_primary_exception")) {
    return reinterpret_cast<const std::byte* (*)()>(libcxx)();
  }
  void* libstdcxx = runtime.find("_ZSt17current_exceptionv");
  return libstdcxx != nullptr ? reinterpret_cast<ExceptionPointer (*)()>(libstdcxx)().object
                              : nullptr;
}

bool store_from(const Runtime& runtime, recording::layout::Crash& crash) {
  auto* current_type = reinterpret_cast<const TypeInfo* (*)()>(runtime.find(current_type_function));
  const TypeInfo* type = current_type != nullptr ? current_type() : nullptr;
  if (type == nullptr) return false;
  // GCC marks a type that is local to its file with a star.
  recording::store_text(crash.exception_type, type->name + (type->name[0] == '*' ? 1 : 0));
  const std::byte* object = thrown_object(runtime);
  if (const char* text = object != nullptr ? text_of(*type, object) : nullptr) {
    recording::store_text(crash.exception_text, text);
    const std::size_t size = std::min(std::strlen(text), crash.exception_text.size());
    secrets::mask_secrets({crash.exception_text.data(), size});
  }
  return true;
}

}  // namespace

void store_current_exception(const recording::layout::ModuleTable& modules,
                             recording::layout::Crash& crash) {
  // A process may have several C++ runtimes. The one that called abort has the exception.
  for (const std::uint64_t address :
       std::span(crash.stack.addresses.data(), std::min(crash.stack.depth, 8U))) {
    if (store_from(Runtime(modules, address), crash)) return;
  }
  // A runtime that this thread has not used may allocate its thread-local state.
  if (!heap::spare_arena_serves_libc()) return;
  store_from(Runtime(modules, Runtime::first_export(_r_debug.r_map, current_type_function)), crash);
}

}  // namespace cutriage::injector::crash
