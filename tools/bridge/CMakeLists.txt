add_library(shmctl_bridge STATIC
  agreement.cpp bridge.cpp connection.cpp local_side.cpp mirror.cpp redis_side.cpp reply.cpp
  server.cpp)
target_link_libraries(shmctl_bridge PUBLIC shmctl_io PRIVATE PkgConfig::hiredis)
