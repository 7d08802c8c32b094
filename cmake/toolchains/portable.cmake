# Builds for glibc 2.17 with a compiler and libraries from conda-forge, and none of the system's.
# What is installed from such a build carries its libraries along: see cmake/portable.cmake.
if(NOT CUTRIAGE_PORTABLE_TOOLCHAIN)
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../../scripts/portable-toolchain
    OUTPUT_VARIABLE CUTRIAGE_PORTABLE_TOOLCHAIN OUTPUT_STRIP_TRAILING_WHITESPACE
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "There is no portable toolchain. docs/reference/install.md lists what a build needs.")
  endif()
  set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CUTRIAGE_PORTABLE_TOOLCHAIN)
endif()

set(prefix ${CUTRIAGE_PORTABLE_TOOLCHAIN})
file(GLOB CMAKE_CXX_COMPILER ${prefix}/bin/*-conda-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH ${prefix})
set(CMAKE_PREFIX_PATH ${prefix})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(PKG_CONFIG_EXECUTABLE ${prefix}/bin/pkg-config.bin)
set(ENV{PKG_CONFIG_LIBDIR} ${prefix}/lib/pkgconfig:${prefix}/share/pkgconfig)
# An active conda environment or a loaded module sets these.
foreach(variable CXXFLAGS LDFLAGS PKG_CONFIG_PATH CMAKE_PREFIX_PATH)
  unset(ENV{${variable}})
endforeach()

file(GLOB CUPTI_HEADERS ${prefix}/cupti/targets/*/include)
set(CUPTI_LIBRARY /usr/local/cuda/lib64/libcupti.so)
set(CUDAToolkit_VERSION_MAJOR 12)
