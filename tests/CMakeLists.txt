add_subdirectory(cudasim)
add_subdirectory(programs)
# Tests for another machine run its programs, and nothing below.
if(CUTRIAGE_INJECTOR_ONLY OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_subdirectory(fuzz)

find_package(GTest REQUIRED)
add_executable(googletest_job programs/googletest_job.cc)
target_compile_options(googletest_job PRIVATE -O0 -g)
target_link_libraries(googletest_job PRIVATE cudasim_runtime_13 GTest::gtest_main)
set_target_properties(googletest_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)

find_package(rapidcheck REQUIRED)
file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS *_test.cc)
add_executable(unit_tests ${unit_tests} ../injector/cuda/call_clock.cc)
target_link_libraries(unit_tests PRIVATE analyzer confirm controller doctor jupyter slurm prepared_rules
  nlohmann_json::nlohmann_json rapidcheck GTest::gmock GTest::gtest_main)
target_include_directories(unit_tests PRIVATE $<TARGET_PROPERTY:injector,INTERFACE_INCLUDE_DIRECTORIES>)
add_dependencies(unit_tests idle_threads)
set_source_files_properties(supervisor/kill_trap_test.cc PROPERTIES
  COMPILE_DEFINITIONS IDLE_THREADS="$<TARGET_FILE:idle_threads>")
if(CUDA_HEADERS)
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDA_HEADERS})
endif()
target_compile_options(unit_tests PRIVATE -O0 -g0)
target_precompile_headers(unit_tests PRIVATE <filesystem> <fmt/format.h> <gmock/gmock.h> <gtest/gtest.h>)

include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit)
# The system's own Python, which has the packages that scripts/test installs.
add_test(NAME end_to_end COMMAND /usr/bin/python3 -m pytest --numprocesses auto WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(end_to_end PROPERTIES LABELS e2e RUN_SERIAL ON TIMEOUT 1800)
