# What `cmake --install` and CPack lay down. The result can be moved to any prefix.

include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/shmstream)

install(DIRECTORY engine/include/shmstream TYPE INCLUDE)
install(TARGETS shmstream EXPORT shmstream-static-targets)
install(TARGETS shmstream_shared EXPORT shmstream-shared-targets)
install(EXPORT shmstream-static-targets NAMESPACE shmstream:: DESTINATION ${config_dir})
install(EXPORT shmstream-shared-targets NAMESPACE shmstream:: DESTINATION ${config_dir})

configure_package_config_file(cmake/shmstream-config.cmake.in shmstream-config.cmake
                              INSTALL_DESTINATION ${config_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(shmstream-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/shmstream-config.cmake
              ${PROJECT_BINARY_DIR}/shmstream-config-version.cmake cmake/Dependencies.cmake
        DESTINATION ${config_dir})

file(RELATIVE_PATH libdir_to_includedir
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/shmstream.pc.in shmstream.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/shmstream.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET shmctl)
  install(TARGETS shmctl)
  install(FILES packaging/shmctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES packaging/shmctl.bash RENAME shmctl
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES packaging/alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/shmstream)
  install(FILES packaging/shmstream-checkpoint@.service DESTINATION lib/systemd/system)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The shmstream project" CACHE STRING "The package's maintainer")
  set(CPACK_PACKAGE_DESCRIPTION "An ordered log with consumer groups, shared by the processes of
one host. This package has the C and C++ library, its headers, and shmctl.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # For linking the static library.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, liburing-dev, libxxhash-dev, pkg-config")
  include(CPack)
endif()
