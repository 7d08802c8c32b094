# cutriage links Vectorscan's runtime (the target vectorscan), and only prepare_rules its compiler.
# Without the library both targets are empty, and RE2 does its work slowly.
add_library(vectorscan INTERFACE)
add_library(vectorscan_compiler INTERFACE)

if(CUTRIAGE_PORTABLE_TOOLCHAIN)
  # conda-forge's build is for x86-64 alone, and dies of SIGILL without AVX-512. Debian's picks its
  # code at run time, and its static runtime needs nothing of a new glibc.
  set(system NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH PATHS)
  set(libraries /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  string(REPLACE ppc64le powerpc64le libraries ${libraries})
  find_path(VECTORSCAN_HEADERS hs.h ${system} /usr/include/hs)
  find_library(VECTORSCAN_RUNTIME libhs_runtime.a ${system} ${libraries})
  find_library(VECTORSCAN_COMPILER libhs.so ${system} ${libraries})
  find_file(VECTORSCAN_LICENCE copyright ${system} /usr/share/doc/libvectorscan-dev)
  target_link_options(vectorscan_compiler INTERFACE LINKER:--allow-shlib-undefined)
else()
  find_path(VECTORSCAN_HEADERS hs.h PATH_SUFFIXES hs)
  find_library(VECTORSCAN_RUNTIME NAMES hs_runtime hs)
  find_library(VECTORSCAN_COMPILER hs)
endif()

if(NOT VECTORSCAN_HEADERS OR NOT VECTORSCAN_RUNTIME OR NOT VECTORSCAN_COMPILER
    OR (CUTRIAGE_PORTABLE_TOOLCHAIN AND NOT VECTORSCAN_LICENCE))
  message(WARNING "Without Vectorscan (libvectorscan-dev), cutriage will read logs slowly")
  return()
endif()
foreach(target vectorscan vectorscan_compiler)
  target_include_directories(${target} SYSTEM INTERFACE ${VECTORSCAN_HEADERS})
  target_compile_definitions(${target} INTERFACE CUTRIAGE_VECTORSCAN)
endforeach()
if(CUTRIAGE_PORTABLE_TOOLCHAIN)
  set(folder ${PROJECT_BINARY_DIR}/vectorscan)
  file(WRITE ${folder}/ORIGIN "vectorscan\nLicence: BSD-3-Clause\nBuilt by Debian as libvectorscan-dev.\n"
    "Source: https://github.com/VectorCamp/vectorscan\nShipped as: part of cutriage itself\n")
  install(FILES ${folder}/ORIGIN ${VECTORSCAN_LICENCE} DESTINATION share/doc/cutriage/licences/vectorscan)
  # The link keeps the system's other libraries off the search path of prepare_rules.
  file(CREATE_LINK ${VECTORSCAN_COMPILER} ${folder}/libhs.so SYMBOLIC)
  set(VECTORSCAN_COMPILER ${folder}/libhs.so)
endif()
target_link_libraries(vectorscan INTERFACE ${VECTORSCAN_RUNTIME})
target_link_libraries(vectorscan_compiler INTERFACE ${VECTORSCAN_COMPILER})
