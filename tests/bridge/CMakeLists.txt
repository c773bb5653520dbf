set(tests ${PROJECT_SOURCE_DIR}/tests)
shmstream_pytest(bridge . PYTHONPATH=${tests}/bridge:${tests}/transfer:${tests}/support)
