import contextlib
import datetime as dt
import json
import os
import pty
import signal
import subprocess
import sys
import termios
import time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from programs import BUILD

NATIVE = [str(BUILD / "lakesift")]
PACKAGED = [sys.executable, "-m", "lakesift"]


def run(*words, command=NATIVE):
    return subprocess.run([*command, *map(str, words)], capture_output=True, text=True, timeout=60)


def on_terminal(*words, columns=80):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    with subprocess.Popen([*NATIVE, *map(str, words)], stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 1 << 16):
                shown += piece
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


@pytest.fixture
def slow_scan(write):
    path = write({"a": [str(i) for i in range(200_000)]})
    return ["scan", *[str(path)] * 5000, "-w", "regexp_matches(a, '^0$')"]


@pytest.mark.parametrize("command", [NATIVE, PACKAGED], ids=["native", "packaged"])
def test_commands(events, command):
    def output(*words):
        result = run(*words, command=command)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    assert (
        output("scan", events, "-w", "id < 2", "-c", "id, place.name")
        == "id,place.name\n0,place 0\n1,place 1\n"
    )
    assert (
        output("scan", "-s", "id DESC", "-n", 2, "-c", "id", "-c", "colour", events)
        == "id,colour\n15999,red\n15998,blue\n"
    )
    assert output("scan", events, "-w", "id < 0", "-c", "id") == "id\n"
    assert output("take", events, 9000, 3, 9000, "-c", "id") == "id\n9000\n3\n9000\n"
    assert (
        output("count", events / "part-0.parquet", f"{events}/*-[12].parquet", "-w", "id > 0")
        == "11999\n"
    )
    assert "place   struct<x: int64, name: string>\n" in output("schema", events)
    assert "bloom,pages" in output("inspect", events / "part-0.parquet")
    assert "15 skipped by bloom filters" in output(
        "explain", events, "-w", "token = '07919'", "--analyze"
    )
    assert output("--version").startswith("lakesift 0.")


def test_text_formats(write):
    path = write(
        {
            "s": ['a,"b"\n', "", None],
            "f": [1.0, float("nan"), None],
            "d": [Decimal("-0.05"), Decimal("10.00"), None],
            "t": pa.array(
                [dt.datetime(1969, 12, 31, 23, 59, 59, 500_000), 0, None], pa.timestamp("us", "UTC")
            ),
            "b": [b"a\xff", b"", None],
            "l": [[{"k": True}], [], None],
        }
    )
    assert run("scan", path).stdout == (
        's,f,d,t,b,l\n"a,""b""\n",1.0,-0.05,1969-12-31 23:59:59.500Z,a\\xFF,"[{""k"":true}]"\n'
        '"",NaN,10.00,1970-01-01 00:00:00Z,"",[]\n,NULL,,,,\n'
    )
    first, second, third = map(json.loads, run("scan", path, "-f", "jsonl").stdout.splitlines())
    assert first == {
        "s": 'a,"b"\n',
        "f": 1,
        "d": -0.05,
        "t": "1969-12-31 23:59:59.500Z",
        "b": "a\\xFF",
        "l": [{"k": True}],
    }
    assert second["f"] == "NaN"
    assert set(third.values()) == {None}


def test_a_terminal_gets_an_aligned_table_that_fits(write):
    path = write({"name": ["日本", "x" * 100], "n": [5, None], "more": ["y" * 30] * 2})
    assert on_terminal("scan", path, columns=30).splitlines() == [
        "name                         n",
        "────────────────────────  ────",
        "日本                         5",
        "xxxxxxxxxxxxxxxxxxxxxxx…  null",
        "(2 rows; 1 more column did not fit)",
    ]


