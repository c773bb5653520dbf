if(NOT TARGET shmctl_text)
  return()
endif()

add_executable(chaos_soak checker.cpp group_checker.cpp main.cpp round.cpp worker.cpp workloads.cpp)
target_link_libraries(chaos_soak PRIVATE shmctl_text)
target_compile_options(chaos_soak PRIVATE -O1)
set_target_properties(chaos_soak PROPERTIES UNITY_BUILD ON)

# Six rounds cover both kinds of storage with each retention mode.
add_test(NAME chaos COMMAND chaos_soak --seed 0 --rounds 6 1h)
set_tests_properties(chaos PROPERTIES TIMEOUT 600 LABELS faults)
