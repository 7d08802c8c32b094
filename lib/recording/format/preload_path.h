// The path by which the injector is preloaded. musl cannot load the injector, and would refuse to
// start the program. But musl skips a path that does not exist, and this path exists only once
// glibc has replaced $PLATFORM with the processor's name.
#pragma once

#include <string_view>

namespace cutriage::recording {

inline constexpr std::string_view injector_name = "libcutriage.so";
// Beside the injector is a folder with this prefix for each such name.
inline constexpr std::string_view platform_prefix = "cutriage-";
// Takes the place of the injector's name in LD_PRELOAD.
inline constexpr std::string_view injector_for_glibc = "cutriage-$PLATFORM/../libcutriage.so";

}  // namespace cutriage::recording
