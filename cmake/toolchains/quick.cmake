# For CMAKE_PROJECT_INCLUDE. Halves the time of a build that is only tested: what runs after the job
# is compiled without optimization. The injector and the test programs stay as users have them.
function(cutriage_compile_quickly)
  foreach(target analyzer cutriage experiments recording symbols)
    target_compile_options(${target} PRIVATE -O0 -g0)
  endforeach()
  # What is left is mostly the parsing of headers. Precompiling them defeats ccache, by which builds
  # for this machine share their work.
  if(CMAKE_CROSSCOMPILING)
    foreach(target analyzer cutriage experiments supervisor)
      target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
        <memory> <optional> <ranges> <set> <span> <sstream> <variant> <vector>)
    endforeach()
  endif()
endfunction()
cmake_language(DEFER CALL cutriage_compile_quickly)
