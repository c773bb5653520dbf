shmstream_test(field_test LABELS field
               SOURCES death_test.cpp files_test.cpp fork_test.cpp isolation_test.cpp
                       stop_test.cpp)

# Each of these replaces a part of the standard library, and so is a program of its own.
shmstream_test(clock_test LABELS field SOURCES clock_test.cpp)
shmstream_test(quiet_test LABELS field SOURCES quiet_test.cpp)
