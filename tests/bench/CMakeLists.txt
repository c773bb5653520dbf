if(NOT TARGET shmbench)
  return()
endif()

shmstream_test(bench_harness_test SOURCES harness_test.cpp LIBRARIES shmbench_harness)
shmstream_pytest(bench . SHMBENCH=$<TARGET_FILE:shmbench>)
# Its processes spin for each other, one on each core.
set_tests_properties(bench PROPERTIES PROCESSORS 2)
