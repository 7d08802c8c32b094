# With -DCMAKE_SYSROOT=FOLDER, libraries come from there alone. scripts/sysroot makes such a folder.
if(CMAKE_SYSROOT)
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
  set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_SYSROOT}/usr/lib/${triple}/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)
  # The build runs prepare_rules, since a Vectorscan database serves one architecture.
  find_program(QEMU_USER qemu-${CMAKE_SYSTEM_PROCESSOR})
  if(QEMU_USER)
    set(CMAKE_CROSSCOMPILING_EMULATOR ${QEMU_USER} -cpu ${oldest_processor} -L ${CMAKE_SYSROOT})
  endif()
endif()
