find_package(Threads REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)

add_library(shmctl_gateway STATIC connection.cpp listener.cpp request_parser.cpp serve.cpp waiters.cpp)
# Asio is slow to compile, so it is compiled once.
set_target_properties(shmctl_gateway PROPERTIES UNITY_BUILD ON)
target_include_directories(shmctl_gateway SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_link_libraries(shmctl_gateway PUBLIC shmctl_commands PRIVATE shmctl_io Threads::Threads)
