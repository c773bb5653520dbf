pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

add_library(shmctl_shell STATIC cli.cpp prompt.cpp render.cpp shell.cpp)
target_link_libraries(shmctl_shell PUBLIC shmctl_commands shmctl_io PRIVATE PkgConfig::libedit)
