# Interleavings that are too narrow for chance to find, each forced in one thread.
find_package(fmt 9 REQUIRED)
shmstream_test(races_test LABELS faults LIBRARIES fmt::fmt
               SOURCES large_entry_test.cpp opening_test.cpp)
