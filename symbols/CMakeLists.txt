file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(symbols STATIC ${sources})
cutriage_publish_headers(symbols)
target_link_libraries(symbols PUBLIC stacks PRIVATE PkgConfig::LIBDW fmt::fmt)
