# Built by scripts/bench.
add_executable(malloc_loop EXCLUDE_FROM_ALL malloc_loop.cc)
add_library(malloc_loop_module MODULE EXCLUDE_FROM_ALL malloc_loop.cc)
add_library(idle_runtime SHARED EXCLUDE_FROM_ALL idle_runtime.cc)
add_executable(cuda_calls EXCLUDE_FROM_ALL cuda_calls.cc)
target_link_libraries(cuda_calls PRIVATE idle_runtime)
add_custom_target(benchmarks DEPENDS cutriage cuda_calls malloc_loop malloc_loop_module)
