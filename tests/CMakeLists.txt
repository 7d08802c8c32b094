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
file(GLOB property_tests CONFIGURE_DEPENDS properties/*_test.cc)
add_executable(property_tests ${property_tests})
target_link_libraries(property_tests PRIVATE analyzer PkgConfig::RE2 rapidcheck GTest::gtest_main)
target_compile_options(property_tests PRIVATE -O0 -g0)

file(GLOB unit_tests CONFIGURE_DEPENDS */*_test.cc)
list(REMOVE_ITEM unit_tests ${property_tests})
add_executable(unit_tests ${unit_tests} ../injector/cuda/call_clock.cc)
target_link_libraries(unit_tests PRIVATE analyzer experiments supervisor PkgConfig::RE2 GTest::gmock GTest::gtest_main)
target_include_directories(unit_tests PRIVATE $<TARGET_PROPERTY:injector,INTERFACE_INCLUDE_DIRECTORIES>)
if(CUDA_HEADERS)
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDA_HEADERS})
endif()
