find_package(Boost 1.74 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing)
pkg_check_modules(libxxhash REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB sources CONFIGURE_DEPENDS
     ../shm/*.cpp region/*.cpp log/*.cpp group/*.cpp store/*.cpp api/*.cpp)
add_library(shmstream ${sources})
add_library(shmstream::shmstream ALIAS shmstream)
target_include_directories(shmstream PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_features(shmstream PUBLIC cxx_std_20)
target_compile_definitions(shmstream PRIVATE SHMSTREAM_VERSION="${PROJECT_VERSION}")
# A transaction's private copy of a record is edited as whichever type the record now has.
target_compile_options(shmstream PRIVATE -fno-strict-aliasing)
target_link_libraries(shmstream PRIVATE Boost::headers fmt::fmt PkgConfig::liburing
                                        PkgConfig::libxxhash Threads::Threads)
# One unit, so that the hot paths inline across files without link-time optimisation.
set_target_properties(shmstream PROPERTIES
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
