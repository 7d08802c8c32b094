file(GLOB sources CONFIGURE_DEPENDS *.cc crash/*.cc cuda/*.cc heap/*.cc python/*.cc terminal/*.cc)
add_library(injector SHARED ${sources})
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
