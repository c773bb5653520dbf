add_library(shmstream INTERFACE)
add_library(shmstream::shmstream ALIAS shmstream)
target_include_directories(shmstream INTERFACE include)
