# A component is a folder and a library. The source root is on no include path: a component sees its
# own headers and those of what it links, and links only what was declared before it. So a cycle
# between folders does not build.

# Gives TARGET, and whatever links it, the headers of FOLDER by their paths from the source root.
function(cutriage_publish_headers target folder scope)
  get_filename_component(folder ${folder} ABSOLUTE)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${folder})
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  get_filename_component(parent ${root}/${path} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${folder} ${root}/${path} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# For code that runs inside the job, where there is no C++ runtime to rely on.
function(cutriage_runs_in_job target)
  target_compile_options(${target} PRIVATE
    -fno-exceptions -fno-rtti -fno-threadsafe-statics -fasynchronous-unwind-tables
    -fvisibility=hidden -ftls-model=initial-exec -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
endfunction()

# For all other code. Most of its build time would go to the same headers and templates in each
# file. So the headers are precompiled, and the files of a target are compiled as one: names in
# their unnamed namespaces must differ. With BESIDE_JOB, CUTRIAGE_QUICK leaves it optimized.
function(cutriage_runs_outside_job target)
  target_compile_options(${target} PRIVATE -pthread -fPIC)  # as the precompiled header has them
  if(CUTRIAGE_QUICK AND NOT BESIDE_JOB IN_LIST ARGN)
    target_compile_options(${target} PRIVATE -O0 -g0)
  endif()
  if(CUTRIAGE_SANITIZE)
    target_compile_options(${target} PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all -g1)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
  # Builds for release share their work through ccache, which a precompiled header would prevent.
  if(NOT CUTRIAGE_PORTABLE_TOOLCHAIN AND NOT (CUTRIAGE_QUICK AND BESIDE_JOB IN_LIST ARGN))
    if(target STREQUAL precompiled)
      target_precompile_headers(precompiled PRIVATE <algorithm> <chrono> <filesystem> <functional>
        <map> <memory> <optional> <ranges> <set> <span> <sstream> <variant> <vector>
        <fmt/format.h> <fmt/ranges.h> <re2/re2.h>)
    else()
      target_precompile_headers(${target} REUSE_FROM precompiled)
    endif()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CUTRIAGE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(CUTRIAGE_PORTABLE_TOOLCHAIN)
    # Absolute paths in the unity file would keep ccache from serving another checkout. CMake 4
    # avoids them by putting the source root on the include path, so other builds do without.
    set_target_properties(${target} PROPERTIES UNITY_BUILD_RELOCATABLE ON)
  endif()
  # One file's constants are in scope in the next. clang-tidy checks each file alone for shadowing.
  target_compile_options(${target} PRIVATE -Wno-shadow)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC would start to collect its garbage at 128 MiB, which takes a tenth of its time.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage --param=ggc-min-heapsize=786432)
  endif()
endfunction()

# cutriage_component(TARGET FOLDER [IN_JOB | BESIDE_JOB] [USES target...] [PRIVATELY target...]
#                    [EMBEDS file.inc...])
function(cutriage_component target folder)
  cmake_parse_arguments(the "IN_JOB;BESIDE_JOB" "" "USES;PRIVATELY;EMBEDS" ${ARGN})
  foreach(used IN LISTS the_USES the_PRIVATELY)
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${target} uses ${used}, which must be declared first")
    endif()
  endforeach()
  get_filename_component(folder ${folder} ABSOLUTE)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(${target} STATIC ${sources} ${the_EMBEDS})
  cutriage_publish_headers(${target} ${folder} PUBLIC)
  target_link_libraries(${target} PUBLIC ${the_USES} PRIVATE ${the_PRIVATELY})
  if(the_EMBEDS)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  if(the_IN_JOB)
    cutriage_runs_in_job(${target})
  elseif(the_BESIDE_JOB)
    cutriage_runs_outside_job(${target} BESIDE_JOB)
  else()
    cutriage_runs_outside_job(${target})
  endif()
endfunction()

# Writes OUTPUT, an initializer {"name", "content"} for each of the other files.
function(cutriage_embed output)
  list(JOIN ARGN "|" files)
  add_custom_command(OUTPUT ${output} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${files}
      -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
endfunction()
