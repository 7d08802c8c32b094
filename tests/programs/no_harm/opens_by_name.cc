// As cuDNN loads its parts. The loader takes the search path from whoever calls dlopen.

#include <dlfcn.h>

#include <cstdio>

extern "C" void run() {
  std::puts(dlopen("libprivate_part.so", RTLD_NOW) != nullptr ? "found its part" : dlerror());
}
