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

get_target_property(sources analyzer SOURCES)
list(FILTER sources EXCLUDE REGEX
  "/analyzer/(comparison/|reports/(ci/|comparison_|rule_listing)|triage/[^k])")
set_target_properties(analyzer PROPERTIES SOURCES "${sources}")

# Traced comparisons help to guess the numbers in a binary file, and only slow down the rest.
target_compile_options(analyzer PRIVATE -fno-sanitize-coverage=trace-cmp)
target_compile_options(recording_writer PRIVATE -fno-sanitize-coverage=trace-cmp)

# Parsing these headers is most of the time that a file takes.
target_precompile_headers(analyzer PRIVATE <algorithm> <filesystem> <functional> <map> <memory>
  <optional> <set> <span> <variant> <vector> <fmt/format.h> <fmt/ranges.h> <re2/re2.h>)
