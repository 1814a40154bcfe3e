import subprocess

import pytest
import spacy
from spacy.tokens import Doc

from treelstm.core.errors import UserError
from treelstm.core.trees import ROOT, Tree
from treelstm.corpora.parsing import pipelines
from treelstm.corpora.parsing.entity_tags import insert_tags
from treelstm.corpora.parsing.parser import Parser
from treelstm.corpora.parsing.pipelines import load_pipeline


def parse(parser, *texts):
    for text in texts:
        parser.check(text)
    return list(parser.parse(texts))


@pytest.mark.parametrize(
    "text", ["It works. It is dull.", "Review: a dull film", " two  spaces\tand a\ntab ", "!"]
)
def test_any_text_is_one_tree_with_no_blank_token(english, text):
    [tree] = parse(Parser(english), text)
    assert tree.heads.count(ROOT) == 1
    assert "".join(tree.words) == "".join(text.split())


def test_a_given_tree_keeps_its_tokens_and_gains_heads(english):
    given = Tree.from_brackets("(3 (2 Well-made) (3 (2 films) (2 last)))")
    [tree] = parse(Parser(english), given)
    assert (tree.words, tree.binary, tree.labels) == (given.words, given.binary, given.labels)
    assert tree.heads[0] == 1


def test_the_parser_does_not_see_entity_tags(english):
    tagged = "The <e1>child</e1> sleeps in a <e2>wooden cradle</e2>."
    [tree] = parse(Parser(english, entity_tags=True), tagged)
    [plain] = parse(Parser(english), "The child sleeps in a wooden cradle.")
    assert tree == insert_tags(plain, [(1, "<e1>"), (2, "</e1>"), (5, "<e2>"), (7, "</e2>")])


def test_tags_hang_from_the_head_of_what_they_enclose():
    plain = Tree.from_heads(["big", "dogs", "bark"], [1, 2, ROOT], ["amod", "nsubj", "ROOT"])
    tree = insert_tags(plain, [(0, "<e1>"), (2, "</e1>")])
    assert tree.words == ("<e1>", "big", "dogs", "</e1>", "bark")
    assert tree.heads == (2, 2, 4, 2, ROOT)


def test_later_sentences_of_a_doc_hang_from_the_first():
    words, heads = ["Dogs", "bark", " ", "Cats", "purr"], [1, 1, 1, 4, 4]
    doc = Doc(spacy.blank("en").vocab, words, heads=heads, deps=["nsubj", "ROOT", "dep", "nsubj", "ROOT"])
    tree = Tree.from_doc(doc)
    assert (tree.words, tree.heads) == (("Dogs", "bark", "Cats", "purr"), (1, ROOT, 3, 1))
    assert Tree.from_doc(doc[3:]).heads == (1, ROOT)


def test_processes_give_the_same_trees_in_the_same_order(tmp_path):
    nlp = spacy.blank("en")
    small = {"@architectures": "spacy.HashEmbedCNN.v2", "width": 8, "depth": 1, "embed_size": 50}
    parser = nlp.add_pipe("parser", config={"model": {"tok2vec": small, "hidden_width": 8}})
    parser.add_label("dep")
    nlp.initialize()
    nlp.to_disk(tmp_path / "untrained")
    texts = [f"Sentence {number} has words. So has this one, and {number} more." for number in range(400)]
    alone = list(Parser(str(tmp_path / "untrained")).parse(texts, jobs=1))
    assert alone[-1].heads is not None
    assert list(Parser(str(tmp_path / "untrained")).parse(texts, jobs=2)) == alone


def test_past_its_first_words_a_pipeline_keeps_none_and_parses_alike(english, monkeypatch):
    texts, vocab = (
        ["Zorblaxes don't quibblify (much).", "The <e1>glorp</e1> sleeps."],
        load_pipeline(english).vocab,
    )
    monkeypatch.setattr(pipelines, "_WORDS_REMEMBERED", 0)
    forgetting = parse(Parser(english, entity_tags=True), *texts)
    assert "Zorblaxes" not in vocab
    monkeypatch.setattr(pipelines, "_WORDS_REMEMBERED", 10**9)
    assert parse(Parser(english, entity_tags=True), *texts) == forgetting
    assert "Zorblaxes" in vocab


def test_a_blank_pipeline_gives_its_languages_tokens_and_no_trees():
    assert parse(Parser("blank:de"), "Wasser usw. fließt.") == [Tree(("Wasser", "usw.", "fließt", "."))]


@pytest.mark.parametrize("text", ["", " \xa0\n", "<e1></e1>"])
def test_a_text_with_no_words_is_refused(text):
    with pytest.raises(UserError, match="no words"):
        parse(Parser("blank:en", entity_tags=True), text)


def test_a_huge_run_without_spaces_is_refused():
    with pytest.raises(UserError, match="over the limit"):
        parse(Parser("blank:en"), "!" * 1_000_000)


def test_a_missing_pipeline_is_fetched_and_a_failure_says_how_to_install_it(monkeypatch):
    commands = []

    def offline(command, **_):
        commands.append(command[1:])
        return subprocess.CompletedProcess(command, 1)

    monkeypatch.setattr(subprocess, "run", offline)
    with pytest.raises(UserError, match="python -m spacy download zz_core_news_lg"):
        load_pipeline("zz_core_news_lg")
    with pytest.raises(UserError, match="neither an installed"):
        load_pipeline("some/folder")
    assert commands == [["-m", "spacy", "download", "zz_core_news_lg"]]


@pytest.mark.parametrize("name", ["blank:zz", "numpy"])
def test_what_is_not_a_pipeline_gets_a_message(name):
    with pytest.raises(UserError, match="cannot load"):
        load_pipeline(name)


def test_a_long_text_suits_a_tokenizer_that_limits_its_input_as_the_japanese_one_does(monkeypatch):
    nlp = load_pipeline("blank:xx")

    def characters(text):
        assert len(text.encode()) <= 49149
        return Doc(nlp.vocab, words=list(text.replace(" ", "")))

    monkeypatch.setattr(nlp, "tokenizer", characters)
    text = "犬が走る。" * 5000
    assert parse(Parser("blank:xx", truncate=5), text)[0].words == tuple("犬が走る。")
    with pytest.raises(UserError, match="over the limit"):
        parse(Parser("blank:xx"), text)
