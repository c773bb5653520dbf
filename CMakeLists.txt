cmake_minimum_required(VERSION 3.22)
project(shmstream VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Redis Streams in shared memory")

option(SHMSTREAM_TOOLS "Build shmctl and the examples" ${PROJECT_IS_TOP_LEVEL})
option(SHMSTREAM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHMSTREAM_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SHMSTREAM_PYTHON_MODULE "Build the Python package" ${PROJECT_IS_TOP_LEVEL})
option(SHMSTREAM_INSTALL "Make the install and CPack rules" ${PROJECT_IS_TOP_LEVEL})
set(SHMSTREAM_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python for the package and the tests")

# Both libraries are always made. BUILD_SHARED_LIBS picks the one that other projects get as
# shmstream::shmstream; this project's own programs and tests stay static.
set(default_kind static)
if(BUILD_SHARED_LIBS)
  set(default_kind shared)
endif()
set(BUILD_SHARED_LIBS OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)

add_subdirectory(engine)
if(SHMSTREAM_TOOLS)
  add_subdirectory(tools)
endif()
if(SHMSTREAM_BENCH)
  add_subdirectory(bench)
endif()
if(SHMSTREAM_INSTALL)
  include(cmake/Install.cmake)
endif()
if(SHMSTREAM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
