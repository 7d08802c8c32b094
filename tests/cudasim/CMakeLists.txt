# The simulated libraries have the real ones' names, and live in build/cudasim.
set(cudasim_folder ${PROJECT_BINARY_DIR}/cudasim)
include_directories(.)
# Every function keeps its frame, as the real ones do, which have more to do.
add_compile_options(-fno-optimize-sibling-calls)

function(cudasim_library target soname folder)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PUBLIC include)
  target_link_options(${target} PRIVATE "LINKER:-soname,${soname},-Bsymbolic-functions")
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} pthread)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${soname} NO_SONAME ON
    LIBRARY_OUTPUT_DIRECTORY ${cudasim_folder}/${folder})
endfunction()

# Exports only the names, under the version if there is one.
function(cudasim_symbol_version target version names)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${version} { global: ${names}; local: *; };\n")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
endfunction()

function(cudasim_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE include)
endfunction()

# Makes cudasim_NAME_code from the sources, with a stub for each other function of tables/NAME.txt.
function(cudasim_code name)
  set(table ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
  add_custom_command(OUTPUT ${table} DEPENDS expand-table tables/${name}.txt ${ARGN}
    COMMAND ./expand-table tables/${name}.txt ${table} ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  cudasim_objects(cudasim_${name}_code ${ARGN} stubs.cc ${table})
  set_property(SOURCE stubs.cc PROPERTY COMPILE_OPTIONS -O1 -g0)
  target_compile_definitions(cudasim_${name}_code PRIVATE CUDASIM_TABLE="${table}")
endfunction()

cudasim_objects(cudasim_machine machine.cc)
cudasim_objects(cudasim_handle libraries/handle.cc)
set(machine $<TARGET_OBJECTS:cudasim_machine>)

file(GLOB driver CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} driver/*.cc)
cudasim_code(driver ${driver})
cudasim_library(cudasim_driver libcuda.so.1 . $<TARGET_OBJECTS:cudasim_driver_code> ${machine})
cudasim_symbol_version(cudasim_driver "" "cu*")
target_link_options(cudasim_driver PRIVATE -s)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Only the chain of frames leads through it, as through the real one.
  target_compile_options(cudasim_driver_code PRIVATE -g0 -fno-omit-frame-pointer -fno-exceptions
    -fno-unwind-tables -fno-asynchronous-unwind-tables)
endif()

cudasim_code(nvml nvml.cc nvml_health.cc)
cudasim_library(cudasim_nvml libnvidia-ml.so.1 . $<TARGET_OBJECTS:cudasim_nvml_code> ${machine})

# A library that launches kernels of its own.
function(cudasim_client target soname name)
  cudasim_library(${target} ${soname} . $<TARGET_OBJECTS:cudasim_${name}_code>
    $<TARGET_OBJECTS:cudasim_handle> ${machine})
  target_link_libraries(${target} PRIVATE cudasim_driver)
  if(ARGN)
    cudasim_symbol_version(${target} ${soname} ${ARGN})
  endif()
endfunction()

cudasim_code(nccl libraries/nccl.cc libraries/communicator.cc)
cudasim_client(cudasim_nccl libnccl.so.2 nccl)
target_link_options(cudasim_nccl PRIVATE "LINKER:-Bno-symbolic")

set(cupti cupti.cc)
if(CUPTI_HEADERS)
  list(APPEND cupti cupti_activity.cc)
  set_property(SOURCE cupti_activity.cc PROPERTY INCLUDE_DIRECTORIES ${CUDA_HEADERS} ${CUPTI_HEADERS})
  set_property(SOURCE cupti_activity.cc PROPERTY COMPILE_OPTIONS -w)
endif()
cudasim_code(cupti ${cupti})
foreach(release 12 13)
  cudasim_client(cudasim_cupti_${release} libcupti.so.${release} cupti "cupti*")
endforeach()
cudasim_library(cudasim_profiler libstandin.so . profiler.cc)
target_link_libraries(cudasim_profiler PRIVATE cudasim_cupti_13)

set(runtime runtime/devices.cc runtime/kernels.cc runtime/memory.cc)
cudasim_code(runtime ${runtime} runtime/properties.cc)
set(runtime_code runtime/release.cc $<TARGET_OBJECTS:cudasim_runtime_code> ${machine})
function(cudasim_runtime name number soname symbol_version)
  cudasim_library(cudasim_runtime_${name} ${soname} ${name} ${runtime_code})
  target_compile_definitions(cudasim_runtime_${name} PRIVATE CUDASIM_VERSION=${number})
  target_link_options(cudasim_runtime_${name} PRIVATE -s)
  set_target_properties(cudasim_runtime_${name} PROPERTIES BUILD_RPATH ${cudasim_folder}
    EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(cudasim_runtime_${name} cudasim_driver)
  if(symbol_version)
    cudasim_symbol_version(cudasim_runtime_${name} ${symbol_version} "cuda*; __cuda*")
  endif()
endfunction()

add_library(cudasim_runtime_static STATIC ${runtime_code})
target_compile_definitions(cudasim_runtime_static PRIVATE CUDASIM_VERSION=13000)
target_include_directories(cudasim_runtime_static PUBLIC include)
target_link_options(cudasim_runtime_static INTERFACE "LINKER:-rpath,${cudasim_folder}")
target_link_libraries(cudasim_runtime_static INTERFACE ${CMAKE_DL_LIBS})
add_dependencies(cudasim_runtime_static cudasim_driver)

cudasim_runtime(unversioned 8000 libcudart.so.8.0 "")
foreach(release 8.0:8000 9.2:9020 10.2:10020 11.0:11080 12:12090 13:13000 99:99000)
  string(REPLACE ":" ";" release ${release})
  list(GET release 0 name)
  list(GET release 1 number)
  cudasim_runtime(${name} ${number} libcudart.so.${name} libcudart.so.${name})
endforeach()
# Wheels give their copy of the runtime a name of its own.
cudasim_runtime(renamed 11080 libcudart-0a1b2c3d.so.11.0 libcudart.so.11.0)

# Only frameworks need the rest, and they do not run on emulated machines.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

foreach(name cublas cublaslt cudnn)
  cudasim_code(${name} libraries/${name}.cc)
endforeach()
cudasim_client(cudasim_cudnn libcudnn.so.9 cudnn "cudnn*")
set(simulated cudasim_driver cudasim_nvml cudasim_nccl cudasim_cudnn)
foreach(release 12 13)
  cudasim_client(cudasim_cublas_${release} libcublas.so.${release} cublas "cublas*")
  cudasim_client(cudasim_cublaslt_${release} libcublasLt.so.${release} cublaslt "cublas*")
  foreach(name runtime cupti cublas cublaslt)
    list(APPEND simulated cudasim_${name}_${release})
  endforeach()
endforeach()

# What scripts/simulate needs.
cudasim_library(cudasim_redirect libredirect.so . redirect.cc)
list(TRANSFORM simulated REPLACE "(.+)" "\"$<TARGET_FILE:\\1>\"" OUTPUT_VARIABLE paths)
list(JOIN paths "," paths)
target_compile_definitions(cudasim_redirect PRIVATE "CUDASIM_LIBRARIES=${paths}")
target_compile_options(cudasim_redirect PRIVATE -ffreestanding -fno-stack-protector)
target_link_options(cudasim_redirect PRIVATE -nostdlib "LINKER:--as-needed")
configure_file(jax_plugin.py ${PROJECT_BINARY_DIR}/cudasim/python/jax_plugins/cudasim.py COPYONLY)
add_custom_target(cudasim DEPENDS cudasim_redirect cudasim_profiler ${simulated})

# The same sources must compile against NVIDIA's own headers. The files that are left out have no
# header's types.
if(CUDA_HEADERS AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  list(REMOVE_ITEM driver driver/entry_points.cc)
  add_library(cudasim_against_toolkit OBJECT ${driver} ${runtime})
  target_include_directories(cudasim_against_toolkit SYSTEM PRIVATE ${CUDA_HEADERS})
  target_compile_options(cudasim_against_toolkit PRIVATE -O0 -g0)
  set_target_properties(cudasim_against_toolkit PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  if(CUPTI_HEADERS)
    target_include_directories(cudasim_against_toolkit SYSTEM PRIVATE ${CUPTI_HEADERS})
    target_sources(cudasim_against_toolkit PRIVATE cupti.cc profiler.cc)
  endif()
endif()
