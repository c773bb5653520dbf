# The library as its users get it. Each suite works in a folder outside the checkout.
if(NOT SHMSTREAM_INSTALL OR NOT TARGET shmstream_python OR NOT SHMSTREAM_TOOLS)
  return()
endif()

foreach(suite IN ITEMS install fetch_content wheel examples docs)
  shmstream_pytest(package_${suite} test_${suite}.py SHMSTREAM_BUILD=${PROJECT_BINARY_DIR})
endforeach()
# Started first, they overlap with the short tests.
set_tests_properties(package_fetch_content package_wheel PROPERTIES COST 60)

# For the warnings and clang-tidy: the tests build these two from the installed package.
add_library(main_jobs OBJECT project/main_job.cpp project/main_job.c)
target_link_libraries(main_jobs PRIVATE shmstream::shmstream)
