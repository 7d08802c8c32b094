add_library(injector SHARED
  failures.cc job_folder.cc modules.cc process_file.cc settings.cc start.cc system_calls.cc
  crash/alternate_stacks.cc crash/bare_report.cc crash/capture.cc crash/current_exception.cc
  crash/dispositions.cc crash/exit_hooks.cc crash/guard.cc crash/handler.cc
  crash/program_handler.cc crash/supervisor_call.cc crash/unwind.cc
  cuda/call_recording.cc cuda/hooks.cc cuda/runtime_lookup.cc cuda/weak_probes.cc
  heap/hooks.cc heap/spare_arena.cc
  terminal/hooks.cc)
cutriage_publish_headers(injector)
cutriage_runs_in_job(injector)
target_link_libraries(injector PRIVATE recording_writer stacks gcc_s ${CMAKE_DL_LIBS} pthread)
# After the compiler's own folders, so that a cross build takes nothing but Boost from the host.
target_compile_options(injector PRIVATE -idirafter ${BOOST_HEADERS})
if(LIBUNWIND)
  target_compile_definitions(injector PRIVATE CUTRIAGE_LIBUNWIND="${LIBUNWIND}")
else()
  target_compile_definitions(injector PRIVATE CUTRIAGE_LIBUNWIND="libunwind.so.8")
endif()

# The preprocessor makes the version script from the table of CUDA runtimes.
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
add_custom_command(OUTPUT ${version_script}
  COMMAND ${CMAKE_CXX_COMPILER} -E -P -x c++ -I ${PROJECT_SOURCE_DIR}
    ${CMAKE_CURRENT_SOURCE_DIR}/cuda/versions.map.in -o ${version_script}
  DEPENDS cuda/versions.map.in cuda/call_table.h)
target_sources(injector PRIVATE ${version_script})

# -z now: lazy binding would run the loader, on a small stack, inside a signal handler.
target_link_options(injector PRIVATE -nodefaultlibs
  "LINKER:--as-needed,--no-undefined,--version-script=${version_script}"
  "LINKER:-z,now,-z,nodelete,-z,noexecstack")
target_link_libraries(injector PRIVATE c gcc)
set_target_properties(injector PROPERTIES
  OUTPUT_NAME cutriage
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${version_script})
