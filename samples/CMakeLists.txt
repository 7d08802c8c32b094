set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
add_compile_options(-O2 -g)

foreach(sample inlined_fault grow_until_refused load_shards)
  add_executable(${sample} ${sample}.cc)
  target_link_libraries(${sample} PRIVATE pthread)
endforeach()

# Each CUDA sample is built for the simulator, and with a toolkit also for its real runtime.
foreach(sample device_oom training_loop)
  add_executable(${sample} ${sample}.cc)
  target_link_libraries(${sample} PRIVATE cudasim_runtime_13)
  if(CUDA_HEADERS)
    add_executable(${sample}_toolkit ${sample}.cc)
    target_link_libraries(${sample}_toolkit PRIVATE CUDA::cudart)
    set_target_properties(${sample}_toolkit PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()

add_executable(assorted_bugs assorted_bugs.cc)
add_executable(assorted_bugs_unoptimized assorted_bugs.cc)
target_compile_options(assorted_bugs_unoptimized PRIVATE -O0)
set_target_properties(assorted_bugs_unoptimized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
foreach(build assorted_bugs assorted_bugs_unoptimized)
  target_compile_options(${build} PRIVATE -UNDEBUG)
  target_link_libraries(${build} PRIVATE cudasim_runtime_13 pthread)
endforeach()

# nvcc's code is compiled once, and linked to the simulated runtime and to both of the toolkit's.
if(CUDA_HEADERS AND CUDAToolkit_NVCC_EXECUTABLE)
  add_custom_command(OUTPUT kernel_faults.o DEPENDS kernel_faults.cu check_cuda.h
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 -g -lineinfo -Xcompiler -fPIC
      -c ${CMAKE_CURRENT_SOURCE_DIR}/kernel_faults.cu -o kernel_faults.o)
  foreach(build kernel_faults:cudasim_runtime_13 kernel_faults_toolkit:CUDA::cudart
      kernel_faults_static:CUDA::cudart_static)
    string(REGEX MATCH "([^:]+):(.*)" build ${build})
    add_executable(${CMAKE_MATCH_1} ${CMAKE_CURRENT_BINARY_DIR}/kernel_faults.o)
    set_target_properties(${CMAKE_MATCH_1} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(${CMAKE_MATCH_1} PRIVATE ${CMAKE_MATCH_2})
  endforeach()
endif()
