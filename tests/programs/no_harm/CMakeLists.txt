if(CMAKE_CROSSCOMPILING)
  return()
endif()
include_directories(..)

add_executable(habits habits.cc process_habits.cc thread_habits.cc)
target_link_libraries(habits PRIVATE cudasim_runtime_13)
add_executable(random_moment random_moment.cc)
target_link_libraries(random_moment PRIVATE cudasim_runtime_13)

add_executable(identity identity.cc)
add_executable(identity_static identity.cc)
target_link_options(identity_static PRIVATE -static)
set_target_properties(identity_static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The second is found only through the first one's own search path.
add_library(opens_by_name MODULE opens_by_name.cc)
set_target_properties(opens_by_name PROPERTIES BUILD_RPATH "$ORIGIN/private")
add_library(private_part MODULE ../unwinding/plugin.cc)
target_compile_definitions(private_part PRIVATE FRAME_SIZE=8)
set_target_properties(private_part PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/private)

add_library(strict_allocator SHARED strict_allocator.cc)
