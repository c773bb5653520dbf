find_package(PkgConfig REQUIRED)
pkg_check_modules(base64 REQUIRED IMPORTED_TARGET stringencoders)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

# Each folder depends only on those before it.
add_subdirectory(text)      # Bytes and numbers as text: escapes, units, JSON and RESP.
add_subdirectory(io)        # This process's descriptors, files and signals.
add_subdirectory(commands)  # Redis's commands, with no socket and no terminal.
add_subdirectory(shell)     # Those commands as arguments, on standard input and at a prompt.
add_subdirectory(gateway)   # Those commands over sockets.
add_subdirectory(transfer)  # export and import.
add_subdirectory(bridge)    # The mirror to and from Redis.
add_subdirectory(shmctl)    # The program and its verbs.
add_subdirectory(examples)
