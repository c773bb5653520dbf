# That the header is C, and links from C, is shown in ../package.
shmstream_test(c_api_test SOURCES streams_test.cpp groups_test.cpp LABELS unit)
