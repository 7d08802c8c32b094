# Always bin/ and lib/, never lib64/: the program and the injector find each other by those names.
install(TARGETS injector DESTINATION lib)
if(TARGET cupti_back_end)
  install(TARGETS cupti_back_end DESTINATION lib)
endif()
if(TARGET cutriage)
  install(TARGETS cutriage DESTINATION bin)
  install(FILES cli/completion/cutriage.bash DESTINATION share/bash-completion/completions
    RENAME cutriage COMPONENT completion)
  install(FILES cli/completion/cutriage.zsh DESTINATION share/zsh/site-functions
    RENAME _cutriage COMPONENT completion)
  install(FILES cli/completion/cutriage.fish DESTINATION share/fish/vendor_completions.d
    COMPONENT completion)
  if(NOT CUTRIAGE_PORTABLE_TOOLCHAIN AND NOT CUTRIAGE_CROSS_LIBRARIES)
    set_target_properties(cutriage PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endif()
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE NOTICES.md README.md
  DESTINATION share/doc/cutriage)
install(DIRECTORY docs DESTINATION share/doc/cutriage)

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME cutriage-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
