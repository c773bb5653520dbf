"""Help, mistakes, and the files in packaging/ that must agree with the verbs."""

import re
import shlex

import pytest


def verbs(ctl):
    listing = ctl("--help").split("\nOptions:")[0]
    return re.findall(r"^  ([a-z]+)  ", listing, re.MULTILINE)


def test_every_verb_has_help_that_fits_and_examples_that_parse(ctl):
    assert {"create", "produce", "consume", "tail", "top", "doctor", "bridge"} <= set(verbs(ctl))
    for verb in verbs(ctl):
        text = ctl(verb, "--help")
        assert text == ctl("help", verb)
        assert max(map(len, text.splitlines())) <= 80, verb
        examples = re.findall(rf"shmctl ({verb}\b.*)", text.split("Examples:")[1])
        assert examples, verb
        for example in examples:
            # A wrong option or value would be refused before --help is looked at.
            assert ctl(*shlex.split(example), "--help") == text


def test_help_gives_the_forms_of_a_redis_command(ctl):
    assert ctl("help", "xlen") == "Usage: shmctl XLEN key\n"
    assert "\n       shmctl XGROUP DESTROY key group\n" in ctl("help", "XGROUP")


def test_the_manual_names_every_verb(ctl):
    manual = (ctl.root / "docs/shmctl.md").read_text()
    assert [verb for verb in verbs(ctl) if f"`{verb}" not in manual] == []


def test_the_man_page_is_current(ctl):
    page = (ctl.root / "packaging/shmctl.1").read_text()
    assert page == ctl("__man"), "run: build/bin/shmctl __man > packaging/shmctl.1"


def test_version(ctl):
    assert re.fullmatch(r"shmctl \d+\.\d+\.\d+\n", ctl("--version"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prodcue s", "did you mean 'produce'?"),
        ("list", "did you mean 'ls'?"),
        ("xrnage s - +", "did you mean 'XRANGE'?"),
        ("frobnicate", "unknown verb 'frobnicate'\n"),
        ("--jsno ls", "did you mean '--json'?"),
        ("tail s --folow", "did you mean '--follow'?"),
        ("tail", "NAME is missing"),
        ("tail a b", "unexpected argument 'b'"),
        ("tail s --from", "--from"),
        ("tail s --from 1-x", "--from: '1-x' is not an ID"),
        ("tail s --from 2026-02-30", "'2026-02-30' is not an ID"),
        ("tail s --from 18446744073709551616-0", "is not an ID"),
        ("tail s --from 0 --last 3", "not both"),
        ("consume s", "--group is missing"),
        ("consume s -g g --count -1", "--count: '-1' is not a whole number"),
        ("consume s -g g --idle-exit 2", "'2' is not a duration with a unit"),
        ("consume s -g g --batch 0", "below the minimum of 1"),
        ("consume s -g g --exec cat --no-ack", "not both"),
        ("create s --memory lots", "--memory: 'lots' is not a size"),
        ("create s --memory 1,5G", "is not a size"),
        ("create s --memory 4K", "memory"),
        ("create s --memory 99999999T", "too large"),
        ("create s --storage disk", "not one of durable, memory"),
        ("create s --max-age 0.1ms", "less than 1ms"),
        ("create s --mode 999", "not an octal mode"),
        ("create " + "n" * 300, "name"),
        ("serve --memory 4K", "'4K' is not from 1 MiB to 256 GiB"),
        ("metrics --port 70000", "above the maximum of 65535"),
        ("top --interval 0", "more than 0"),
        ("bridge s", "either --to or --from"),
    ],
)
def test_a_mistake_is_named_and_creates_nothing(ctl, line, message):
    assert message in ctl.error(*line.split(), status=2)
    assert ctl.json("ls") == []


def test_import_does_not_take_a_lone_file_for_a_stream_and_wait(ctl):
    assert "FILE is missing" in ctl.terminal("import", "orders.jsonl").finish(2)
    assert ctl.json("ls") == []


def test_a_message_is_safe_at_a_terminal(ctl):
    assert r"unknown verb '\x1b[2J\xff'" in ctl.error(b"\x1b[2J\xff", status=2)


def test_directories_can_be_named_before_or_after_the_verb(ctl):
    where = ["--dir", ctl.folder / "regions", "--data-dir", ctl.folder / "elsewhere"]
    ctl(*where, "XADD", "s", "1-1", "data", "--json")
    assert ctl("tail", "s", *where) == "--json\n"
    assert ctl.json("ls") == []


def test_with_no_arguments_it_runs_commands_from_its_input(ctl):
    assert ctl(stdin="XADD s 1-1 a b\nxlen s\n") == "1-1\n1\n"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("shmctl con", ["consume", "config"]),
        ("shmctl XRE", ["XREAD", "XREADGROUP", "XREVRANGE"]),
        ("shmctl tail --fo", ["--follow"]),
        ("shmctl create s --retain ", ["all", "consumed", "latest"]),
        ("shmctl info ", [r"\$\(touch\ x\)", "orders:eu"]),
        ("shmctl XLEN orders:", ["eu"]),
        ("shmctl consume orders:eu --group ", ["billing"]),
    ],
)
def test_completion(ctl, line, offered):
    ctl("create", "$(touch x)", "--storage", "memory")
    ctl("consume", "orders:eu", "-g", "billing", "--count", 0, "--storage", "memory")
    script = f"""
        source {shlex.quote(str(ctl.root / "packaging/shmctl.bash"))}
        COMP_LINE='{line}' COMP_POINT={len(line)} _shmctl shmctl '{re.split("[ :]", line)[-1]}'
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    assert ctl.shell(script).splitlines() == offered
    assert not (ctl.folder / "x").exists()
