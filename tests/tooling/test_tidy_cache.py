"""A remembered clang-tidy pass must not outlive any change that could make the file fail."""

import pytest

from tools import tidy

FILES = {
    ".clang-tidy": "Checks: bugprone-*\n",
    "src/weir/a.cc": '#include "weir/a.h"\n#include <vector>\n',
    "src/weir/a.h": '#include "beside.h"\n#include <generated.h>\n',
    "src/weir/beside.h": '#include "weir/a.h"\n',
    "src/weir/unused.h": "",
    "build/generated.h": "",
}


def checkout(root):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def fingerprint(root, flags=""):
    source = root / "src/weir/a.cc"
    command = f"g++ -I{root}/src -isystem {root}/build {flags} -o a.o -c {source}"
    return tidy.fingerprint(tidy.parse_unit(source, command.split()), root)


def test_two_checkouts_share_a_result(tmp_path):
    assert fingerprint(checkout(tmp_path / "one")) == fingerprint(checkout(tmp_path / "deeper" / "two"))


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_checked_again_exactly_when_something_that_it_reads_changes(tmp_path, name):
    before = fingerprint(checkout(tmp_path))
    (tmp_path / name).write_text(FILES[name] + "\n")
    assert (fingerprint(tmp_path) == before) == (name == "src/weir/unused.h")


def test_a_file_is_checked_again_when_its_flags_change(tmp_path):
    assert fingerprint(checkout(tmp_path)) != fingerprint(tmp_path, "-DOTHER")
