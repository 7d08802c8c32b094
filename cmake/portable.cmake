# What a build with cmake/toolchains/portable.cmake does differently, so that its result runs on any
# system with glibc 2.17.
set(toolchain ${CUTRIAGE_PORTABLE_TOOLCHAIN})

if(CUTRIAGE_INJECTOR_ONLY)
  return()
endif()

foreach(target os supervisor symbols)
  target_compile_options(${target} PRIVATE -include ${CMAKE_CURRENT_LIST_DIR}/old_glibc.h)
endforeach()

# The shared libarchive would bring libxml2 and ICU, for formats that are never read.
set(archive ${toolchain}/lib/libarchive.a -L${toolchain}/lib -lcrypto -lzstd -llz4 -lbz2 -llzma -lz)
set_target_properties(PkgConfig::ARCHIVE PROPERTIES INTERFACE_LINK_LIBRARIES "${archive}")

target_link_libraries(bytes PRIVATE ${toolchain}/lib/libiconv.so)
target_link_libraries(text PRIVATE pthread rt)

# manylinux allows no symbol of a libstdc++ that is new enough for C++20, even from a bundled one.
# So ours is static, and hidden from the one that RE2, fmt and pugixml use.
target_link_options(text INTERFACE -static-libstdc++
  "LINKER:--as-needed,--exclude-libs,ALL,--compress-debug-sections=zlib")

# The old kind of search path outranks LD_LIBRARY_PATH, which is the job's to set.
target_link_options(text INTERFACE LINKER:--disable-new-dtags)
set_target_properties(cutriage prepare_rules PROPERTIES BUILD_RPATH ${toolchain}/lib)
set_target_properties(cutriage PROPERTIES INSTALL_RPATH $ORIGIN/../lib/cutriage)

find_program(PYTHON python3 HINTS ${Python_ROOT_DIR}/bin REQUIRED)
install(CODE "execute_process(COMMAND [[${PYTHON}]] [[${PROJECT_SOURCE_DIR}/scripts/bundle.py]]
  install [[${toolchain}]] \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" [[$<TARGET_FILE:cutriage>]]
  COMMAND_ERROR_IS_FATAL ANY)")
