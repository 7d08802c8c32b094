file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(experiments STATIC ${sources})
cutriage_publish_headers(experiments)
target_link_libraries(experiments PUBLIC analyzer supervisor
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::RE2)
