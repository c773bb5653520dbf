if(TARGET shmstream_python)
  shmstream_pytest(python . PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
