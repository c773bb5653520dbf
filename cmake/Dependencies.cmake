# What the library links. It is installed too, for the users of the static library.

find_package(fmt 9 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(shmstream_uring REQUIRED IMPORTED_TARGET liburing)
pkg_check_modules(shmstream_xxhash REQUIRED IMPORTED_TARGET libxxhash)
