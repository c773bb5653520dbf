find_package(GTest REQUIRED)
include(GoogleTest)

# What `tools/dev sanitize`, `cross` and `fuzz` build.
add_custom_target(unit_tests)
add_custom_target(fuzzers)

# shmstream_test(<name> SOURCES <file>... [LIBRARIES <target>...] [LABELS <label>])
# One GoogleTest program, whose cases CTest runs one by one.
function(shmstream_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABELS" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE shmstream::shmstream GTest::gmock_main ${arg_LIBRARIES})
  # The library keeps its optimisation; on the tests themselves more only costs compile time.
  target_compile_options(${name} PRIVATE -O1)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300 LABELS "${arg_LABELS}")
  if(arg_LABELS STREQUAL "unit")
    add_dependencies(unit_tests ${name})
  endif()
endfunction()

# shmstream_fuzzer(<name> SOURCES <file>... [LIBRARIES <target>...])
# The libFuzzer program fuzz_<name>, under SHMSTREAM_FUZZ. Its seeds are in fuzz/corpus/<name>.
function(shmstream_fuzzer name)
  if(NOT SHMSTREAM_FUZZ)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(fuzz_${name} ${arg_SOURCES})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzz_${name} PRIVATE shmstream::shmstream ${arg_LIBRARIES})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

# shmstream_pytest(<name> <folder or file> [<VARIABLE>=<value>...])
# One pytest run, with shmctl's path in $SHMCTL.
function(shmstream_pytest name path)
  add_test(NAME ${name}
           COMMAND ${SHMSTREAM_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                   --import-mode=importlib --confcutdir ${PROJECT_SOURCE_DIR}/tests ${path}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 LABELS end-to-end
                       ENVIRONMENT "SHMCTL=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/shmctl;${ARGN}")
endfunction()

# Each folder with a CMakeLists.txt is a suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
