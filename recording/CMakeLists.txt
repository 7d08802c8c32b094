add_library(recording_writer STATIC environment.cc process_writer.cc)
cutriage_publish_headers(recording_writer)
cutriage_runs_in_job(recording_writer)

if(NOT CUTRIAGE_INJECTOR_ONLY)
  add_library(recording STATIC
    files.cc output_buffer.cc process_reader.cc process_stacks.cc run_folder.cc run_summary.cc)
  target_link_libraries(recording PUBLIC recording_writer fmt::fmt
    PRIVATE nlohmann_json::nlohmann_json)
endif()
