#include "lib/symbols/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace cutriage::symbols {

std::string demangle_symbol(const std::string& symbol) {
  // A C function called `f` would demangle to the type `float`.
  return symbol.starts_with("_Z") ? demangle_type(symbol) : symbol;
}

std::string demangle_type(const std::string& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type;
}

}  // namespace cutriage::symbols
