file(GLOB sources CONFIGURE_DEPENDS *.cc crash/*.cc cuda/*.cc heap/*.cc python/*.cc tensors/*.cc
  terminal/*.cc)
add_library(injector SHARED ${sources} cuda/arch/${CMAKE_SYSTEM_PROCESSOR}.cc)
cutriage_publish_headers(injector . PUBLIC)
cutriage_runs_in_job(injector)
# libgcc's unwinder is linked in. The shared one would slow each start, and an old system's would keep
# the job from loading its own newer one.
target_link_libraries(injector PRIVATE recording_writer stacks gcc_eh pthread)
# Each CUDA call passes through all of these, and the calls between them would be a quarter of its cost.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(stack_room.cc cuda/blocks.cc cuda/captures.cc cuda/cpu_counter.cc
    cuda/devices.cc cuda/errors.cc cuda/invocation.cc cuda/kernels.cc cuda/launch_sites.cc
    cuda/real_functions.cc cuda/state.cc cuda/streams.cc python/call_sites.cc python/fingerprint.cc
    tensors/holders.cc tensors/hooks.cc tensors/modules.cc tensors/torch.cc tensors/tracker.cc
    tensors/tracking.cc
    PROPERTIES COMPILE_OPTIONS -flto)
  target_link_options(injector PRIVATE -flto -flto-partition=one)
endif()
# After the compiler's own folders, so that a cross build takes nothing but Boost from the host.
target_compile_options(injector PRIVATE -idirafter ${BOOST_HEADERS})
if(LIBUNWIND_HEADERS)
  # Last too: libunwind has an unwind.h, which must not hide the compiler's from Boost.
  target_compile_options(injector PRIVATE "SHELL:-idirafter ${LIBUNWIND_HEADERS}")
  target_compile_definitions(injector PRIVATE CUTRIAGE_LIBUNWIND="${LIBUNWIND}")
endif()
target_link_options(injector PRIVATE LINKER:--wrap=_Unwind_Find_FDE)  # see crash/unwind.cc

# The preprocessor makes the version script from the table of CUDA runtimes.
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
add_custom_command(OUTPUT ${version_script}
  COMMAND ${CMAKE_CXX_COMPILER} -E -P -x c++ -I ${PROJECT_SOURCE_DIR}
    ${CMAKE_CURRENT_SOURCE_DIR}/cuda/versions.map.in -o ${version_script}
  DEPENDS cuda/versions.map.in cuda/table/libraries.h tensors/symbols.h)
target_sources(injector PRIVATE ${version_script})

# -z now: lazy binding would run the loader, on a small stack, inside a signal handler.
target_link_options(injector PRIVATE -nodefaultlibs
  "LINKER:--as-needed,--no-undefined,--version-script=${version_script}"
  "LINKER:-z,now,-z,nodelete,-z,noexecstack"
  LINKER:-z,noseparate-code  # two mappings fewer for each process
  LINKER:--sort-section=name)  # for bulk.h
target_link_libraries(injector PRIVATE c gcc)
target_link_options(injector PRIVATE LINKER:--wrap=_dl_find_object)  # see find_object.cc

# A job may start programs on an older glibc, as in a container. That keeps these functions in other
# libraries, and its loader refuses a symbol whose version is newer or names another library. Linked
# against stubs, they have no version. The stubs are never loaded.
function(cutriage_link_by_name stub library)
  list(TRANSFORM ARGN REPLACE ".+" "extern \"C\" void \\0() {}\n")
  string(JOIN "" functions ${ARGN})
  file(CONFIGURE OUTPUT ${stub}.cc CONTENT "${functions}")
  add_library(${stub} MODULE ${CMAKE_CURRENT_BINARY_DIR}/${stub}.cc)
  set_target_properties(${stub} PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_VISIBILITY_PRESET default)
  target_link_options(${stub} PRIVATE -nostdlib LINKER:-soname,${library})
  add_dependencies(injector ${stub})
  target_link_options(injector PRIVATE LINKER:--no-as-needed,$<TARGET_FILE:${stub}>,--as-needed)
endfunction()
cutriage_link_by_name(dl_stub libdl.so.2 dladdr dladdr1 dlclose dlerror dlopen dlvsym)
cutriage_link_by_name(pthread_stub libpthread.so.0 pthread_attr_getstacksize pthread_key_create
  __pthread_key_create pthread_once pthread_setspecific pthread_sigmask)
set_target_properties(injector PROPERTIES
  OUTPUT_NAME cutriage
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${version_script})

# The CUPTI back end needs NVIDIA's headers, and is left out where there are none.
if(CUPTI_HEADERS)
  add_library(cupti_back_end MODULE cupti/back_end.cc)
  cutriage_publish_headers(cupti_back_end . PUBLIC)
  cutriage_runs_in_job(cupti_back_end)
  target_include_directories(cupti_back_end SYSTEM PRIVATE ${CUDA_HEADERS} ${CUPTI_HEADERS})
  target_compile_definitions(cupti_back_end PRIVATE
    CUTRIAGE_CUPTI_SONAME="libcupti.so.${CUDAToolkit_VERSION_MAJOR}" CUTRIAGE_CUPTI_PATH="${CUPTI_LIBRARY}")
  target_link_options(cupti_back_end PRIVATE -nodefaultlibs
    "LINKER:--as-needed,--no-undefined,-z,nodelete")
  target_link_libraries(cupti_back_end PRIVATE ${CMAKE_DL_LIBS} c gcc)
  set_target_properties(cupti_back_end PROPERTIES
    OUTPUT_NAME cutriage_cupti
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  add_dependencies(injector cupti_back_end)
endif()

# A folder for each name that glibc may give the processor, and for none, where a shell has expanded
# $PLATFORM. lib/recording/format/preload_path.h says why. A wheel cannot hold an empty folder.
set(platforms_x86_64 x86_64 haswell xeon_phi)
set(platforms_aarch64 aarch64)
set(platforms_ppc64le power8 power9 power10 power11)
foreach(platform "" ${platforms_${CMAKE_SYSTEM_PROCESSOR}})
  set(folder ${PROJECT_BINARY_DIR}/lib/cutriage-${platform})
  file(CONFIGURE OUTPUT ${folder}/README
    CONTENT "The path by which cutriage preloads libcutriage.so leads through this folder.\n")
  install(DIRECTORY ${folder} DESTINATION lib)
endforeach()
