"""Builds the Python package's native module with the project's own CMake files."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup  # type: ignore[import]
from setuptools.command.build_ext import build_ext  # type: ignore[import]

ROOT = Path(__file__).resolve().parent
(VERSION,) = re.findall(r"project\(shmstream VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())


class CMakeBuild(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        folder = Path(self.build_temp).resolve()
        options = [
            "-DSHMSTREAM_TOOLS=OFF",
            "-DSHMSTREAM_TESTS=OFF",
            "-DSHMSTREAM_BENCH=OFF",
            "-DSHMSTREAM_INSTALL=OFF",
            "-DSHMSTREAM_PYTHON_MODULE=ON",
            f"-DSHMSTREAM_PYTHON={sys.executable}",
            # Where pip put pybind11. Without one there, CMake finds the system's.
            f"-DCMAKE_PREFIX_PATH={';'.join(sys.path)}",
            *shlex.split(os.environ.get("CMAKE_ARGS", "")),
        ]
        # pip's build environment is new each time, so nothing cached about the last one may stay.
        (folder / "CMakeCache.txt").unlink(missing_ok=True)
        subprocess.run(["cmake", "-S", str(ROOT), "-B", str(folder), *options], check=True)
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
        build = ["--target", "shmstream_python", "--parallel", jobs]
        subprocess.run(["cmake", "--build", str(folder), *build], check=True)

        module = Path(self.get_ext_fullpath(extension.name))
        module.parent.mkdir(parents=True, exist_ok=True)
        self.copy_file(str(folder / "python" / "shmstream" / module.name), str(module))


setup(
    version=VERSION,
    packages=["shmstream"],
    package_dir={"shmstream": "engine/bindings/python/shmstream"},
    package_data={"shmstream": ["py.typed", "*.pyi"]},
    ext_modules=[Extension("shmstream._native", sources=[])],
    cmdclass={"build_ext": CMakeBuild},
    options={"build": {"build_base": "build-wheel"}},
)
