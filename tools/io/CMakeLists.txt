add_library(shmctl_io STATIC descriptors.cpp feeder.cpp file.cpp line_reader.cpp output.cpp
                             password.cpp progress.cpp stop.cpp)
target_link_libraries(shmctl_io PUBLIC shmctl_text)
