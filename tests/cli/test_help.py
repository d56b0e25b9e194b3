"""--version, --help, and what a mistyped word is answered with."""

import re

import pytest

from tests.support.commands import Commands


@pytest.fixture
def weir(tmp_path):
    return Commands("", tmp_path, "")


def helps(weir, *command):
    """That of the command and of each below it, as its own help lists them."""
    text = weir.run(*command, "--help").stdout
    yield command, text
    if " COMMAND " in text.splitlines()[2]:
        for name in re.findall(r"^  ([a-z][a-z-]+)  ", text.split("\nOptions:")[0], re.MULTILINE):
            yield from helps(weir, *command, name)


def test_the_version_is_one_line(weir):
    assert re.fullmatch(r"weir \d+\.\d+\.\d+\n", weir.run("--version").stdout)


def test_every_command_has_a_usage_line_and_says_what_each_argument_is(weir):
    found = dict(helps(weir))
    assert {("serve",), ("completion",), ("admin", "import"), ("admin", "drain")} < found.keys()
    for command, text in found.items():
        assert text.splitlines()[2].startswith(" ".join(["Usage: weir", *command]) + " ")
        assert not re.search(r" $|^  -.* (TEXT:|INT|UINT)\b", text, re.MULTILINE), text
        assert max(map(len, text.splitlines())) <= 120, text


def test_help_shows_required_arguments_defaults_variables_and_examples(weir):
    text = " ".join(weir.run("help", "admin", "import").stdout.split())
    assert "Usage: weir admin import --from HOST:PORT [DB[.TABLE]...] [OPTIONS]" in text
    assert "(default: 127.0.0.1:9123; or set WEIR_SERVER)" in text and "Examples: weir admin import" in text
    assert "Start with" not in text


def test_a_command_that_needs_another_lists_them_as_bad_usage(weir):
    assert "Moving in:\n  import " in weir.fails("admin", status=2)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("sevre", "weir: there is no command 'sevre'; the nearest is 'serve'"),
        ("admin tabels", "weir admin: there is no command 'tabels'; the nearest is 'tables'"),
        ("tail a.b --folow", "weir tail: there is no option '--folow'; the nearest is '--follow'"),
        ("admin import --form=x", "weir admin import: there is no option '--form'; the nearest is '--f"),
        ("admin databases extra", "extra"),
        ("completion csh", "csh not in {bash,zsh,fish}"),
    ],
)
def test_a_mistyped_word_is_named(weir, words, complaint):
    assert complaint in weir.fails(*words.split(), status=2)
