// The functions of one simulated library that need no code of their own. CUDASIM_TABLE is what
// expand-table made of its file in tables/. A stub takes each argument as a word, which every
// supported machine allows for integers and pointers.
//
//   succeed                  does nothing
//   refuse ERROR             returns that; with CUDASIM_VERBOSE=1 it says so on stderr
//   create                   makes a handle, in its first argument
//   give PLACE TYPE VALUE    writes that through the argument at PLACE, counted from 0
//   launch KERNEL ERROR      on the stream of the handle in its first argument; ERROR if that fails
//   alias FUNCTION           is that function of the same library
//   forward [NAME [VERSION]] is that function of the driver; by default cuName for cudaName

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "libraries/handle.h"
#include "machine.h"
#include "runtime/forward.h"

using Word = std::uintptr_t;

namespace {

[[maybe_unused, gnu::noinline]] int refuse(const char* function, int error) {
  if (cudasim::setting("CUDASIM_VERBOSE") == "1")
    std::fprintf(stderr, "cudasim: %s is not simulated\n", function);
  return error;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier, misc-use-internal-linkage)
#define PARAMETERS \
  Word a0, Word a1, Word a2, Word a3, Word a4, Word a5, Word a6, Word a7, Word a8, Word a9, Word a10
#define ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10

#define STUB_succeed(name) \
  int name() { return 0; }
#define STUB_refuse(name, error) \
  int name() { return refuse(#name, error); }
#define STUB_create(name)            \
  int name(cudasim::Handle** made) { \
    *made = new cudasim::Handle;     \
    return 0;                        \
  }
#define STUB_give(name, place, type, value)                         \
  int name(PARAMETERS) {                                            \
    *reinterpret_cast<type*>(std::array{ARGUMENTS}[place]) = value; \
    return 0;                                                       \
  }
#define STUB_launch(name, kernel, error) \
  int name(cudasim::Handle* handle) { return cudasim::launch(#kernel, handle->stream) ? 0 : error; }
#define STUB_alias(name, function)             \
  int name##_alias(PARAMETERS) asm(#function); \
  int name(PARAMETERS) { return name##_alias(ARGUMENTS); }
#define STUB_forward(name, ...)                                                  \
  int name(PARAMETERS) {                                                         \
    static cudasim::Forward target{#name __VA_OPT__(, FORWARD_TO(__VA_ARGS__))}; \
    return target({ARGUMENTS});                                                  \
  }
#define FORWARD_TO(function, ...) #function __VA_OPT__(, __VA_ARGS__)

#define STUB(name, verb, ...) STUB_##verb(name __VA_OPT__(, ) __VA_ARGS__)
#define BODY(name)
extern "C" {
#include CUDASIM_TABLE
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier, misc-use-internal-linkage)
