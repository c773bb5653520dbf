shmstream_pytest(shmctl .)
