"""`cmake --install` and the Debian package."""

import re
import shutil
from pathlib import Path

import pytest

PROJECT = Path(__file__).with_name("project")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize(
    ("language", "kind"), [("CXX", ""), ("CXX", "shared"), ("C", "static"), ("C", "shared")]
)
def test_find_package(prefix, build_app, main_job, run, language, kind):
    program = build_app(
        f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLANGUAGES={language}", f"-DCOMPONENTS={kind}"
    )
    if kind:
        assert ("libshmstream.so" in run("readelf", "--dynamic", program)) == (kind == "shared")
    main_job(program)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_pkg_config_from_c99(pkg_config, main_job, run, tmp_path, compiler):
    need(compiler)
    program = tmp_path / "main_job"
    run(compiler, "-std=c99", *STRICT, PROJECT / "main_job.c", *pkg_config, "-o", program)
    main_job(program)


def test_pkg_config_for_the_static_library(prefix, main_job, run, tmp_path):
    (found,) = prefix.rglob("shmstream.pc")
    flags = run("pkg-config", "--static", "--cflags", "--libs", found)
    flags = flags.replace("-lshmstream", "-l:libshmstream.a").split()
    run("gcc", PROJECT / "main_job.c", *flags, "-o", tmp_path / "main_job")
    main_job(tmp_path / "main_job")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_headers_build_cleanly(prefix, run, compiler):
    need(compiler)
    source = "#include <shmstream/shmstream.h>\n#include <shmstream/shmstream_c.h>\n"
    options = ["-std=c++20", *STRICT, "-fsyntax-only", f"-I{prefix}/include", "-xc++", "-"]
    run(compiler, *options, input=source)


def test_the_headers_need_only_the_standard_library(prefix):
    text = "".join(header.read_text() for header in prefix.glob("include/shmstream/*"))
    included = set(re.findall(r'#include [<"](.*)[>"]', text))
    with_suffix = {name for name in included if "." in name and not name.startswith("shmstream/")}
    assert with_suffix == {"stdbool.h", "stddef.h", "stdint.h", "string.h"}


def test_the_shared_library_exports_the_api_and_nothing_else(prefix, run):
    (library,) = prefix.rglob("libshmstream.so")
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library)
    headers = "".join(header.read_text() for header in prefix.glob("include/shmstream/*"))
    public = set(re.findall(r"(?:class|struct) SHMSTREAM_API (?:\[\[\w+\]\] )?(\w+)", headers))
    public |= set(re.findall(r"^SHMSTREAM_API [^(]* (\S+)\(", headers, re.MULTILINE))
    c_api = set(re.findall(r"^(?!static|typedef)\w[^(\n]* (shmstream_\w+)[(;]", headers, re.M))

    exported = {re.sub(r"^[a-z ]+ for ", "", symbol) for symbol in symbols.splitlines()}
    assert c_api and c_api <= exported
    owners = {re.match(r"(shmstream::)?([\w<]*)", symbol)[2] for symbol in exported - c_api}
    assert owners <= public


def test_the_debian_package(build, env, run, tmp_path):
    need("dpkg-shlibdeps")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("*.deb")
    assert "liburing2" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    for path in (
        "include/shmstream/shmstream_c.h",
        "share/man/man1/shmctl.1",
        "share/bash-completion/completions/shmctl",
        "share/shmstream/alerts.yml",
    ):
        assert (usr / path).is_file()
    assert run(usr / "bin/shmctl", "XADD", "s", "1-1", "a", "b", env=env) == "1-1\n"

    unit = (usr / "lib/systemd/system/shmstream-checkpoint@.service").read_text()
    _, verb, *options = re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1].split()
    described = run(usr / "bin/shmctl", verb, "--help")
    assert all(option in described for option in options)
