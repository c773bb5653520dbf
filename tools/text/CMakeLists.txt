find_package(Boost REQUIRED)
find_package(fmt REQUIRED)

add_library(shmctl_text STATIC escape.cpp feeder.cpp line_reader.cpp output.cpp progress.cpp stop.cpp units.cpp)
target_include_directories(shmctl_text PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(shmctl_text PUBLIC shmstream::shmstream fmt::fmt PRIVATE Boost::headers)
