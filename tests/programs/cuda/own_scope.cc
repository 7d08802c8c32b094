// A plugin that looks up names which only its own dependencies have.

#include <dlfcn.h>

#include <cstdio>
#include <initializer_list>

extern "C" void run() {
  for (void* scope : {RTLD_DEFAULT, RTLD_NEXT}) {
    for (const char* name : {"cudnnCreate", "cudaMalloc", "cuInit", "missing"}) {
      const bool found = dlsym(scope, name) != nullptr;
      const char* error = dlerror();
      std::printf("%s: %d %s\n", name, found, error != nullptr ? error : "");
    }
  }
}
