find_package(fmt 9 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
shmstream_test(durability_test LABELS durability LIBRARIES fmt::fmt
               SOURCES ${sources} ../support/wall_clock.cpp)
target_compile_definitions(durability_test PRIVATE GOLDEN_DIR="${CMAKE_CURRENT_SOURCE_DIR}/golden")
