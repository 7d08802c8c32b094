add_library(symbols STATIC
  debug_info.cc demangle.cc module_files.cc snapshot_unwinder.cc symbolizer.cc)
cutriage_publish_headers(symbols)
target_link_libraries(symbols PUBLIC stacks PRIVATE PkgConfig::LIBDW fmt::fmt)
