add_executable(cutriage
  analysis.cc analyze.cc compare.cc confirm.cc main.cc output.cc preflight.cc progress_line.cc report_crash.cc rules.cc run.cc)
target_sources(cutriage PRIVATE triage.cc triage_output.cc)
target_sources(cutriage PRIVATE dump.cc examples.cc one_report.cc preload_path.cc)
target_sources(cutriage PRIVATE outcome.cc run_variables.cc)
target_sources(cutriage PRIVATE slurm/diagnose_job.cc slurm/logs.cc slurm/recordings.cc slurm/records.cc)
cutriage_publish_headers(cutriage)
target_compile_definitions(cutriage PRIVATE CUTRIAGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cutriage PRIVATE analyzer experiments supervisor CLI11::CLI11 ${CMAKE_DL_LIBS})
add_dependencies(cutriage injector)
set_target_properties(cutriage PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_CROSSCOMPILING)
  add_executable(prepare_rules prepare_rules.cc)
  target_link_libraries(prepare_rules PRIVATE analyzer PkgConfig::RE2)
  add_custom_command(OUTPUT prepared_rules.cc COMMAND prepare_rules prepared_rules.cc
    DEPENDS prepare_rules VERBATIM)
  target_sources(cutriage PRIVATE prepared_rules.cc)
endif()
