# The order in which the rule files are tried; see rules/order.txt.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/order.txt)
file(STRINGS ${PROJECT_SOURCE_DIR}/rules/order.txt rule_files REGEX "^[^#]")
list(TRANSFORM rule_files PREPEND ${PROJECT_SOURCE_DIR}/rules/)
file(GLOB unlisted CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.yaml)
list(REMOVE_ITEM unlisted ${rule_files})
if(unlisted)
  message(FATAL_ERROR "Add ${unlisted} to rules/order.txt")
endif()
cutriage_embed(built_in_rules.inc ${rule_files})
cutriage_embed(sandbox_prelude.inc ${CMAKE_CURRENT_SOURCE_DIR}/verdict/prelude.lua)
cutriage_embed(report_style.inc ${CMAKE_CURRENT_SOURCE_DIR}/reports/html/report.css)

set(json nlohmann_json::nlohmann_json)
cutriage_component(model model USES recording_store symbols)
cutriage_component(bytes bytes USES os PRIVATELY ${json} PkgConfig::ARCHIVE PkgConfig::YAML)
cutriage_component(edit edit USES text)
cutriage_component(rulebook rulebook USES edit model PRIVATELY PkgConfig::YAML vectorscan xxhash_headers
  EMBEDS built_in_rules.inc)
cutriage_component(logs logs USES bytes rulebook PRIVATELY xxhash_headers)
cutriage_component(recordings recordings USES logs PRIVATELY ${json})
cutriage_component(verdict verdict USES logs PRIVATELY PkgConfig::LUA EMBEDS sandbox_prelude.inc)
cutriage_component(test_runs test_runs USES verdict PRIVATELY PkgConfig::PUGIXML)
cutriage_component(inputs inputs USES recordings test_runs)
cutriage_component(compare compare USES recordings)
cutriage_component(triage triage USES inputs PRIVATELY PkgConfig::YAML)
cutriage_component(reports reports USES compare triage PRIVATELY ${json} PkgConfig::PUGIXML
  EMBEDS report_style.inc)

add_library(analyzer INTERFACE)
target_link_libraries(analyzer INTERFACE reports)

# A program that links prepared_rules starts with the built-in rules parsed and compiled.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "With no emulator to prepare the rules, cutriage will read logs slowly")
  add_library(prepared_rules INTERFACE)
  return()
endif()
add_executable(prepare_rules prepare_rules.cc)
target_link_libraries(prepare_rules PRIVATE vectorscan_compiler logs)  # the compiler holds the runtime too
cutriage_runs_outside_job(prepare_rules)
add_custom_command(OUTPUT prepared_rules.cc COMMAND prepare_rules prepared_rules.cc
  DEPENDS prepare_rules VERBATIM)
add_library(prepared_rules OBJECT prepared_rules.cc)
target_link_libraries(prepared_rules PRIVATE rulebook)
