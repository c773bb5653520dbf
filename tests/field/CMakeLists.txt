shmstream_test(field_test LABELS field
               SOURCES clock_test.cpp death_test.cpp files_test.cpp fork_test.cpp
                       isolation_test.cpp stop_test.cpp ../support/wall_clock.cpp)

# It replaces malloc, and so is a program of its own.
shmstream_test(quiet_test LABELS field SOURCES quiet_test.cpp)
