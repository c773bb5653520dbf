if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  message(NOTICE "The stepping tests are skipped: their tracer knows only x86-64.")
  return()
endif()

find_package(fmt REQUIRED)

shmstream_test(stepping_test LABELS faults LIBRARIES fmt::fmt ${CMAKE_DL_LIBS}
               SOURCES clock.cpp exhaustion_test.cpp experiment.cpp group_operations.cpp
                       log_operations.cpp operation.cpp placement.cpp stepping_test.cpp
                       stream_operations.cpp survivor.cpp tracee.cpp turnstile_test.cpp)
set_target_properties(stepping_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
