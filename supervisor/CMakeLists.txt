add_library(supervisor STATIC
  child_process.cc crash_service.cc job_folder.cc launch.cc name_stacks.cc output_capture.cc
  preload.cc relay.cc signal_forwarding.cc snapshot.cc supervise.cc witness.cc)
cutriage_publish_headers(supervisor)
target_link_libraries(supervisor PUBLIC recording symbols)