@pytest.mark.parametrize(
    "words",
    [
        ["scan"],
        ["scan", "-f", "csv"],
        ["scan", "-f", "jsonl"],
        ["schema"],
        ["inspect"],
        ["explain"],
        ["scan", "-c", "zzzzzzzzzzzz"],
    ],
    ids=" ".join,
)
def test_control_characters_do_not_reach_a_terminal(write, words):
    shown = on_terminal(*words, write({"a\x1b[2J": ["\x1b]0;x\x07\x9b\r"]}))
    assert "[2J" in shown
    assert all(character.isprintable() or character == "\n" for character in shown)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["scan", "absent.parquet"], 1, "absent.parquet: No such file"),
        (["scan", "EVENTS", "-o", "/absent/out.csv"], 1, "cannot create"),
        (["scan", "EVENTS", "-o", "/dev/full", "-f", "csv"], 1, "No space left"),
        (["scan", "EVENTS", "-c", "idd"], 2, "did you mean 'id'?"),
        (["scan", "EVENTS", "-w", "id = 'a'"], 2, "cannot compare id (int64) with 'a'"),
        (["count", "EVENTS", "-w", "id = = 1"], 2, "  id = = 1\n       ^"),
        (["scan", "EVENTS", "-n", "-1"], 2, "--limit takes a whole number"),
        (["scan", "EVENTS", "--colour"], 2, "--colour"),
        (["scan", "EVENTS", "-o", "out.xls"], 2, "must end in"),
        (["scan", "EVENTS", "-o", "out.parquet"], 2, "Python package"),
        (["take", "EVENTS", "16000"], 2, "out of range"),
        (["scan"], 2, "SOURCE is required"),
        (["sacn"], 2, "the command must be"),
    ],
)
def test_exit_status(events, words, status, message):
    result = run(*(events if word == "EVENTS" else word for word in words))
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


@pytest.mark.parametrize(("command", "format"), [(NATIVE, "csv"), (PACKAGED, "arrow")])
def test_a_closed_pipe_is_quiet(events, command, format):
    with subprocess.Popen(
        [*command, "scan", events, "-f", format], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


def test_binary_output(events, tmp_path):
    assert run("scan", events, "-o", tmp_path / "out.parquet", command=PACKAGED).returncode == 0
    assert pq.read_table(tmp_path / "out.parquet") == pq.read_table(events)
    stream = subprocess.check_output([*PACKAGED, "scan", events, "-f", "arrow"])
    assert pa.ipc.open_stream(stream).read_all() == pq.read_table(events)


@pytest.mark.parametrize(("command", "name"), [(NATIVE, "out.csv"), (PACKAGED, "out.parquet")])
def test_a_failure_leaves_the_old_output_as_it_was(write, tmp_path, command, name):
    write({"a": [1]}, "in/1.parquet")
    (tmp_path / "in/2.parquet").write_bytes(b"PAR1 and no more")
    (tmp_path / name).write_text("old")
    result = run("scan", tmp_path / "in", "-o", tmp_path / name, command=command)
    assert result.returncode == 1
    assert "2.parquet" in result.stderr
    assert (tmp_path / name).read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["in", name]


def test_output_may_not_be_an_input_under_any_name(write, tmp_path):
    path = write({"a": [1]}, "in/1.parquet")
    (tmp_path / "link.parquet").symlink_to(path)
    result = run("scan", path.parent, "-o", tmp_path / "link.parquet", command=PACKAGED)
    assert result.returncode == 2
    assert "is an input" in result.stderr


@pytest.mark.parametrize(("command", "name"), [(NATIVE, "out.csv"), (PACKAGED, "out.parquet")])
def test_a_signal_leaves_no_half_written_file(slow_scan, tmp_path, command, name):
    (folder := tmp_path / "out").mkdir()
    with subprocess.Popen([*command, *slow_scan, "-o", folder / name]) as process:
        while not os.listdir(folder) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir(folder) == []


def test_long_work_shows_progress_on_a_terminal(slow_scan):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*NATIVE, *slow_scan], stdout=subprocess.DEVNULL, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = os.read(ours, 1000)
        process.kill()
    os.close(ours)
    assert b"%" in shown


