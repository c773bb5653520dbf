# Language level, warnings and sanitizers for everything in this project.

option(SHMSTREAM_WERROR "Treat warnings as errors" OFF)
set(SHMSTREAM_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")
option(SHMSTREAM_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)
if(SHMSTREAM_WERROR)
  add_compile_options(-Werror)
endif()
if(SHMSTREAM_SANITIZE)
  add_compile_options(-fsanitize=${SHMSTREAM_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${SHMSTREAM_SANITIZE})
endif()
if(SHMSTREAM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
