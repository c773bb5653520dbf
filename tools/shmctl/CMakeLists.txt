find_package(CLI11 REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_extra libevent_core)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(shmctl ${sources})
target_link_libraries(shmctl PRIVATE shmctl_shell shmctl_gateway shmctl_transfer shmctl_bridge
                                     CLI11::CLI11 PkgConfig::libevent)
# CLI11 compiles apart, and lightly optimised: it runs once, on a few words.
set_source_files_properties(cli/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                      COMPILE_OPTIONS -Og)

if(NOT SHMSTREAM_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_link_libraries(shmctl PRIVATE mimalloc)
endif()
