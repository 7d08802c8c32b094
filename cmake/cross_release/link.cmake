# Makes a build with Debian's cross compiler run on glibc 2.17, with no other library of the system's.
# It is compiled as ever, and what is shipped is linked against that glibc. So the linker names each
# newer function, and newer_glibc.cc has to supply it. scripts/cross-libraries makes the folder.
set(libraries ${CUTRIAGE_CROSS_LIBRARIES})
set(bundled ${PROJECT_BINARY_DIR}/lib/cutriage)
file(GLOB shared ${libraries}/lib/*)
foreach(library IN LISTS shared)
  get_filename_component(name ${library} NAME)
  configure_file(${library} ${bundled}/${name} COPYONLY)
endforeach()

# Each NAME is a static library of Debian's, or a file in the bundle.
function(cutriage_link_instead target)
  set(files)
  foreach(name IN LISTS ARGN)
    if(name MATCHES "\\.so")
      list(APPEND files ${bundled}/${name})
    else()
      list(APPEND files ${libraries}/debian/usr/lib/${triple}/lib${name}.a)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${files}")
endfunction()
cutriage_link_instead(PkgConfig::ARCHIVE archive zstd lz4 bz2 lzma z libnettle.so.8)
cutriage_link_instead(PkgConfig::LIBDW libdw.so.1 libelf.so.1)
cutriage_link_instead(PkgConfig::LUA lua5.4)
cutriage_link_instead(PkgConfig::PUGIXML pugixml)
cutriage_link_instead(PkgConfig::RE2 re2)
cutriage_link_instead(PkgConfig::UTF8PROC utf8proc)
cutriage_link_instead(PkgConfig::YAML yaml-cpp)
cutriage_link_instead(vectorscan hs_runtime)

add_library(stand_ins OBJECT ${CMAKE_CURRENT_LIST_DIR}/newer_glibc.cc ${CMAKE_CURRENT_LIST_DIR}/fmt.cc)
target_link_libraries(cutriage PRIVATE stand_ins pthread rt)
set(glibc ${libraries}/glibc)
set(old_glibc --sysroot=${glibc} -B${glibc}/usr/lib64 -L${glibc}/usr/lib64 -L${glibc}/lib64)
# That loader also insists on the library in which the linker found a symbol.
target_link_options(injector PRIVATE ${old_glibc})
if(TARGET cupti_back_end)
  target_link_options(cupti_back_end PRIVATE ${old_glibc})
endif()
target_link_options(cutriage PRIVATE ${old_glibc}
  -static-libstdc++ -static-libgcc LINKER:--as-needed,--exclude-libs,ALL,--compress-debug-sections=zlib
  # The old kind of search path outranks LD_LIBRARY_PATH, which is the job's to set.
  LINKER:--disable-new-dtags)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL ppc64le)
  # libstdc++ and libgcc need these for __float128, which cutriage never uses.
  foreach(name __frexpieee128 __strtoieee128 __strtoieee128_l __vsnprintfieee128
      __parse_hwcap_and_convert_at_platform)
    target_link_options(cutriage PRIVATE LINKER:--defsym=${name}=cutriage_lacks_float128)
  endforeach()
endif()
set_target_properties(cutriage PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib/cutriage)

install(DIRECTORY ${bundled} DESTINATION lib USE_SOURCE_PERMISSIONS)
find_program(PYTHON python3 REQUIRED)
install(CODE "execute_process(COMMAND [[${PYTHON}]] [[${PROJECT_SOURCE_DIR}/scripts/debian_licences.py]]
  [[${libraries}/debian]] \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" COMMAND_ERROR_IS_FATAL ANY)")
