file(GLOB writers CONFIGURE_DEPENDS environment.cc secrets.cc secrets/*.cc *_writer.cc)
add_library(recording_writer STATIC ${writers})
cutriage_publish_headers(recording_writer)
cutriage_runs_in_job(recording_writer)

if(NOT CUTRIAGE_INJECTOR_ONLY)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(REMOVE_ITEM sources ${writers})
  add_library(recording STATIC ${sources})
  target_link_libraries(recording PUBLIC recording_writer fmt::fmt
    PRIVATE nlohmann_json::nlohmann_json)
endif()
