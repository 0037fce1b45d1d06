"""The C API, and libatp as a C programmer gets it from `./waf install`."""

import os
import re
import subprocess

import pytest
from atptest_support import find_program, free_address, sanitized
from support import BUILD, ROOT, output_of, require

POSIX = ROOT / "src" / "atp" / "posix"


@sanitized
@pytest.mark.parametrize("carrier", ["udp", "atmtcp"])
def test_c_api(build, carrier):
    assert "all passed" in output_of(find_program("libatp-test" + build), free_address(carrier))


def test_the_library_exports_the_header_and_nothing_else():
    declared = re.findall(r"^ *\w.* (\w+)\(.*\);$", (POSIX / "atp.h").read_text(), re.MULTILINE)
    symbols = output_of("nm", "--dynamic", "--defined-only", BUILD / "libatp.so")
    assert sorted(re.findall(r" [^A] (\w+)", symbols)) == sorted(declared)
    assert "InitAtpSocket" in declared


def test_the_library_needs_no_ns3():
    headers = output_of("objdump", "--private-headers", BUILD / "libatp.so")
    assert re.search(r"SONAME +libatp\.so\.0\n", headers)
    assert not re.search(r"NEEDED.*ns3", headers)


def test_the_example_builds_and_runs_against_an_installed_library(tmp_path):
    require("pkg-config")
    stage = tmp_path / "stage"
    output_of(ROOT / "waf", "install", f"--destdir={stage}", cwd=ROOT, timeout=600)
    (description,) = stage.rglob("atp.pc")
    prefix = description.parents[2]
    assert "atptest -r" in output_of(prefix / "bin" / "atptest", "--help")

    environment = os.environ | {
        "PKG_CONFIG_PATH": str(description.parent),
        "PKG_CONFIG_SYSROOT_DIR": str(stage),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
    }
    flags = output_of("pkg-config", "--cflags", "--libs", "atp", env=environment).split()
    example = tmp_path / "example"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    output_of("gcc", *strict, POSIX / "examples" / "atp-one-byte.c", *flags, "-o", example)

    address = free_address()
    with subprocess.Popen([example, "send", address], env=environment) as sender:
        assert output_of(example, "receive", address, env=environment) == 'received "A"\n'
    assert sender.returncode == 0
