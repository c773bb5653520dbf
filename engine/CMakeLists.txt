include(${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake)
find_package(Boost 1.74 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
     ../shm/*.cpp region/*.cpp log/*.cpp group/*.cpp store/*.cpp api/*.cpp
     bindings/*.cpp bindings/c/*.cpp)
add_library(shmstream STATIC ${sources})
target_include_directories(shmstream PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(shmstream PRIVATE SHMSTREAM_VERSION="${PROJECT_VERSION}")
# A transaction's private copy of a record is edited as whichever type the record now has.
target_compile_options(shmstream PRIVATE -fno-strict-aliasing)
# The hot paths depend on inlining, which GCC rations in a large unit. They also reload fields that
# they have just stored, which stalls if the loads are merged into vectors.
target_compile_options(shmstream PRIVATE -fno-tree-slp-vectorize
                       $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
# Without this, position-independent code may inline no exported function.
target_compile_options(shmstream PRIVATE -fno-semantic-interposition)
target_link_libraries(shmstream PRIVATE $<BUILD_INTERFACE:Boost::headers>)
# A C project links with the C driver, which leaves these out.
target_link_libraries(shmstream INTERFACE "$<$<LINK_LANGUAGE:C>:stdc++;m>")
# One unit, so that the hot paths inline across files without link-time optimisation.
set_target_properties(shmstream PROPERTIES
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON EXPORT_NAME static)

# The shared library is the same object code, linked another way.
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
add_library(shmstream_shared SHARED $<TARGET_OBJECTS:shmstream>)
target_link_options(shmstream_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(shmstream_shared PROPERTIES
                      OUTPUT_NAME shmstream EXPORT_NAME shared LINKER_LANGUAGE CXX
                      LINK_DEPENDS ${exports} VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_dependencies(shmstream_shared shmstream)
if(NOT SHMSTREAM_INSTALL)
  set_target_properties(shmstream_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

foreach(library IN ITEMS shmstream shmstream_shared)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_link_libraries(${library} PRIVATE fmt::fmt PkgConfig::shmstream_uring
                                           PkgConfig::shmstream_xxhash Threads::Threads)
endforeach()

add_library(shmstream::static ALIAS shmstream)
add_library(shmstream::shared ALIAS shmstream_shared)
if(default_kind STREQUAL "shared" AND NOT PROJECT_IS_TOP_LEVEL)
  add_library(shmstream::shmstream ALIAS shmstream_shared)
else()
  add_library(shmstream::shmstream ALIAS shmstream)
endif()

if(SHMSTREAM_PYTHON_MODULE)
  add_subdirectory(bindings/python)
endif()
