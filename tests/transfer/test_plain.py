"""The import of plain JSON Lines."""

import signal

import pytest
from driver import eventually
from samples import jsonl

CLEAN = '{"name":"Zoë","n":1}\n{"name":"Li","n":2}\n'
FIELDS = [{"name": "Zoë", "n": "1"}, {"name": "Li", "n": "2"}]


def rows(count):
    """Few distinct lines, so that their content cannot tell where an import stopped."""
    return [{"n": str(n % 7 // 2)} for n in range(count)]


def import_part(ctl, part, *options):
    """An import that has appended `part` and waits for more."""
    child = ctl.start("import", "s", *options, text=True)
    child.stdin.write(jsonl(part))
    child.stdin.flush()
    return child


def added(ctl):
    words = ctl("XINFO", "STREAM", "s").split("\n")
    return int(words[words.index("entries-added") + 1])


def test_values_keep_their_text(ctl):
    line = (
        '{"id":7,"price":1.10,"big":123456789012345678901234567890,"e":-1E+3,"ok":true,'
        '"none":null,"nan":NaN,"text":"\\u00e9\\ud83d\\ude42\\n","tags":["a", {"b":"}"}] ,"o":{}}'
    )
    ctl("import", "s", stdin=line + '\n{"a":"1","a":"2"}\n{"data":"bare"}')
    first, second, _ = ctl.fields()
    assert list(first.items()) == [
        ("id", "7"),
        ("price", "1.10"),
        ("big", "123456789012345678901234567890"),
        ("e", "-1E+3"),
        ("ok", "true"),
        ("none", "null"),
        ("nan", "NaN"),
        ("text", "é🙂\n"),
        ("tags", '["a", {"b":"}"}]'),
        ("o", "{}"),
    ]
    assert second == [["a", "1"], ["a", "2"]]
    assert ctl("tail", "s", "--from", "0").splitlines()[-1] == "bare"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\n\ufeff"),
        "\n \n" + CLEAN.replace("\n", " \t\n\n"),
        CLEAN.replace("{", "  { ").replace(":", " : ").replace("}", " }"),
        CLEAN.replace("ë", "\\u00eb"),
    ],
)
def test_files_as_people_save_them(ctl, text):
    ctl("import", "s", stdin=text)
    assert ctl.fields() == FIELDS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode("cp1252"), "line 1: the text is not UTF-8"),
        (CLEAN.replace("\n", "\r"), "bare CR"),
        ('[{"a":1},{"a":2}]', "jq -c '.[]'"),
        ('{\n  "a": 1\n}\n', "jq -c ."),
        ("name,n\nLi,2\n", "expected a JSON object, not `name,n`"),
    ],
)
def test_other_kinds_of_file_are_named(ctl, data, cause):
    assert cause in ctl.error("import", "s", stdin=data)
    assert ctl("EXISTS", "s") == "0\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{}", "empty"),
        ('{"a":1},', "comma"),
        ('{"a":1}{"a":2}', "more follows"),
        ('{"a":1,}', "no comma before"),
        ('{"a":"x', "cut short"),
        ("{'a':1}", "not valid JSON"),
        ('{"a":True}', "`True` is not a JSON value"),
        ('{"a":01}', "`01` is not a JSON value"),
        ('{"a":[1,,2]}', "not a JSON value"),
        ('{"a":"\\ud83d"}', "surrogate"),
        ('{"a":"\t"}', "raw tab"),
        ('{"a":' + "[" * 5000 + "]" * 5000 + "}", "nested"),
        ("\x1b[2J", "`\\x1b[2J`"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_line_is_named_and_the_import_resumes(ctl, tmp_path, line, cause):
    file = tmp_path / "rows.jsonl"
    file.write_text(CLEAN + "\n" + line + "\n" + CLEAN)
    error = ctl.error("import", "s", file)
    assert "rows.jsonl, line 4:" in error and cause in error and "2 entries" in error
    file.write_text(CLEAN + CLEAN)
    ctl("import", "s", file, "--resume")
    assert ctl.fields() == FIELDS + FIELDS


def test_an_unfinished_import_is_not_repeated_unasked(ctl):
    ctl.error("import", "s", stdin=CLEAN + "oops\n")
    ctl.reboot()
    assert "--resume" in ctl.error("import", "s", stdin=CLEAN)
    changed = CLEAN.replace("Li", "Lu") + CLEAN
    assert "--from-line" in ctl.error("import", "s", "--resume", stdin=changed)
    assert ctl.fields() == FIELDS
    ctl("import", "s", "--from-line", 4, stdin=changed)
    assert ctl.fields() == FIELDS + FIELDS[1:]


def test_a_finished_import_can_be_repeated_or_extended(ctl):
    ctl("import", "s", stdin=CLEAN)
    ctl("import", "s", stdin=CLEAN)
    assert ctl.json("import", "s", "--resume", stdin=CLEAN)["entries"] == 0
    ctl("import", "s", "--resume", stdin=CLEAN + '{"new":"line"}')
    assert ctl.fields() == [*FIELDS, *FIELDS, {"new": "line"}]


@pytest.mark.parametrize("storage", ["durable", "memory"])
def test_a_stream_made_anew_starts_over(ctl, storage):
    ctl.error("import", "s", "--storage", storage, stdin=CLEAN + "oops\n")
    ctl("rm", "s", "--force")
    ctl("import", "s", "--storage", storage, "--resume", stdin=CLEAN)
    assert ctl.fields() == FIELDS


@pytest.mark.parametrize("storage", ["durable", "memory"])
def test_kills_among_other_producers_double_nothing(ctl, storage):
    ctl("create", "s", "--storage", storage)
    ends = [signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]
    for others, end in enumerate(ends):
        count = 3001 * (others + 1)
        child = import_part(ctl, rows(count), "--resume")
        eventually(lambda total=count + others: ctl.length() == total)
        child.send_signal(end)
        child.wait()
        ctl("XADD", "s", "*", "other", "producer")
    ctl("import", "s", "--resume", stdin=jsonl(rows(20_000)))
    assert [fields for fields in ctl.fields() if "n" in fields] == rows(20_000)


def test_a_tail_lost_to_a_power_cut_is_imported_again(ctl):
    ctl("create", "s", "--flush-interval", "60s")
    child = import_part(ctl, rows(3000))
    eventually(lambda: ctl.length() == 3000)
    child.kill()
    child.wait()
    ctl.reboot()
    ctl("import", "s", "--resume", stdin=jsonl(rows(5000)))
    assert ctl.fields() == rows(5000)


def test_a_kill_in_a_capped_stream(ctl):
    ctl("create", "s", "--max-len", 10)
    child = import_part(ctl, rows(3000))
    eventually(lambda: added(ctl) == 3000)
    assert "another process" in ctl.error("import", "s", "--resume", stdin=jsonl(rows(1)))
    child.kill()
    child.wait()
    ctl("import", "s", "--resume", stdin=jsonl(rows(3005)))
    assert added(ctl) == 3005
    assert ctl.fields() == rows(3005)[-10:]


def test_a_kill_that_left_no_trace_is_not_guessed_at(ctl):
    child = import_part(ctl, rows(1))
    eventually(lambda: ctl.length() == 1)
    child.kill()
    child.wait()
    # These stand for lines that landed after the last bookmark, whenever that was saved.
    ctl("produce", "s", stdin=99 * "late\n")
    ctl("XTRIM", "s", "MAXLEN", 0)
    error = ctl.error("import", "s", "--resume", stdin=jsonl(rows(200)))
    assert "line 101: cannot tell" in error and "--from-line" in error
    assert ctl.length() == 0


def test_a_full_stream_ends_an_import_after_its_timeout_or_a_signal(ctl, tmp_path):
    ctl("create", "s", "--storage", "memory", "--memory", "1M")
    (tmp_path / "rows").write_text(jsonl(rows(100_000)))
    child = ctl.start("import", "s", "rows", "--timeout", "forever", text=True)
    eventually(lambda: ctl.json("info", "s")["state"] == "full")
    child.terminate()
    assert child.wait() == 1 and "stopped" in child.stderr.read()
    assert "it is full" in ctl.error("import", "s", "rows", "--resume", "--timeout", "0")
