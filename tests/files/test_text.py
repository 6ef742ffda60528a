import gc
from importlib import import_module
from pkgutil import walk_packages

import pytest
from hypothesis import given
from hypothesis import strategies as st

import promptassay
from promptassay.errors import AssayError
from promptassay.text.diff import Drift, diff
from promptassay.text.files import read_text, replace_text
from promptassay.text.language import changes_language, language
from promptassay.text.lines import LineIndex
from promptassay.text.patterns import lazy
from promptassay.text.prose import sentences
from promptassay.text.spans import Edit, Regions, Span, apply, find_quote
from tests.support.texts import awkward_text, unmark

encodings = st.sampled_from(["utf-8", "utf-16", "utf-32"])


@given(awkward_text, encodings)
def test_every_offset_survives_the_trip_through_a_position(text, encoding):
    lines = LineIndex(text, encoding)
    for offset in range(len(text) + 1):
        if text[max(offset - 1, 0) : offset + 1] != "\r\n" or offset == 0:
            assert lines.offset(*lines.position(offset)) == offset


@given(awkward_text, encodings, st.integers(0, 30), st.integers(0, 80))
def test_any_position_falls_inside_the_text(text, encoding, line, column):
    lines = LineIndex(text, encoding)
    offset = lines.offset(line, column)
    assert 0 <= offset <= len(text)
    assert lines.position(offset) <= (line, column)


@given(awkward_text, awkward_text, encodings)
def test_a_diff_sent_as_positions_gives_the_new_text(old, new, encoding):
    lines = LineIndex(old, encoding)

    def received(offset):
        return lines.offset(*lines.position(offset))

    edits = [
        Edit(Span(received(e.span.start), received(e.span.end)), e.text) for e in diff(old, new)
    ]
    assert apply(old, edits) == new


@given(awkward_text, awkward_text, st.data())
def test_a_followed_passage_is_the_same_text(old, new, data):
    start = data.draw(st.integers(0, len(old)))
    span = Span(start, data.draw(st.integers(start, len(old))))
    if found := Drift(old, new).follow(span):
        assert found.of(new) == span.of(old)


@given(awkward_text, awkward_text, awkward_text, awkward_text)
def test_an_untouched_passage_is_found_whatever_happens_around_it(a, b, c, d):
    found = Drift(f"{a}KEEP{b}", f"{c}KEEP{d}").follow(Span(len(a), len(a) + 4))
    assert found == Span(len(c), len(c) + 4)


def test_of_two_equal_passages_the_right_one_is_followed():
    old, span = unmark("Be brief. Or not. «Be brief.»")
    new, expected = unmark("Be brief. Or maybe not. «Be brief.»")
    assert Drift(old, new).follow(span) == expected
    assert Drift(old, "Be brief. Or not. Be long.").follow(span) is None


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        apply("abc", [Edit(Span(0, 2), ""), Edit(Span(1, 3), "")])


def test_a_quote_is_found_across_a_line_break():
    text, span = unmark("So: «be very\r\n  brief». Fine.")
    assert find_quote(text, "be very brief", Span(0, len(text))) == [span]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two!\n- Three", ["One.", "Two!", "Three"]),
        ("If asked,\nuse 5 words, e.g. this.", ["If asked,\nuse 5 words, e.g. this."]),
        ("第一句。第二句？", ["第一句。", "第二句？"]),
        ("Dr. Lu of Acme Inc. called. Go.", ["Dr. Lu of Acme Inc. called.", "Go."]),
        ("Pay 3.50 now.", ["Pay 3.50 now."]),
    ],
)
def test_sentences(text, expected):
    assert [span.of(text) for span in sentences(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sum up the ticket for the team.", "en"),
        ("请用 JSON 总结下面的工单", "zh"),
        ("次のチケットを要約してください", "ja"),
        ("Fasse das Ticket in einem Satz zusammen.", "de"),
        ("Кратко изложи заявку", "CYRILLIC"),
        ("吉野家客服: Route the customer's message to a team.", "en"),
        ("Classify.", None),
    ],
)
def test_language(text, expected):
    assert language(text) == expected


@pytest.mark.parametrize(
    ("old", "added", "changed"),
    [
        ("请用两句话总结下面的工单：", "Summarise this ticket in two sentences:", True),
        ("Résume ce ticket pour les clients.", "Keep it short and do not guess.", True),
        ("Streść zgłoszenie w dwóch zdaniach.", "Keep it short and do not guess.", True),
        ("Classify tickets.", "Réponds avec une des étiquettes.", True),
        ("Classify tickets.", "Reply with the label only.", False),
        ("请总结工单。", "只输出 JSON 对象。", False),
        ("Résume ce ticket pour les clients.", "billing, shipping, returns", False),
    ],
)
def test_changes_language(old, added, changed):
    assert changes_language(old, added) is changed


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(tmp_path):
    (real := tmp_path / "real").write_bytes(b"\xef\xbb\xbfold\r\n")
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to(real)
    replace_text(link, read_text(link), "\ufeffnew\r\n")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"\xef\xbb\xbfnew\r\n", 0o640)
    assert link.is_symlink()

    with pytest.raises(AssayError, match="changed in the meantime"):
        replace_text(real, "old", "other")
    assert read_text(real) == "\ufeffnew\r\n"
    assert {path.name for path in tmp_path.iterdir()} == {"home", "real", "link"}


def test_a_file_that_is_not_utf8_is_named_with_its_line(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("a\ncafé".encode("cp1252"))
    with pytest.raises(AssayError, match=r"a.csv is not UTF-8 \(line 2\)"):
        read_text(path)


def test_every_pattern_that_is_compiled_on_first_use_compiles():
    for module in walk_packages(promptassay.__path__, "promptassay."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    kind = type(lazy(""))
    patterns = [each for each in gc.get_objects() if type(each) is kind]
    assert len(patterns) > 100
    assert all(pattern.groups >= 0 for pattern in patterns)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 8))), st.integers(0, 25))
def test_a_region_is_found_around_a_place_whenever_there_is_one(pairs, start):
    spans, place = [Span(at, at + length) for at, length in pairs], Span(start, start + 2)
    around = [span for span in spans if span.contains(place)]
    assert Regions(spans).around(place) in (around or [None])
