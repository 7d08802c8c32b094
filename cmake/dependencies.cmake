# Headers only, so a cross build takes them, and no others, from the build machine.
find_path(BOOST_HEADERS boost/stacktrace/safe_dump_to.hpp PATHS /usr/include
  CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
if(CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/boost)
  file(CREATE_LINK ${BOOST_HEADERS}/boost ${PROJECT_BINARY_DIR}/boost/boost SYMBOLIC)
  set(BOOST_HEADERS ${PROJECT_BINARY_DIR}/boost)
  include_directories(SYSTEM ${BOOST_HEADERS})
endif()

# Loaded at run time, never linked: Debian's build exports _Unwind_* symbols that would replace
# libgcc's and break the job's exceptions.
find_file(LIBUNWIND libunwind.so.8
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib NO_DEFAULT_PATH)
if(NOT LIBUNWIND)
  set(LIBUNWIND libunwind.so.8)
elseif(CMAKE_SYSROOT)
  string(REPLACE ${CMAKE_SYSROOT} "" LIBUNWIND ${LIBUNWIND})
endif()
# Not by libunwind.h, which may be LLVM's library of the same name, or the build machine's.
string(REPLACE ppc64le ppc64 libunwind_target ${CMAKE_SYSTEM_PROCESSOR})
find_path(LIBUNWIND_HEADERS libunwind-${libunwind_target}.h)
if(NOT LIBUNWIND_HEADERS)
  message(STATUS "No libunwind headers: the injector will unwind crashes without libunwind")
endif()

if(CUTRIAGE_INJECTOR_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(PUGIXML REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)  # compiled inline, so there is nothing to link
add_library(xxhash_headers INTERFACE)
target_include_directories(xxhash_headers SYSTEM INTERFACE ${XXHASH_HEADERS})
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/vectorscan.cmake)
