#include "driver/modules.h"

#include <elf.h>

#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "calls.h"
#include "driver/cubin.h"
#include "machine.h"

using cudasim::fail;
using cudasim::Kernel;
using cudasim::kernel_at;

namespace {

// What a CUmodule or a CUlibrary points to.
struct Module {
  std::mutex mutex;
  std::string cubin;                // only if a GPU core dump may need it
  std::vector<std::string> listed;  // none for a fat binary, which is compressed
  std::map<std::string, std::vector<char>> variables;
  std::map<std::string, Kernel> functions;
  std::map<std::string, Kernel> kernels;
};

// With no handle, the one that holds the kernels which the runtime registers.
Module& module_at(void* handle) {
  static auto* registered = new Module;
  return handle != nullptr ? *static_cast<Module*>(handle) : *registered;
}

void read_cubin(const char* image, Module& module) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff),
                           header.e_shnum);
  if (cudasim::setting("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") == "1") {
    constexpr std::size_t unknown_size = 1U << 30U;
    module.cubin.assign(image, cudasim::cubin_size({image, unknown_size}));
  }
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB) continue;
    const char* names = image + sections[table.sh_link].sh_offset;
    for (const Elf64_Sym& symbol :
         std::span(reinterpret_cast<const Elf64_Sym*>(image + table.sh_offset),
                   table.sh_size / sizeof(Elf64_Sym))) {
      if (symbol.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)) {
        module.listed.emplace_back(names + symbol.st_name);
      } else if (symbol.st_size != 0 && ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) {
        module.variables[names + symbol.st_name].resize(symbol.st_size);
      }
    }
  }
}

void read_ptx(std::string_view text, Module& module) {
  constexpr std::string_view entry = ".entry ";
  for (std::size_t at = 0; (at = text.find(entry, at)) != std::string_view::npos;) {
    at += entry.size();
    module.listed.emplace_back(text.substr(at, text.find_first_of("( \n", at) - at));
  }
}

CUfunction function_in(Module& module, const std::string& name) {
  const std::scoped_lock lock(module.mutex);
  const Kernel fresh{name, nullptr, module.cubin.empty() ? nullptr : &module.cubin};
  Kernel& function = module.functions.try_emplace(name, fresh).first->second;
  return function.function = reinterpret_cast<CUfunction>(&function);
}

CUkernel kernel_in(Module& module, const std::string& name) {
  const Kernel kernel = kernel_at(function_in(module, name));
  const std::scoped_lock lock(module.mutex);
  return reinterpret_cast<CUkernel>(&module.kernels.try_emplace(name, kernel).first->second);
}

template <typename Handle>
CUresult enumerate(std::span<Handle> handles, Module& module,
                   Handle (*handle_in)(Module&, const std::string&)) {
  for (std::size_t i = 0; i < handles.size() && i < module.listed.size(); ++i) {
    handles[i] = handle_in(module, module.listed[i]);
  }
  return CUDA_SUCCESS;
}

// Each of the two functions that give a name takes only its own kind of handle.
CUresult give_name(const char* function, const char** name, const void* handle, bool of_function) {
  if (handle == nullptr || (kernel_at(handle).function == handle) != of_function) {
    return fail(function, CUDA_ERROR_INVALID_VALUE);
  }
  *name = kernel_at(handle).name.c_str();
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (const CUresult fault = cudasim::enter("cuModuleLoadData")) return fault;
  *module = reinterpret_cast<CUmodule>(new Module);
  const auto* bytes = static_cast<const char*>(image);
  if (std::string_view(bytes).starts_with(ELFMAG)) {
    read_cubin(bytes, module_at(*module));
  } else {
    read_ptx(bytes, module_at(*module));
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return fail("cuModuleLoad", CUDA_ERROR_FILE_NOT_FOUND);
  return cuModuleLoadData(module, std::string(std::istreambuf_iterator<char>(file), {}).c_str());
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* /*jit_options*/,
                           void** /*jit_values*/, unsigned /*jit_count*/,
                           CUlibraryOption* /*options*/, void** /*values*/, unsigned /*count*/) {
  return cuModuleLoadData(reinterpret_cast<CUmodule*>(library), image);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = function_in(module_at(module), name);
  if (module == nullptr) {
    const std::scoped_lock lock(module_at(module).mutex);
    reinterpret_cast<Kernel*>(*function)->registered_name = name;
  }
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  *kernel = kernel_in(module_at(library), name);
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  *function = kernel_at(kernel).function;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  *count = module_at(module).listed.size();
  return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule module) {
  return enumerate(std::span(functions, room), module_at(module), function_in);
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary library) {
  return enumerate(std::span(kernels, room), module_at(library), kernel_in);
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return give_name("cuFuncGetName", name, function, true);
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return give_name("cuKernelGetName", name, kernel, false);
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* pointer, std::size_t* bytes, CUmodule module,
                              const char* name) {
  auto& variables = module_at(module).variables;
  const auto found = variables.find(name);
  if (found == variables.end()) return fail("cuModuleGetGlobal", CUDA_ERROR_NOT_FOUND);
  if (pointer != nullptr) *pointer = reinterpret_cast<CUdeviceptr>(found->second.data());
  if (bytes != nullptr) *bytes = found->second.size();
  return CUDA_SUCCESS;
}
