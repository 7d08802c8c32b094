// plugin_host LIBRARY... loads each library late and RTLD_LOCAL, as Python loads an extension,
// calls its `run`, and unloads it.

#include <dlfcn.h>

#include <cstdio>
#include <span>

int main(int count, char** arguments) {
  for (const char* path : std::span(arguments, count).subspan(1)) {
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      std::puts(dlerror());
      return 2;
    }
    reinterpret_cast<void (*)()>(dlsym(library, "run"))();
    dlclose(library);
  }
}
