# These also run under the sanitizers and qemu-user, so none of them forks: see ../field.
shmstream_test(stream_test LABELS unit
               SOURCES append_test.cpp consumer_test.cpp dead_letter_test.cpp dedup_test.cpp
                       group_model_test.cpp limits_test.cpp log_model_test.cpp opening_test.cpp
                       pending_memory_test.cpp reader_test.cpp retention_test.cpp series_test.cpp
                       threads_test.cpp)

shmstream_test(shm_test LABELS unit SOURCES shm_test.cpp turnstile_test.cpp)
target_compile_options(shm_test PRIVATE -fno-strict-aliasing)
