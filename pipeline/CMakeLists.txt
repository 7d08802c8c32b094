cutriage_component(pipeline . USES analyzer confirm supervisor)
target_compile_definitions(pipeline PRIVATE CUTRIAGE_VERSION="${PROJECT_VERSION}")
