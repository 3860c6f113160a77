"""Words, changes and authors, with no lake."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.known_authors import GeneratedPage
from wikiedits_assets.mediawiki.text import alignment, earlier
from wikiedits_assets.mediawiki.text.authorship import Authorship
from wikiedits_assets.mediawiki.text.changes import change_of, compare, in_context
from wikiedits_assets.mediawiki.text.words import Line, is_word

FROGS = "Frogs lay their eggs in still and shallow water."
TOADS = "Toads walk over dry land for most of the year."
NEWTS = "Newts grow a lost limb again within a few months."


def followed(*texts):
    page = Authorship()
    changes = [change_of(page.add(number, text)) for number, text in enumerate(texts, start=1)]
    return page, changes


def blame(*texts):
    return [(run.text, run.revision_id) for run in followed(*texts)[0].runs()]


def words(text):
    return list(filter(is_word, Line(text).tokens))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[Pond|ponds]], it's 3.5 m_x", "Pond ponds it s 3 5 m x"),
        ("cafe\u0301s naïve Straße", "cafe\u0301s naïve Straße"),
        ("青蛙是2种frog", "青 蛙 是 2 种 frog"),
        ("カエルーabcは", "カ エ ル ー abc は"),
        ("น้ำดี", "น้ ำ ดี"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("\u200fשָׁנָה שלם\u200e!", "שָׁנָה שלם"),
        ("می\u200cروم، خانه", "می\u200cروم خانه"),
        ("개구리는 양서류", "개구리는 양서류"),
        ("== \U0001f438 \u0301 ==", ""),
    ],
)
def test_what_a_word_is(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    ("before", "after", "added", "removed"),
    [
        ("A green frog.", "A brown, warty frog.", ["brown, warty"], ["green"]),
        ("The end is near.", "The start. The end is near.", ["The start."], []),
        ("青蛙是动物", "青蛙是两栖动物", ["两栖"], []),
        ("a b", "a  b\n", [], []),
        ("a frog", "a Frog", ["Frog"], ["frog"]),
        (FROGS, f"{FROGS}\n\n{TOADS}\n\n {NEWTS}", [f"{TOADS}\n\n {NEWTS}"], []),
        (f"{FROGS}\n\nEnd", f"{NEWTS}\n\nTree {FROGS}\n\nEnd", [f"{NEWTS}\n\nTree"], []),
        (
            "One two three four the five six seven eight",
            "Red green blue pink the black white grey tan",
            ["Red green blue pink the black white grey tan"],
            ["One two three four the five six seven eight"],
        ),
    ],
)
def test_passages(before, after, added, removed):
    change = change_of(compare(before, after))
    assert change == (
        added,
        removed,
        len(words(" ".join(added))),
        len(words(" ".join(removed))),
        False,
    )


def test_a_change_is_shown_with_some_of_its_line():
    middle = " ".join(f"w{number}" for number in range(100))
    (hunk,) = compare(f"a {middle} b c", f"a {middle} x c")
    pieces = list(in_context(hunk))
    assert [piece.kind for piece in pieces] == [
        "kept",
        "skipped",
        "kept",
        "removed",
        "added",
        "kept",
    ]
    assert [piece.text for piece in pieces[3:]] == ["b ", "x ", "c"]
    (hunk,) = compare("a b", "new\na b c")
    assert list(in_context(hunk)) == [("added", "new\n"), ("kept", "a b "), ("added", "c")]


@pytest.mark.parametrize(
    ("before", "after", "removed"),
    [("a b", "a", " b"), ("a b.", "a.", " b"), ("a.", "a", "."), ("a b c", "a c", "b ")],
)
def test_removed_words_are_shown_with_the_space_that_they_had(before, after, removed):
    (hunk,) = compare(before, after)
    pieces = list(in_context(hunk))
    assert (pieces[1], "".join(piece.text for piece in pieces)) == (("removed", removed), before)


@pytest.mark.parametrize(
    "vandalised", ["", "junk", FROGS.replace("eggs", "socks"), f"{FROGS} " * 2]
)
def test_restored_text_keeps_its_author_though_the_revert_adds_more(vandalised):
    assert blame(FROGS, vandalised, f"{FROGS} See toads") == [(f"{FROGS} ", 1), ("See toads", 3)]


@pytest.mark.parametrize("space", [" ", "\n", "\n\n"])
def test_moved_text_keeps_its_author_and_is_not_new(space):
    page, changes = followed(FROGS, FROGS + space + TOADS, TOADS + space + FROGS)
    assert [run[:2] for run in page.runs()] == [(TOADS + space, 2), (FROGS, 1)]
    assert changes[2].words_added == changes[2].words_removed > 0
    assert page.new_words() == page.surviving_words() == {1: 9, 2: 10}


def test_a_short_line_written_again_is_new_and_a_long_one_is_a_copy():
    assert blame("* Yes", "* Yes\n* Yes") == [("* Yes\n", 1), ("* Yes", 2)]
    long = f"{FROGS} {TOADS}"
    page, _ = followed(long, f"{long}\n{long}")
    assert page.new_words() == page.surviving_words() == {1: 19}


DOTLESS = "\N{LATIN SMALL LETTER DOTLESS I}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("green frogs", "Green frogs"),
        (f"hep izmir ve {DOTLESS}rmak ile", "hep İzmir ve Irmak ile"),
        (f"ipswich izmir {DOTLESS}rmak", "Ipswich İzmir IRMAK"),
        ("die straße", "die STRASSE"),
    ],
)
def test_a_change_of_case_is_not_authorship(old, new):
    assert blame(old, new) == [(new, 1)]


def test_an_i_with_no_dot_is_another_letter():
    assert blame("bu kir", f"bu k{DOTLESS}r") == [("bu ", 1), (f"k{DOTLESS}r", 2)]


def test_text_long_gone_is_forgotten_to_bound_memory(monkeypatch):
    others = [f"other{number} text" for number in range(40)]
    assert blame(FROGS, *others, FROGS) == [(FROGS, 1)]
    monkeypatch.setattr(earlier, "MAX_REMEMBERED", 400)
    assert blame(FROGS, *others, FROGS) == [(FROGS, 42)]


PIECES = [
    "a",
    "b",
    "B",
    "frog",
    " ",
    " ",
    "\n",
    "\n",
    ".",
    "[[",
    "蛙",
    "\u0301",
    "\r",
    "\x1c",
    "c d e f ",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=6), st.sampled_from([4, 50, 10**6]))
def test_the_counts_add_up_and_the_runs_make_the_text(texts, max_pairs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "MAX_PAIRS", max_pairs)
        page, changes = followed(*texts)
    count, new, surviving = 0, page.new_words(), page.surviving_words()
    for number, (text, change) in enumerate(zip(texts, changes, strict=True), start=1):
        count += change.words_added - change.words_removed
        assert count == len(words(text))
        assert change.words_added == len(words(" ".join(change.passages_added)))
        assert all(passage in text for passage in change.passages_added)
        assert surviving[number] <= new[number] <= change.words_added
    assert "".join(run.text for run in page.runs()) == texts[-1]
    assert sum(run.words for run in page.runs()) == page.word_count() == count


def test_98_percent_of_words_are_right_in_generated_histories():
    right = total = 0
    for seed in range(100, 110):
        known = GeneratedPage(seed, edits=150)
        runs = followed(*known.texts)[0].runs()
        found = [run.revision_id for run in runs for _ in range(run.words)]
        right += sum(ours == truth for ours, truth in zip(found, known.authors(), strict=True))
        total += len(found)
    assert right / total >= 0.98


def test_a_table_too_long_to_compare_at_once_is_cut_at_its_unique_lines():
    rows = [f"|-\n| Pond {number} || {number % 7}" for number in range(15_000)]
    table = "\n".join(rows)
    edited = "\n".join(["first", *rows[:7000], *rows[7001:], "last"])
    page, changes = followed(table, "", table, edited)
    assert (changes[3].passages_added, changes[3].words_removed) == (["first", "last"], 3)
    assert page.new_words() == {1: 45_000, 4: 2}


def test_json_on_one_line_is_compared_by_words():
    values = random.Random(1)
    claims = {f"P{number}": {"value": values.randrange(50)} for number in range(4000)}
    edited = claims | {"P1": {"value": "frog"}, "P3999": {"value": "toad"}}
    _, changes = followed(json.dumps(claims), json.dumps(edited))
    assert changes[1].passages_added == ['"frog"', '"toad"']


def test_a_long_line_of_one_word_falls_back_to_whole_lines():
    line = "frog " * 30_000
    page, changes = followed(line, f"{line}toad", f"newt {line}eft")
    assert changes[1] == (["toad"], [], 1, 0, False)
    assert changes[2] == ([f"newt {line}eft"], [f"{line}toad"], 30_002, 30_001, True)
    assert page.new_words() == {1: 30_000, 2: 1, 3: 2}
