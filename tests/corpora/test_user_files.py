import csv
import gzip
import io
import json
import re
import shutil
import zipfile
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treelstm.config.tasks import TASKS
from treelstm.core.errors import UserError
from treelstm.corpora.readers.delimited import read_delimited
from treelstm.corpora.readers.examples import read_examples
from treelstm.corpora.readers.files import File, files_in
from treelstm.corpora.readers.formats import read_tables
from treelstm.corpora.readers.options import ReadOptions

HEADER = ("sentence1", "sentence2", "score")
ROWS = [
    ("The café is naïve, but fine", 'He said "no"', 3.5),
    ("NA", "null", 1.0),
    ("007", "None", 4.25),
    ("It’s €5; too much", "a | b", 2.0),
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
JSON_LINES = FRAME.to_json(orient="records", lines=True)


def read(path, task="relatedness", **columns):
    examples = read_examples(path, TASKS[task], ReadOptions(**columns)).examples
    return [(*example.texts, example.label) for example in examples]


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, index=False, header=False)
    return buffer.getvalue()


SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": FRAME.to_csv(index=False, sep=";", decimal=","),
    "hinted.csv": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "all-quoted.tsv": FRAME.to_csv(index=False, sep="\t", quoting=csv.QUOTE_ALL),
    "raw.tsv": "".join("\t".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]),
    "empty-rows.csv": CLEAN.replace("\n", "\n\n,,\n"),
    "title.csv": "Ratings, spring term\nExported today,,\n\n" + CLEAN,
    "trailing.csv": CLEAN.replace("\n", ",,\n"),
    "indexed.csv": FRAME.to_csv(),
    "loud-header.csv": CLEAN.replace("sentence1,sentence2,score", " Sentence 1 ,SENTENCE2, Score"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "LOUD.CSV.GZ": gzip.compress(CLEAN.encode()),
    "lines.jsonl": JSON_LINES,
    "packed.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "array.json": FRAME.to_json(orient="records", indent=1),
    "typed.parquet": FRAME.to_parquet(),
    "plain.xlsx": workbook(Data=[HEADER, *ROWS]),
    "titled.xlsx": workbook(Notes=[["Read me"]], Data=[("Ratings", None, None), (None,) * 3, HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_alike_however_it_was_saved(write, name):
    assert read(write(name, SAVED[name])) == ROWS


def test_windows_text_in_capitals_is_read(write):
    path = write("a.csv", ("text,label\n" + "NÃO É SÓ,a\n" * 40).encode("cp1252"))
    assert read(path, "classification") == [("NÃO É SÓ", "a")] * 40


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_byte_of_no_known_encoding_is_refused_with_its_line(write, end):
    path = write("a.csv", f"text,label{end}café,a{end}".encode() + b"\x81t,b")
    with pytest.raises(UserError, match=r"a\.csv, line 3: .*not UTF-8"):
        read(path, "classification")


@pytest.mark.parametrize(("text", "encoding"), [("„groß“ und schön", "cp1252"), ("胃胄胆背", "utf-16")])
def test_other_encodings_may_look_like_utf8_in_places(write, text, encoding):
    assert read(write("a.csv", f"text,label\n{text},a\n".encode(encoding)), "classification") == [(text, "a")]


@pytest.mark.parametrize(
    ("first", "columns", "rows"),
    [
        ("A dog.,Ein Hund.", {"text": 1, "label": 2, "header": False}, 2),
        ("source,target", {"text": 1, "label": 2}, 1),
        ("en,de", {"text": "en", "label": 2}, 1),
    ],
)
def test_texts_to_generate_have_a_header_only_on_evidence(write, first, columns, rows):
    assert len(read(write("a.csv", f"{first}\nA cat.,Eine Katze.\n"), "generation", **columns)) == rows


def test_stray_quotes_in_tab_separated_text_swallow_nothing(write):
    rows = [('"Run, he said', "He ran", 3.5), ("a", "b", 1), ("He is 6", 'or 7"', 2), ('"c', 'd"', 4)]
    path = write("a.tsv", "".join(f"{score}\t{a}\t{b}\n" for a, b, score in rows))
    assert read(path, header=False, label=1, text=2, text_b="3") == rows


def test_a_quoted_cell_may_hold_lines_and_later_rows_keep_their_numbers(write, notes):
    path = write("a.csv", 'text,label\n"one,\ntwo",x\nthree,y\n,y\n')
    assert read(path, "classification", skip_bad_rows=True) == [("one,\ntwo", "x"), ("three", "y")]
    assert "skipped 1 of the 3 rows. line 5: no text" in notes.text


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        (",b,3", "no text"),
        ("a,b", "2 of the 3 cells"),
        ("a,b,n/a", "the score 'n/a' is not a number"),
        ("a,b,nan", "the score 'nan' is not a number"),
        ("well, yes,b,3", "4 cells, not 3"),
        ("a,b,3,5", "4 cells, not 3"),
        ('"open, and,b,3', "a stray quote"),
    ],
)
def test_a_row_that_cannot_be_used_is_refused_with_its_line(write, notes, row, fault):
    path = write("a.csv", CLEAN.replace("\n", f"\n{row}\n", 1))
    with pytest.raises(UserError, match=f"(?s)1 of the 5 rows .* line 2: {fault}.*--skip-bad-rows"):
        read(path)
    assert read(path, skip_bad_rows=True) == ROWS
    assert f"skipped 1 of the 5 rows. line 2: {fault}" in notes.text


def test_unlabelled_rows_are_counted_and_a_repeated_header_is_no_row(write, notes):
    assert read(write("a.csv", CLEAN + "a,b,\n" * 20 + CLEAN)) == ROWS * 2
    assert "left out 20 of the 29 rows" in notes.text


def test_json_values_are_not_retyped_and_a_bad_line_is_reported(write, notes):
    lines = [
        {"text": "007", "label": "01"},
        {"text": ["a", "b"], "label": 1},
        {"Text": "\ud83d", "label": True},
    ]
    path = write("a.jsonl", "\n".join([*map(json.dumps, lines), '{"text": ']))
    assert read(path, "classification", skip_bad_rows=True) == [("007", "01"), ("a b", "1"), ("?", "true")]
    assert "line 4: not a JSON object" in notes.text


def repacked(old=b"", new=b"", **entry):
    """A workbook, which is a zip archive, with some of its bytes or of its entries' fields changed."""
    with zipfile.ZipFile(io.BytesIO(SAVED["plain.xlsx"])) as plain, io.BytesIO() as changed:
        with zipfile.ZipFile(changed, "w") as archive:
            for name in plain.namelist():
                archive.writestr(name, re.sub(old, new, plain.read(name)))
                for field, value in entry.items():
                    setattr(archive.getinfo(name), field, value)
        return changed.getvalue()


@pytest.mark.parametrize("entry", [{"flag_bits": 1}, {"compress_type": 9}], ids=["password", "Deflate64"])
def test_a_zip_that_python_cannot_unpack_gets_a_message(write, entry):
    with pytest.raises(UserError, match="password or an unusual compression"):
        files_in(write("a.zip", repacked(**entry)))[0].content()


@pytest.mark.parametrize(
    ("name", "content", "columns", "message"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", "text,label\n", {}, "no rows"),
        ("a.csv", "foo,bar\na,b\n", {}, r"which column is --text\. Its columns are 1 'foo', 2 'bar'"),
        ("a.csv", "text,label\na,b\n", {"label": "stars"}, "no column 'stars'"),
        ("a.csv", "text,label\na,b\n", {"label": 3}, "no column '3'"),
        ("a.csv", "text,rating,sentiment\na,1,b\n", {}, "any of the columns 2 'rating', 3 'sentiment'"),
        ("a.csv", "text,label,label\na,1,b\n", {}, "Choose one by its number"),
        ("a.csv", "text,label\na,b\n", {"text": 2}, "cannot be the label"),
        ("a.csv", "a,x\nb,y\nc,x\n", {"text": 1, "label": 2}, "Add --no-header"),
        ("a.csv", "2,a\n1,b\n2,c\n", {"text": 2, "label": 1}, "Add --no-header"),
        ("a.csv", "text,label\na,x\n", {"text": 1, "label": 2, "header": False}, "Drop --no-header"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-20], {}, "cut short"),
        ("a.csv", bytes(range(256)), {}, "not UTF-8 text"),
        ("a.json", '{\n "text": "a"\n}', {}, "not JSON Lines"),
        ("a.txt", "(0 ((a b) (c d)))\n(1 ((e f) g))\n", {}, "trees have no labels.*a table"),
        ("a.xls", "x", {}, "Save it as .xlsx"),
        ("a.xlsx", "x", {}, "damaged"),
        ("a.xlsx", repacked(b"<fill>.*?</fill>", b"<fill/>"), {}, "Save it again"),
        ("a.xlsx", repacked(b'fontId="0"', b'fontId="99"'), {}, "Save it again"),
        ("a.xlsx", repacked(compress_type=9), {}, "Save it again"),
        ("a.parquet", "x", {}, "damaged"),
        ("a.xlsx", SAVED["plain.xlsx"], {"sheet": "Date"}, "Did you mean 'Data'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_names_the_cause(write, name, content, columns, message):
    with pytest.raises(UserError, match=message):
        read(write(name, content), "classification", **columns)


@pytest.mark.parametrize("length", [60, 1100])
def test_the_delimiter_is_judged_by_whole_rows_however_many_lines_they_have(length):
    program = "a = 1;\n" * length
    table = read_delimited("", "code,label\n" + f'"{program}",sum\n' * 20)
    assert [row.cells for row in table.rows] == [["code", "label"], *[[program, "sum"]] * 20]


def test_one_column_is_not_both_texts_of_a_pair(write):
    with pytest.raises(UserError, match="both column 2"):
        read(write("a.csv", CLEAN), text="sentence2")


def test_of_two_sheets_that_fit_the_user_chooses(write):
    path = write("a.xlsx", workbook(Old=[HEADER, ROWS[0]], New=[HEADER, ROWS[1]]))
    with pytest.raises(UserError, match="--sheet"):
        read(path)
    assert read(path, sheet="New") == [ROWS[1]]


def conllu(*rows):
    return "".join(f"{number}\t{word}\t_\t_\t_\t_\t{head}\tdep\t_\t_\n" for number, word, head in rows) + "\n"


def test_conllu_ranges_and_empty_nodes_are_not_words(write):
    rows = [("1-2", "don't", "_"), (1, "do", 0), (2, "n't", 1), ("2.1", "gone", "_"), (3, "#", 1)]
    [(tree, label)] = read(write("a.conllu", "# label = no\n" + conllu(*rows)), "classification")
    assert (tree.words, tree.heads, label) == (("do", "n't", "#"), (-1, 0, 0), "no")


def test_trees_in_a_file_pair_up_for_a_task_of_pairs(write):
    path = write("a.conllu", "# score = 4.5\n" + conllu((1, "a", 0)) + conllu((1, "b", 0)))
    [(first, second, score)] = read(path)
    assert (first.words, second.words, score) == (("a",), ("b",), 4.5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", conllu((1, "a", 0)) + conllu((1, "a", 0), (2, "b", 3), (3, "c", 2)), "line 3: .*cycle"),
        ("a.conllu", conllu((1, "a", 2), (2, "b", 1)), "line 1: .*one root"),
        ("a.txt", "(1 (1 a) (1 b))\n(1 (1 a) (1 b)\n(1 (1 a) (1 b))\n", "line 2: .*do not balance"),
        ("a.csv", "text,label\n(a b),x\n((a b) c)),y\n", "line 3: .*do not balance"),
    ],
)
def test_a_broken_tree_is_refused_with_its_file_and_line(write, name, content, message):
    with pytest.raises(UserError, match=f"{name}, {message}"):
        read(write(name, content), "classification")


def test_the_trees_of_a_file_may_span_lines_and_are_judged_together(write):
    spread = read(write("a.mrg", "(POS\n  (NP A B)\n  (VP (V C)))\n"), "classification")
    assert [(tree.words, label) for tree, label in spread] == [(("A", "B", "C"), "POS")]
    column = read(write("a.csv", "text,label\n(A dog),x\n((a b) c),y\n(a (b c)),y\n"), "classification")
    assert column[0][0].words == ("A", "dog")


cells = st.text('ab ,;"\t\n', max_size=6).map(lambda text: f"x{text}x")


@settings(max_examples=150)
@given(st.lists(st.tuples(cells, st.sampled_from("yz")), min_size=1, max_size=6), st.sampled_from(",;"))
def test_what_a_csv_writer_wrote_is_read_back(rows, delimiter):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerows([("text", "label"), *rows])
    assert [tuple(row.cells) for row in read_delimited("f", buffer.getvalue()).rows[1:]] == rows


@settings(max_examples=200)
@given(text=st.text('ab1 ,;"\t\n(){}', max_size=30), header=st.booleans())
def test_any_text_gives_examples_or_our_error(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text)
    with suppress(UserError):
        assert all(
            text and label for text, label in read(path, "classification", text=1, label=2, header=header)
        )


@pytest.mark.parametrize(
    ("name", "task", "columns", "rows"),
    [
        ("SICK.txt", "relatedness", {}, 9840),
        ("ag_news_test.csv", "classification", {"header": False, "label": 1, "text": 3}, 7600),
        ("ag_news_5000.csv", "classification", {"header": False, "label": 2, "text": 1}, 5000),
        ("dbpedia_14000.csv.gz", "classification", {"header": False, "label": 1, "text": 2}, 14000),
        ("snli_1.0_dev.jsonl.gz", "pair-classification", {}, 9842),
        ("snli_1.0_test.jsonl.gz", "pair-classification", {}, 9824),
        ("conj_dev.json", "pair-classification", {}, 20),
        ("dbpedia_dev.json", "classification", {}, 20),
        ("mt_dev.json", "generation", {}, 20),
    ],
)
def test_real_files_have_their_true_row_counts(real_data, name, task, columns, rows):
    assert len(read(real_data(f"samples/{name}"), task, **columns)) == rows


def test_a_real_treebank_has_its_true_sentence_count(real_data):
    [table] = read_tables(File(real_data("samples/en_ewt-ud-dev.conllu")), 1, ReadOptions())
    assert len(table.rows) == 2001


def table(header, pattern, *odd, count=30):
    rows = [pattern.format(n=n, label=("pos", "neg")[n % 2], bit=n % 2) for n in range(count)]
    return "\n".join(filter(None, [header, *rows, *odd])) + "\n"


NUMBERED = {"text": 1, "label": 2}
PAIRS, GENERATION = {"task": "pair-classification"}, {"task": "generation"}
SOURCES = ("source,target", "a {n},b {n}")
IN_DOUBT = [
    (table("id,text,label,note", "{n},film,{label}", "9,good, but not,neg"), {}, "line 32: a text seems"),
    (table("text,label,note", "film,{label}", "good,but not,neg"), {}, "line 32: a text seems"),
    (table("label,text,note", "{label},film", "neg,good, but not"), {}, "line 32: a text seems"),
    (table("text,label,note", "film,{label},", "good, but not,neg"), {}, "line 32: a text seems"),
    (table("source,target,note", SOURCES[1], "a, b,c"), GENERATION, "line 32: a text seems"),
    (table("text,label,", "film,{bit},", "I rate it 0,1,0"), {}, "line 32: 3 cells"),
    (table("label,text", "{label},film", "pos,it began", "but then, it fell"), {}, "line 33: a text seems"),
    (table("label\ttext\tfrom", "{label}\tfilm\tweb", "neg\tgood\tnot\tweb"), {}, "line 32: 4 cells"),
    (table("label\ttext_a\ttext_b", "{label}\ta\tb", "neg\tgood\tnot\tb"), PAIRS, "line 32: 4 cells"),
    (table("text,label", "film,{label}", '"opens,pos', *["x,"] * 6, 'size 12",neg'), {}, "line 32: a quote"),
    (table(*SOURCES, 'a,"opens', 'c,size 12"'), GENERATION, "line 32: a quote"),
    (table(*SOURCES, 'a,"opens', *["x, y,z"] * 4, 'c,size 12"'), GENERATION, "line 32: a quote"),
    (table("Great film,Pos", "film,{label}"), NUMBERED, "so it is data"),
    (table("Great film,neutral", "film,{label}"), NUMBERED, "data or a header"),
    (table("summary of it,summary", SOURCES[1]), NUMBERED | GENERATION, "data or a header"),
    (table("body2,verdict", "a film,{label}"), NUMBERED | {"header": False}, "Drop --no-header"),
    *[(table("text,label", "film,{label}", f"a,{mark}"), {}, "no label") for mark in ("#VALUE!", "—", "NaT")],
    (
        table("", '{{"text": "a", "label": ["{label}"]}}', '{"text": "a", "label": [1, 2]}'),
        {},
        "a.txt.*more than one",
    ),
    (table("text,label", "a film,{label}", "(S (NN rain) (VBD fell)),pos"), {}, "Some texts are trees"),
    *[
        (table("text,label", tree + ",{label}"), {}, "--text-format")
        for tree in (
            "(s (np the w{n}) (vp barks))",
            "( (SENT (NP (DET le) (NC w{n})) (VN (V aboie))) (PONCT .))",
            "( (IP-MAT (NP-SBJ (D the) (N w{n})) (BEP is)) (ID x))",
            "(S[dcl] (NP[nb] the w{n}) (S[dcl]\\NP barks))",
            "(positive (neutral a w{n}) (positive fine gem))",
        )
    ],
]


@pytest.mark.parametrize(("content", "options", "message"), IN_DOUBT, ids=range(len(IN_DOUBT)))
def test_what_could_be_misread_is_refused(write, content, options, message):
    with pytest.raises(UserError, match=message):
        read(write("a.txt", content), **{"task": "classification"} | options)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("columns", [["text", "label"], ["label", "text"]])
@pytest.mark.parametrize(
    "text", ["my list:\nplot\tbad", "plot\tbad\nacting worse", "Why:\n1, cheap\n0, fast", "Dear sir,\nThanks"]
)
def test_a_text_of_several_lines_that_pandas_wrote_is_one_row(write, delimiter, columns, text):
    rows = [*[(f"film {n}", str(n % 2)) for n in range(9)], (text, "1")]
    content = pd.DataFrame(rows, columns=["text", "label"])[columns].to_csv(sep=delimiter, index=False)
    assert read(write("a.csv", content), "classification") == rows


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("joined.csv", table("", "\ufeff{label},a film"), {"header": False, "label": 1, "text": 2}),
        ("spaced.csv", table("label, text, note", "{label}, a film, seen"), {}),
        ("note.csv", table("label,text,note", "{label},a film,", "neg,a film, seen", count=29), {}),
        ("ids.csv", table("id,words,verdict", "{n},a film,{label}"), {"text": 2, "label": 3}),
        ("fasttext.csv", table("", "__label__{label} a film"), {}),
        ("flat.txt", table("", "({label} a film)"), {}),
        ("plus.txt", table("# global.columns = ID FORM", "# label = {label}\n1\ta\n2\tfilm\n"), {}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_has_one_reading_is_read(write, name, content, options):
    found = read(write(name, content), "classification", **options)
    texts = [(text if isinstance(text, str) else " ".join(text.words), label) for text, label in found]
    assert texts == [("a film", "pos"), ("a film", "neg")] * 15


def test_remarks_after_a_tab_are_counted(write, notes):
    read(write("a.tsv", table("label\ttext", "{label}\tfilm", "neg\tgood\tweb")), "classification")
    assert "in 1 of the rows, from line 32 on" in notes.text


def test_a_number_does_not_follow_a_column_that_has_moved(write):
    first, second = write("a.csv", "title,body,label\na,b,x\n"), write("b.csv", "body,title,label\nb,a,x\n")
    with pytest.raises(UserError, match="was 'body' in the training file"):
        read([first, second], "classification", text=2, label=3)


def test_column_options_are_for_the_files_that_have_columns(write):
    paths = [f"pos={write('a.pos', 'good')}", write("b.csv", "body,verdict\nbad,neg\n")]
    assert read(paths, "classification", text="body", label="verdict") == [("good", "pos"), ("bad", "neg")]


def test_gzipped_texts_are_read_alike_in_class_folders_and_in_an_archive_of_them(write, tmp_path):
    for label in ("neg", "pos"):
        write(f"all/{label}/1.txt.gz", gzip.compress(b"a film"))
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path / "all")
    for path in (tmp_path / "all", archive):
        assert read(path, "classification") == [("a film", "neg"), ("a film", "pos")]


def test_class_folders_hold_only_texts(write, tmp_path):
    for name in ("pos/1.txt", "neg/2.txt", "pos/desktop.ini", "pos/.ipynb_checkpoints/1.txt"):
        write(f"all/{name}", "film")
    assert read(tmp_path / "all", "classification") == [("film", "neg"), ("film", "pos")]
    write("all/pos/3.json", '{"text": "film"}')
    with pytest.raises(UserError, match="Name each file"):
        read(tmp_path / "all", "classification")
