// An auditing library, for LD_AUDIT, that has the loader take a simulated library wherever the real
// one of that name is asked for. Wheels name their copies by RPATH or by full path, which no search
// path overrides, and a preload would put every library into every process. It links to nothing,
// since the loader would give it a second copy of libc.

#include <link.h>

#include <array>

namespace {

constexpr std::array libraries{CUDASIM_LIBRARIES};

const char* file_name(const char* path) {
  const char* name = path;
  for (; *path != '\0'; ++path) {
    if (*path == '/') name = path + 1;
  }
  return name;
}

bool are_equal(const char* one, const char* other) {
  while (*one != '\0' && *one == *other) ++one, ++other;
  return *one == *other;
}

}  // namespace

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned /*flag*/) {
  for (const char* library : libraries) {
    if (are_equal(file_name(library), file_name(name))) return const_cast<char*>(library);
  }
  return const_cast<char*>(name);
}
