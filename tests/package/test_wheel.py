import os
import sys


def test_a_wheel_from_a_git_url_runs_in_a_new_environment(git_url, run, telemetry, tmp_path):
    # Unoptimised, to save CI's time. No index is used, so the system's setuptools builds it.
    variables = {**os.environ, "CMAKE_ARGS": "-DCMAKE_BUILD_TYPE=None"}
    offline = ["--no-index", "--no-cache-dir", "--disable-pip-version-check"]
    pip_wheel = [sys.executable, "-m", "pip", "wheel", *offline, "--no-build-isolation"]
    run(*pip_wheel, f"git+{git_url}", cwd=tmp_path, env=variables)
    (wheel,) = tmp_path.glob("shmstream-*-linux_*.whl")

    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", *offline, wheel)
    telemetry(python, PYTHONPATH="")

    (package,) = tmp_path.glob("venv/lib/*/site-packages/shmstream")
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    version = run(python, "-I", "-c", "import shmstream; print(shmstream.__version__)").strip()
    assert wheel.name.startswith(f"shmstream-{version}-")
