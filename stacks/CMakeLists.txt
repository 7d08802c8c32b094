if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR}.cc)
  message(FATAL_ERROR "cutriage runs on x86_64, ppc64le and aarch64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc arch/*.cc python/*.cc)
add_library(stacks STATIC ${sources})
cutriage_publish_headers(stacks)
cutriage_runs_in_job(stacks)
