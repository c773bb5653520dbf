cmake_minimum_required(VERSION 3.22)
project(shmstream VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Redis Streams in shared memory")

option(SHMSTREAM_TOOLS "Build shmctl and the examples" ${PROJECT_IS_TOP_LEVEL})
option(SHMSTREAM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHMSTREAM_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Compiler.cmake)

add_subdirectory(engine)
if(SHMSTREAM_TOOLS)
  add_subdirectory(tools)
endif()
if(SHMSTREAM_BENCH)
  add_subdirectory(bench)
endif()
if(SHMSTREAM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
