# A user's project. With -DGIT_URL it fetches shmstream; otherwise it finds the installed package.
cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES ${LANGUAGES})

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(shmstream GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(shmstream)
else()
  find_package(shmstream 0.1 REQUIRED ${COMPONENTS})
endif()

if(CXX IN_LIST LANGUAGES)
  add_executable(main_job main_job.cpp)
else()
  add_executable(main_job main_job.c)
endif()
target_link_libraries(main_job PRIVATE shmstream::shmstream)
