# scripts/fuzz builds these. Any other build only knows how to compile them, for the linter.
file(GLOB targets CONFIGURE_DEPENDS *_fuzzer.cc)
add_library(fuzz_harness STATIC EXCLUDE_FROM_ALL harness.cc)
target_link_libraries(fuzz_harness PUBLIC analyzer PkgConfig::RE2)
foreach(source IN LISTS targets)
  get_filename_component(target ${source} NAME_WE)
  add_executable(${target} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${target} PRIVATE fuzz_harness)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  list(APPEND fuzzers ${target})
endforeach()
add_custom_target(fuzzers)
add_dependencies(fuzzers ${fuzzers})
if(NOT CUTRIAGE_FUZZ)
  return()
endif()

# Traced comparisons help to guess the numbers in a binary file, and only slow down the rest.
foreach(target recording_writer secrets model bytes edit rulebook logs recordings verdict test_runs
    inputs compare triage reports)
  target_compile_options(${target} PRIVATE -fno-sanitize-coverage=trace-cmp)
endforeach()
