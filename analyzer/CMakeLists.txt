function(cutriage_embed output)
  list(JOIN ARGN "|" files)
  add_custom_command(OUTPUT ${output} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${files}
      -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
endfunction()

file(GLOB rule_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.yaml)
cutriage_embed(built_in_rules.inc ${rule_files})
cutriage_embed(sandbox_prelude.inc ${CMAKE_CURRENT_SOURCE_DIR}/diagnosis/prelude.lua)
cutriage_embed(report_style.inc ${CMAKE_CURRENT_SOURCE_DIR}/reports/html/report.css)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(analyzer STATIC ${sources} built_in_rules.inc report_style.inc sandbox_prelude.inc)
cutriage_publish_headers(analyzer)
target_include_directories(analyzer PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(analyzer PUBLIC recording symbols
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::ARCHIVE PkgConfig::LUA PkgConfig::PUGIXML PkgConfig::RE2 PkgConfig::YAML)
