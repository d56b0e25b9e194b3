"""`weir sql`, with scripts and on a terminal."""

import fcntl
import os
import pty
import select
import termios
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.harness import DEADLINE_S
from tests.support.raw import wait_until

ENDLESS = "SELECT count(*) FROM range(1e15::BIGINT) r(n) WHERE hash(n) = 7;"
UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"


class Terminal:
    def __init__(self, device, shell, prompt):
        self.device = device
        self.state = Path(f"/proc/{shell.pid}/stat")
        self.prompt = prompt
        self.unread = ""

    def until(self, text):
        """What is shown up to and with `text`."""
        while text not in self.unread:
            assert select.select([self.device], [], [], DEADLINE_S)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.device, 65536).decode(errors="replace").replace("\r", "")
        shown, _, self.unread = self.unread.partition(text)
        return shown + text

    def is_reading(self):
        return not termios.tcgetattr(self.device)[3] & termios.ICANON and ") S " in self.state.read_text()

    def type(self, keys):
        """The prompt comes a moment before the editor takes the terminal."""
        wait_until(self.is_reading, "the editor to read")
        os.write(self.device, keys.encode())

    def ask(self, keys):
        self.type(keys)
        return self.until("\n" + self.prompt)


@pytest.fixture
def open_shell(weir, tmp_path):
    weir.environment |= {"HOME": str(tmp_path), "TERM": "xterm"}

    @contextmanager
    def open_one():
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        own_terminal = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
        with weir.start("sql", "-d", weir.database, **streams, **own_terminal) as shell:
            terminal = Terminal(ours, shell, f"{weir.database}> ")
            terminal.until(terminal.prompt)
            yield terminal
            terminal.type(CTRL_D)
            assert shell.wait(DEADLINE_S) == 0
        os.close(ours)
        os.close(theirs)

    return open_one


def test_a_statement_of_several_lines_gives_an_aligned_table_and_its_time(open_shell):
    with open_shell() as shell:
        shell.type("SELECT * FROM (VALUES ('a;', 1000),\n")
        shell.until("-> ")
        shown = shell.ask("('longer', 7)) v(name, n);\n")
        assert "name       n\n------  ----\na;      1000\nlonger     7\n2 rows in " in shown


def test_a_line_is_edited_and_the_history_outlasts_the_shell(open_shell):
    with open_shell() as shell:
        assert "\n42\n" in shell.ask(f"SELECT 6 *  AS n;{LEFT * 6}7\n")
    with open_shell() as shell:
        assert "\n42\n" in shell.ask(f"{UP}\n")


def test_tab_completes_keywords_tables_and_columns(open_shell):
    with open_shell() as shell:
        shell.ask("CREATE TABLE zebras AS SELECT 41 AS stripe_count;\n")
        assert "insert" in shell.ask("sel\t stripe_\t, _change_type FROM zeb\t$ch\t;\n")


def test_ctrl_c_cancels_a_statement_or_a_line_and_the_shell_goes_on(open_shell):
    with open_shell() as shell:
        shell.type(f"SELECT 'begun' AS mark; {ENDLESS}\n")
        shell.until("1 row in")
        os.write(shell.device, CTRL_C.encode())
        shell.until("cancelled\n\n" + shell.prompt)
        shell.type("SELECT unfinished\n")
        shell.until("-> ")
        shell.ask(CTRL_C)
        assert "\n42\n" in shell.ask("SELECT 42 AS n;\n")


@pytest.mark.parametrize(
    ("statement", "line", "word"),
    [
        ("SELECT 1\nFORM t WHERE", "FORM t WHERE", "t WHERE"),
        ("SELECT X'00', 'é',\n  `a`, `nope` FROM (SELECT 1 AS a)", "  `a`, `nope` FROM (SELECT 1 AS a)", "`nope`"),
        ("CREATE TABLE t (id INT,\n  name STRNG)", "  name STRNG)", "STRNG"),
    ],
)
def test_an_error_points_at_its_place(weir, statement, line, word):
    *_, shown, mark = weir.fails("sql", "-e", statement).splitlines()
    assert shown.endswith(line) and mark.index("^") == shown.index(word)


def test_a_script_stops_at_its_first_failure_and_names_the_line(weir):
    script = f"\ufeffUSE {weir.database};\r\nCREATE TABLE t (id INT); -- a\r\nINSERT INTO t VALUES ('x');\nDROP TABLE t"
    assert "line 3" in weir.fails("sql", "-f", weir.file("script.sql", script))
    assert weir.run("sql", "-d", weir.database, "--format", "csv", stdin="SHOW TABLES").stdout == "table name\nt\n"
    assert "nothing.sql" in weir.fails("sql", "-f", "nothing.sql")


def test_results_are_exact_in_json_and_long_ones_come_whole(weir):
    assert weir.objects("sql", "-e", f"SELECT {2**63 - 1} AS n, [1, NULL] AS list") == [
        {"n": 2**63 - 1, "list": [1, None]}
    ]
    lines = weir.run("sql", "-e", "FROM range(500000)", "--format", "csv").stdout.split()
    assert lines == ["range", *map(str, range(500_000))]
