# Like a driver: optimized, and with no unwind tables. It keeps its symbols, for the tests to read.
add_library(tableless SHARED tableless.cc)
target_compile_options(tableless PRIVATE -g0 -fno-exceptions -fno-asynchronous-unwind-tables
  -fno-unwind-tables)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(tableless PRIVATE -fno-omit-frame-pointer)
endif()

add_executable(through_tableless through_tableless.cc)
target_link_libraries(through_tableless PRIVATE tableless)

add_executable(odd_stacks odd_stacks.cc)
foreach(size 200 400)
  add_library(plugin_${size} MODULE plugin.cc)
  target_compile_definitions(plugin_${size} PRIVATE FRAME_SIZE=${size})
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)  # it generates machine code
  add_executable(generated_code generated_code.cc)
  if(LIBUNWIND_HEADERS)
    target_compile_options(generated_code PRIVATE -idirafter ${LIBUNWIND_HEADERS})
    target_compile_definitions(generated_code PRIVATE LIBUNWIND="${LIBUNWIND}")
  endif()
endif()
