"""imgpipe diff --rules: a tolerance, an allowance and ignored boxes for each image."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgpipe
from pictures import HOSTILE_NAMES, changed, noise, put, put_pair

PIXELS = noise()
RULES = "--rules=rules.txt"


def put_rules(*lines):
    put("rules.txt", "\n".join(lines).encode(errors="surrogateescape"))


def put_changed(*names):
    for name in names:
        put_pair(name, PIXELS, changed(PIXELS))


def passed(lines):
    return sorted(name for name, line in lines.items() if line["status"] == "ok")


def terms(line):
    return line["tolerance"], line["allow"], line["ignore"], line["rules"]


def test_a_rule_overrides_the_flags_and_earlier_rules_but_boxes_add_up(diff):
    put_changed("plain.png", "s/loose.png", "s/exact.png", "s/boxed.png")
    put_rules(
        "s/ --tolerance 1.5 --allow=0.25% --ignore 2x2:10:10",
        "",
        "  # s/loose.png --tolerance 0",
        "s/[eb]*\t--tolerance=0 --allow 0 # not --allow 1",
        "s/boxed.png --ignore 1x1:4:3 --ignore 9x9:25:15",
    )
    lines = diff(RULES, "--allow=1", "--ignore=1x1:0:0", "--strict", "--out=out", status=1)
    assert passed(lines) == ["plain.png", "s/boxed.png", "s/loose.png"]
    shared = ["1x1:0:0", "2x2:10:10"]
    assert {name: terms(line) for name, line in lines.items()} == {
        "plain.png": (0, "1", shared[:1], []),
        "s/loose.png": (1.5, "0.25%", shared, [1]),
        "s/exact.png": (0, "0", shared, [1, 4]),
        "s/boxed.png": (0, "0", [*shared, "1x1:4:3", "9x9:25:15"], [1, 4, 5]),
    }
    red, _, blue = np.asarray(Image.open(lines["s/exact.png"]["picture"]))[11, 11]
    assert blue - red == 60


NAMES = ["a.png", "ab.png", "é.png", "s/a.png", "s/t/a.png", "s/t/s/t/b.png", "st/a.png"]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("a.png", "a.png"),
        ("./s/a.png", "s/a.png"),
        ("*.png", "a.png ab.png é.png"),
        ("?.png", "a.png é.png"),
        ("[!a].png", "é.png"),
        ("s/*", "s/a.png"),
        ("s*/a.png", "s/a.png st/a.png"),
        ("s/", "s/a.png s/t/a.png s/t/s/t/b.png"),
        ("s/**/a.png", "s/a.png s/t/a.png"),
        ("**/t/*", "s/t/a.png s/t/s/t/b.png"),
        ("**/s/**/t/b*", "s/t/s/t/b.png"),
        ("'**/a.png'", "a.png s/a.png s/t/a.png st/a.png"),
        ("**", " ".join(NAMES)),
        ("s", ""),
        ("t/a.png", ""),
        ("A.png", ""),
        ("a.png/**", ""),
        (r"\*.png", ""),
    ],
)
def test_patterns(diff, pattern, matches):
    put_changed(*NAMES)
    put_rules(f"{pattern} --allow 1")
    assert passed(diff(RULES, status=int(pattern != "**"))) == sorted(matches.split())


def test_a_name_can_be_pasted_and_is_for_that_image_alone(diff):
    pasted = ["log in #2.png", "[ab].png", "*.png", "a--b.png", "it's.png", *HOSTILE_NAMES]
    pasted = [name for name in pasted if not set(name) & set("\\\n")]
    spelt = {
        "#1.png": r"\#1.png",
        "#2.png": '"#2.png"',
        "a --b.png": "'a --b.png'",
        ' "c\\.png': r'" \"c\\.png"',
        "line\nfeed.png": "line?feed.png",
        "[x]-1.png": r"\[x]-*.png",
    }
    put_changed(*pasted, *spelt, "a.png", "x-1.png")
    put_rules(*(f"{pattern}  --allow 1" for pattern in [*pasted, *spelt.values()]))
    lines = diff(RULES, "--strict", status=1)
    assert sorted(set(lines) - set(passed(lines))) == ["a.png", "x-1.png"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_takes_a_byte_order_mark_and_any_ends_of_lines(diff, ending):
    put_changed("a.png")
    put("rules.txt", ending.join(["\ufeffa.png --allow 1", "", "* --allow 2 ", ""]).encode())
    assert terms(diff(RULES, status=0)["a.png"]) == (0, "2", [], [1, 3])


def test_pages(diff):
    for folder, pixels in ("e", PIXELS), ("a", changed(PIXELS)):
        Path(folder).mkdir()
        page = Image.fromarray(pixels)
        page.save(f"{folder}/b.tif", save_all=True, append_images=[page] * 3)
    rules = ["b.tif --page 1-2 --allow 1", "b.tif --page=4 --allow 2", "b.tif --page 5 --allow 3"]
    put_rules(*rules, "b.tif --ignore 1x1:0:0 --page 3")
    line = diff(RULES, status=1)["b.tif"]
    assert (line["page"], *terms(line)) == (3, 0, "0", ["1x1:0:0"], [1, 2, 3, 4])
    assert line["warnings"] == ["rules.txt:3: there is no page 5, only 4"]
    put_rules(*rules[:2], "b.tif --ignore 1x1:4:3 --page 3")
    diff(RULES, "--strict", status=0)


def test_two_files_go_by_the_ends_of_their_paths(diff):
    put_changed("s/a.png", "t/a.png")
    put_rules("s/a.png --allow 1", "other.png --allow 1", "**/a.png --ignore 1x1:0:0")
    line = diff(RULES, "--strict", paths=("e/s/a.png", "a/s/a.png"), status=0)["a.png"]
    assert terms(line) == (0, "1", ["1x1:0:0"], [1, 3])
    diff(RULES, paths=("e/t/a.png", "a/t/a.png"), status=1)


def test_a_rule_that_matches_no_image_is_warned_of(command):
    put_pair("a.png", PIXELS, PIXELS)
    put("a/notes.txt", b"notes")
    put_rules("a.png --allow 1", "gone.png --allow 1", "*.txt --allow 1")
    result = command("diff", "e", "a", RULES, "--report=-")
    warnings = json.loads(result.stdout.splitlines()[-1])["summary"]["warnings"]
    assert [each.split(";")[0] for each in warnings] == [
        f"rules.txt:{line}: the rule matches no image" for line in (2, 3)
    ]
    assert all(f"warning: {each}" in result.stderr for each in warnings)
    assert "rules.txt:2: " in command("diff", "e", "a", RULES, "--strict", status=2).stderr


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (["--ignore 5x5:29:19"], None),
        (["--ignore 5x5:30:0"], "rules.txt:1: the box 5x5:30:0 lies outside this 30x20 image"),
        (["--ignore 5x5:0:20"], "rules.txt:1: the box 5x5:0:20 lies outside this 30x20 image"),
        (["--ignore 30x20:0:0"], "--ignore covers every pixel, so any 30x20 image would pass"),
        (["--ignore 1x1:0:0"] * 256, None),
        (["--ignore 1x1:0:0"] * 257, "rules.txt:257: only the first 256 boxes"),
    ],
)
def test_warns_of_boxes_that_do_nothing_or_everything(diff, lines, warning):
    put_pair("a.png", PIXELS, PIXELS)
    put_rules(*(f"a.png {line}" for line in lines))
    told = diff(RULES, status=0)["a.png"]["warnings"]
    assert [each.startswith(warning) for each in told] == ([True] if warning else [])
    diff(RULES, "--strict", status=int(bool(warning)))


REFUSALS = {
    "a.png": "2: a rule needs --tolerance",
    "a.png tolerance=2": "2: a rule needs --tolerance",
    "a.png --page 2": "2: a rule needs --tolerance",
    "--allow 1": "2: a rule begins with a path",
    '"" --allow 1': "2: a rule begins with a path",
    '"a.png --allow 1': "2: the quote is not closed",
    "a.png --update": "2: a rule takes --tolerance, --allow, --ignore and --page, not '--update'",
    "a.png --ignore 1x1:0:0 1x1:1:1": "2: a rule takes",
    "a.png --ignore=": "2: --ignore needs a value",
    "a.png --allow # 1": "2: --allow needs a value",
    "a.png --allow --tolerance 1": "2: --allow needs a value",
    "a.png --tolerance 1,5": "2: tolerance must be a number from 0 to 255, not '1,5'",
    "a.png --allow 1 --page 0": "2: page must be",
    "a.png --allow 1 --page 3-2": "2: page must be",
    "a.png --allow 1 --page 1 --page 2": "2: --page is given twice",
    "a.png --allow 1\0": "2: this is not text",
    "a" * 4097 + " --allow 1": "2: a pattern may have at most 4096",
    "a.png" + " --allow 1" * 1700: "2: a rule may have at most 16384",
    "b --allow 1\n" * 100001: "100002: there can be at most 100000 rules",
    "*b --allow 1\n" * 1001: "1002: at most 1000 patterns",
    "a.png --allow 1\n" * 1001: "1002: more than 1000 rules match a.png",
}


@pytest.mark.parametrize("text", REFUSALS, ids=lambda text: repr(text[:40]))
def test_a_bad_line_is_named_and_nothing_is_updated(command, text):
    put_changed("a.png")
    put_rules("# first", text)
    result = command("diff", "e", "a", RULES, "--update", status=2)
    assert f"rules.txt:{REFUSALS[text]}" in result.stderr
    command("diff", "e", "a", status=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("e a --rules absent", "absent: can't be read"),
        ("e a --rules e", "e: "),
        ("e a --rules /dev/zero", "larger than 16 MiB"),
        ("e a --rules wide.txt", "is UTF-16"),
        ("e/a.png - --rules -", "stdin"),
        ("e a --rules rules.txt --report ./rules.txt", "has the rules"),
    ],
)
def test_refuses_to_start(command, words, cause):
    put_changed("a.png")
    put_rules("a.png --allow 1")
    put("wide.txt", "a.png --allow 1".encode("utf-16"))
    assert cause in command("diff", *words.split(), status=2).stderr
    assert Path("rules.txt").read_text() == "a.png --allow 1"


def test_paths_that_look_like_globs_do_not_count_as_such(diff):
    names = [f"[{i}].png" for i in range(1100)]
    for name in names:
        put_pair(name, PIXELS[:1, :2], PIXELS[:1, :2])
    put_rules(*(f"{name} --tolerance 1" for name in names))
    lines = diff(RULES, "--strict", status=0)
    assert [lines[name]["rules"] for name in names] == [[i + 1] for i in range(1100)]


def test_an_update_keeps_to_the_rules(diff):
    put_changed("a.png", "b.png")
    lines = diff("--rules=-", "--update", input="a.png --allow 1", status=0)
    assert (lines["a.png"]["status"], lines["b.png"]["status"]) == ("ok", "updated")
    assert passed(diff(status=1)) == ["b.png"]


def test_from_python():
    put_changed("é.png")
    put_rules("?.png --tolerance 0.004 --ignore 1x1:4:3", "gone.png --allow 1")
    with pytest.warns(imgpipe.Warning, match="rules.txt:2: the rule matches no image"):
        (pair,) = imgpipe.diff("e", "a", rules=Path("rules.txt")).files
    assert pair.status == "ok"
    assert (pair.tolerance, pair.allow, pair.ignore, pair.rules) == (0.004, "0", ["1x1:4:3"], [1])
