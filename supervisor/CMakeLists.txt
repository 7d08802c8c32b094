file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(supervisor STATIC ${sources})
cutriage_publish_headers(supervisor)
target_link_libraries(supervisor PUBLIC recording symbols)
# Lazy binding would need pages that a tracer has not locked.
target_link_options(supervisor INTERFACE LINKER:-z,now)
