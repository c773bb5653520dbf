def test_fetch_content_builds_the_library_alone(git_url, build_app, main_job):
    program = build_app(f"-DGIT_URL={git_url}", "-DLANGUAGES=CXX")
    main_job(program)

    targets = {path.parent.name for path in program.parent.glob("_deps/*-build/**/*.dir/*")}
    assert targets == {"shmstream.dir"}
    cache = (program.parent / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert not any(name in cache for name in ("GTest", "CLI11", "mimalloc", "pybind11"))
