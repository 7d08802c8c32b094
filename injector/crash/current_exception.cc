// We have no C++ runtime, so this asks the job's, and reads its answer as the Itanium C++ ABI lays
// it out.

#include "injector/crash/current_exception.h"

#include <dlfcn.h>

#include <cstddef>
#include <span>

#include "injector/fixed_text.h"
#include "recording/process_writer.h"
#include "recording/secrets.h"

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

// Returned the way std::exception_ptr is, which a destructor decides. The reference is never given
// back.
struct ExceptionPointer {
  const std::byte* object;
  ~ExceptionPointer() { object = nullptr; }
};

const std::byte* thrown_object(void* runtime) {
  if (void* libcxx = dlsym(runtime, "__cxa_current_primary_exception")) {
    return reinterpret_cast<const std::byte* (*)()>(libcxx)();
  }
  void* libstdcxx = dlsym(runtime, "_ZSt17current_exceptionv");
  return libstdcxx != nullptr ? reinterpret_cast<ExceptionPointer (*)()>(libstdcxx)().object
                              : nullptr;
}

bool store_from(void* runtime, recording::layout::Crash& crash) {
  auto* current_type =
      reinterpret_cast<const TypeInfo* (*)()>(dlsym(runtime, "__cxa_current_exception_type"));
  const TypeInfo* type = current_type != nullptr ? current_type() : nullptr;
  if (type == nullptr) return false;
  // GCC marks a type that is local to its file with a star.
  recording::store_text(crash.exception_type, type->name + (type->name[0] == '*' ? 1 : 0));
  const std::byte* object = thrown_object(runtime);
  if (const char* text = object != nullptr ? text_of(*type, object) : nullptr) {
    recording::store_text(crash.exception_text, text);
    recording::mask_secrets(crash.exception_text);
  }
  return true;
}

}  // namespace

void store_current_exception(const recording::layout::ModuleTable& modules,
                             recording::layout::Crash& crash) {
  if (store_from(RTLD_DEFAULT, crash)) return;
  // Under Python the runtime is in an extension's local scope. It is the one that called abort.
  for (const std::uint64_t address :
       std::span(crash.stack.addresses.data(), std::min(crash.stack.depth, 8U))) {
    const auto* module = recording::module_at(modules, address);
    if (module == nullptr) continue;
    Path path;
    path << recording::path_of(modules, *module);
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr && store_from(library, crash)) return;
  }
}

}  // namespace cutriage::injector::crash
