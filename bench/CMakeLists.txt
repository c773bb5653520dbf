find_package(fmt REQUIRED)
find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Boost REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)

# The method and the workloads, which know no system.
add_library(shmbench_harness STATIC
  harness/comparison.cpp harness/cores.cpp harness/files.cpp harness/metrics.cpp
  harness/payload.cpp harness/process.cpp
  workloads/bursts.cpp workloads/flood.cpp workloads/journal.cpp workloads/latency.cpp
  workloads/store.cpp workloads/workloads.cpp)
target_include_directories(shmbench_harness PUBLIC .)
target_link_libraries(shmbench_harness PUBLIC shmstream::shmstream fmt::fmt Threads::Threads)

add_executable(shmstream_microbench
  micro/c_api.cpp micro/group.cpp micro/machine.cpp micro/producer.cpp micro/reader.cpp
  micro/stream.cpp)
target_link_libraries(shmstream_microbench PRIVATE shmbench_harness benchmark::benchmark_main)

add_executable(shmbench
  command_line.cpp main.cpp
  systems/boost_mq.cpp systems/floor.cpp systems/redis.cpp systems/redis_client.cpp
  systems/shmstream.cpp systems/systems.cpp)
target_link_libraries(shmbench PRIVATE shmbench_harness Boost::headers CLI11::CLI11 PkgConfig::hiredis)

# shmbench_peer(<NAME> SOURCES <file>... LIBRARIES <library>...)
function(shmbench_peer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  target_sources(shmbench PRIVATE ${arg_SOURCES})
  target_link_libraries(shmbench PRIVATE ${arg_LIBRARIES})
  target_compile_definitions(shmbench PRIVATE SHMBENCH_${name})
endfunction()

# The optional peers are not instrumented, so a sanitizer would misjudge them.
if(SHMSTREAM_SANITIZE)
  return()
endif()

find_package(mimalloc REQUIRED)
target_link_libraries(shmbench PRIVATE mimalloc)
target_link_libraries(shmstream_microbench PRIVATE mimalloc)

pkg_check_modules(zeromq QUIET IMPORTED_TARGET libzmq)
if(zeromq_FOUND)
  shmbench_peer(ZEROMQ SOURCES systems/zeromq.cpp LIBRARIES PkgConfig::zeromq)
endif()

find_package(iceoryx_binding_c QUIET)
if(iceoryx_binding_c_FOUND)
  shmbench_peer(ICEORYX SOURCES systems/iceoryx.cpp LIBRARIES iceoryx_binding_c::iceoryx_binding_c)
endif()

set(AERON_ROOT "" CACHE PATH "Aeron's sources, with its C client and driver built in build/lib")
if(NOT AERON_ROOT)
  set(AERON_ROOT "$ENV{AERON_ROOT}" CACHE PATH "Taken from the environment" FORCE)
endif()
if(AERON_ROOT)
  # The static library holds the client too, and spares every call a trip through the PLT.
  find_library(AERON_LIBRARY aeron_driver_static PATHS ${AERON_ROOT}/build/lib
               NO_DEFAULT_PATH NO_CACHE REQUIRED)
  shmbench_peer(AERON SOURCES systems/aeron.cpp systems/aeron_node.cpp
                LIBRARIES ${AERON_LIBRARY} bsd uuid)
  target_include_directories(shmbench SYSTEM PRIVATE
    ${AERON_ROOT}/aeron-client/src/main/c ${AERON_ROOT}/aeron-driver/src/main/c)
endif()
