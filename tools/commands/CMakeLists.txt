find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

add_library(shmctl_commands STATIC
            append.cpp arguments.cpp call.cpp cli.cpp config.cpp connection.cpp edit.cpp entries.cpp
            introspection.cpp keys.cpp keyspace.cpp pending.cpp prompt.cpp range.cpp read.cpp
            read_options.cpp render.cpp reply.cpp session.cpp shell.cpp table.cpp wait.cpp words.cpp
            xgroup.cpp xinfo.cpp)
target_link_libraries(shmctl_commands PUBLIC shmctl_text
                      PRIVATE shmctl_transfer PkgConfig::hiredis PkgConfig::libedit)
