# Cross-compiles with Debian's g++-aarch64-linux-gnu, and runs the tests under qemu-user.
# SHMSTREAM_TARGET_ROOT holds the arm64 libraries: see packaging/aarch64-sysroot.sh.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SHMSTREAM_TARGET_ROOT)
set(CMAKE_FIND_ROOT_PATH ${SHMSTREAM_TARGET_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${SHMSTREAM_TARGET_ROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${SHMSTREAM_TARGET_ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
