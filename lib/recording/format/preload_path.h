// musl cannot load the injector, and refuses to start a program that is given it. But it passes
// over a path that does not exist, as this one does not until glibc has filled in the processor's
// name.
#pragma once

#include <string_view>

namespace cutriage::recording {

inline constexpr std::string_view injector_name = "libcutriage.so";
// Beside the injector is a folder with this prefix for each such name.
inline constexpr std::string_view platform_prefix = "cutriage-";
// Takes the place of the injector's name in LD_PRELOAD.
inline constexpr std::string_view injector_for_glibc = "cutriage-$PLATFORM/../libcutriage.so";

}  // namespace cutriage::recording
