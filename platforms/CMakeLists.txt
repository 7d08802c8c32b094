file(GLOB jupyter_python CONFIGURE_DEPENDS jupyter/*.py)
cutriage_embed(jupyter_python.inc ${jupyter_python})

cutriage_component(controller controller USES pipeline PRIVATELY nlohmann_json::nlohmann_json)
cutriage_component(jupyter jupyter USES pipeline EMBEDS jupyter_python.inc)
cutriage_component(slurm slurm USES pipeline)
cutriage_component(doctor doctor USES pipeline PRIVATELY nlohmann_json::nlohmann_json)
# doctor loads the injector's CUPTI back end at run time, so it needs only that header.
target_include_directories(doctor PRIVATE ${PROJECT_BINARY_DIR}/include/injector)
target_link_libraries(doctor PRIVATE ${CMAKE_DL_LIBS})
