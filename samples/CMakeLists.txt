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
