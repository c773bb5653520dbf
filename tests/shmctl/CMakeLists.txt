shmstream_pytest(shmctl . PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support)
