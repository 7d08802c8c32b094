file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(cutriage ${sources})
cutriage_publish_headers(cutriage . PRIVATE)
cutriage_runs_outside_job(cutriage)
target_compile_definitions(cutriage PRIVATE CUTRIAGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cutriage PRIVATE controller doctor jupyter slurm prepared_rules CLI11::CLI11
  ${CMAKE_DL_LIBS})
add_dependencies(cutriage injector)
set_target_properties(cutriage PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