def test_a_dash_is_standard_output(write):
    assert run("scan", write({"a": [1]}), "-o", "-", "-f", "jsonl").stdout == '{"a":1}\n'


def test_several_filters_must_all_hold(events):
    assert run("count", events, "-w", "id = 1 OR id = 2 -- two", "-w", "id > 1").stdout == "1\n"


def test_take_reads_lists_and_ranges(events):
    assert (
        run("take", events, "7", "1,2", "10-12", "-c", "id").stdout == "id\n7\n1\n2\n10\n11\n12\n"
    )
    for wrong in ("3-1", "0-99999999999", "1-"):
        assert run("take", events, wrong).returncode == 2


def test_an_error_spells_its_options_as_flags(save):
    result = run("scan", save("day,n\n01/02/2024,1\n"))
    assert result.stderr.endswith("mdy or ymd\nOn the command line: --date-order\n")
    assert "--" not in run("scan", save("id,skip_rows\n1,2\n"), "-c", "zzzzzz").stderr
    assert "quotes" not in run("scan", save("id\n1\n"), "-s", "id dsc").stderr


def test_a_terminal_gets_the_first_rows_and_a_pipe_gets_all(events):
    shown = on_terminal("scan", events, "-c", "id").splitlines()
    assert [line.strip() for line in shown[-3:-1]] == ["39", "(40 rows)"]
    assert "-n N shows more" in shown[-1]
    assert on_terminal("scan", events, "-c", "id", "-n", 41).endswith("(41 rows)\n")
    assert len(run("scan", events, "-c", "id", "-f", "table").stdout.splitlines()) > 16_000


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("ids.txt", b"7\n\n15999\n7\n99999", "id"),
        ("ids.txt", "\ufeff7\r\n 15999 \r\n".encode("utf-16-le"), "id"),
        ("tokens", b"07430\n00163\n", "token"),
        ("tokens.csv", b"token\n07430\n00163\n", "token"),
    ],
)
def test_keys_from_a_file_take_the_type_of_the_column(events, save, name, content, column):
    words = ("-w", f"{column} IN $keys", "--param", f"keys=@{save(content, name)}")
    found = run("scan", events, "-c", "id", "-w", "id >= $least", "--param", "least=0", *words)
    assert found.stdout == "id\n7\n15999\n"
    assert ("taken for the column's name" in found.stderr) == name.endswith(".csv")


def test_a_million_keys_and_keys_that_do_not_fit(events, write, save):
    def count(path):
        return run("count", events, "-w", "id IN $ids", "--param", f"ids=@{path}")

    keys = range(0, 2_000_000, 2)
    assert count(write({"k": keys})).stdout == "8000\n"
    assert count(save("\n".join(map(str, keys)), "ids.txt")).stdout == "8000\n"
    assert count(save("", "ids.txt")).stdout == "0\n"
    assert "with 'seven'" in count(save("1\nseven\n", "ids.txt")).stderr
    assert "has 2 columns" in count(write({"a": [1], "b": [2]})).stderr


def test_take_can_skip_corrupt_records(save):
    words = ("take", save("a,b\n0,x\n1\n2,z\n"), "2", "1", "0", "2")
    assert run(*words).returncode == 1
    skipped = run(*words, "--on-corrupt", "skip")
    assert skipped.stdout == "a,b\n2,z\n0,x\n2,z\n"
    assert "line 3" in skipped.stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("su", ["summarize"]),
        ("scan x --par", ["--param", "--partition-by"]),
        ("take -f re", ["record"]),
    ],
)
def test_completion_in_bash(line, offered):
    script = run("completion", "bash").stdout + (
        f"COMP_WORDS=(lakesift {line}); COMP_CWORD={len(line.split())}; _lakesift; "
        "echo ${COMPREPLY[@]}"
    )
    assert sorted(subprocess.check_output(["bash", "-c", script], text=True).split()) == offered
