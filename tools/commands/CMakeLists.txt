add_library(shmctl_commands STATIC
            append.cpp arguments.cpp call.cpp config.cpp connection.cpp edit.cpp entries.cpp
            introspection.cpp keys.cpp keyspace.cpp pending.cpp range.cpp read.cpp read_options.cpp
            reply.cpp session.cpp table.cpp wait.cpp words.cpp xgroup.cpp xinfo.cpp)
target_link_libraries(shmctl_commands PUBLIC shmctl_text PRIVATE PkgConfig::hiredis)
