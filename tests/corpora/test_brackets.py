import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treelstm.core.errors import UserError
from treelstm.core.trees import ROOT, Tree, depths
from treelstm.corpora.builtin.given_trees import binary_from_parents, binary_from_triples
from treelstm.corpora.readers.options import ReadOptions
from treelstm.corpora.readers.tree_files import read_bracket_file, read_conllu

nested = st.recursive(st.sampled_from("abc"), lambda child: st.tuples(child, child), max_leaves=12)


def written(tree):
    return tree if isinstance(tree, str) else f"({' '.join(map(written, tree))})"


def shape(tree, node=None):
    """A binary tree as nested pairs of words."""
    node = tree.binary.index(ROOT) if node is None else node
    children = [child for child, parent in enumerate(tree.binary) if parent == node]
    return tuple(shape(tree, child) for child in children) or tree.words[node // 2]


def assert_valid(tree):
    assert len(depths(tree.binary)) == 2 * len(tree.words) - 1
    assert written(shape(tree)).replace("(", "").replace(")", "").split() == list(tree.words)
    assert tree.labels is None or len(tree.labels) == len(tree.binary)


def test_labels_land_on_their_nodes():
    tree = Tree.from_brackets("(3 (1 (2 not) (0 bad)) (4 !))", phrases=False)
    assert tree == Tree(("not", "bad", "!"), binary=(1, 3, 1, ROOT, 3), labels=("2", "1", "0", "3", "4"))


def test_wide_phrases_branch_right_and_chains_keep_their_outermost_label():
    tree = Tree.from_brackets("( (S (NP (DT a) (JJ b) (NN c)) (VP (VB d) (NP (-NONE- *)))) )")
    assert shape(tree) == (("a", ("b", "c")), "d")
    assert tree.labels == ("DT", "NP", "JJ", None, "NN", "S", "VP")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("word", "word"),
        ("(dogs (chase cats))", ("dogs", ("chase", "cats"))),
        ("( ( Two women ) ( are here ) )", (("Two", "women"), ("are", "here"))),
        ("(S (NP the cat) (VP sat))", (("the", "cat"), "sat")),
        ("(good (plain a) (good gem))", ("a", "gem")),
        ("( (S (NN rain) (VBD fell)) (. .) )", (("rain", "fell"), ".")),
        ("(S (NN (rain)) (VP (VB (fell))))", ("rain", "fell")),
        (r"(S (SYM \() (NN rain) (SYM \)))", ("(", ("rain", ")"))),
        (r"(S (SYM \) (NN rain))", ("\\", "rain")),
        ("(S (NN f(x)) (VBZ grows))", ("f(x)", "grows")),
        ("(S(NP(DT the)(NN cat))(VP(VBD sat)))", (("the", "cat"), "sat")),
        ("(s (np (dt the) (nn cat)) (vbd sat))", (("the", "cat"), "sat")),
        ("((我 喜欢) (看 电影))", (("我", "喜欢"), ("看", "电影"))),
        ("((A waste) (of (good performances)))", (("A", "waste"), ("of", ("good", "performances")))),
    ],
)
def test_the_shape_tells_labels_from_words(text, expected):
    assert shape(Tree.from_brackets(text)) == expected


def test_a_word_keeps_the_brackets_that_touch_it():
    assert shape(Tree.from_brackets("(f(x) (grows fast))", labelled=False)) == ("f(x)", ("grows", "fast"))
    with pytest.raises(UserError, match="labelled=True or False"):
        Tree.from_brackets("(f(x) (grows fast))")  # f could be a label


@pytest.mark.parametrize(
    "text",
    [
        *(
            "(NOT good)",
            "(我 (喜欢 电影))",
            "(2 dogs)",
            "(CD player)",
            "(AND (NOT a) (VERY b))",
            "(1 (2 3) (4 5))",
        ),
        *("(chase (the dog) (a cat))", "(S ((NN rain)) (VBD fell))"),
    ],
)
def test_no_word_is_lost_to_a_guess(text):
    with pytest.raises(UserError, match="labelled=True or False"):
        Tree.from_brackets(text)
    assert [*Tree.from_brackets(text, labelled=False).words] == re.findall(r"[^ ()]+", text)


@pytest.mark.parametrize("text", ["(S (NN f(g(x))) (VBZ grows))", "(S (-LRB- () (NN x) (-RRB- )))"])
def test_a_bracket_that_may_belong_to_a_word_is_refused(text):
    with pytest.raises(UserError, match="-LRB-"):
        Tree.from_brackets(text, labelled=True)


def tagged(tree):
    return f"(NN {tree})" if isinstance(tree, str) else f"(NP {' '.join(map(tagged, tree))})"


@given(nested.filter(lambda tree: not isinstance(tree, str)))
def test_any_tagged_tree_is_read_without_its_tags(tree):
    assert shape(Tree.from_brackets(tagged(tree))) == tree


@pytest.mark.parametrize(
    "fields",
    [
        *({"heads": heads} for heads in [(-1, 7), (1, 0), (-1, -1), (-1,), (-1, 0.5), (-1, -2)]),
        *({"binary": binary} for binary in [(1, -1), (1, 2, -1), (-1, 0, 0), (9, -1, 1)]),
        {"relations": ("x",)},
        {"labels": ("x",)},
    ],
)
def test_a_broken_tree_cannot_be_made(fields):
    with pytest.raises(UserError):
        Tree(("a", "b"), **fields)


def test_treebank_escapes_are_undone_and_a_no_break_space_stays_in_its_token():
    tree = Tree.from_brackets("(2 (2 -LRB-) (2 writer\\/director) (2 8\xa01\\/2) (2 -RRB-))")
    assert tree.words == ("(", "writer/director", "8\xa01/2", ")")


def test_a_deep_tree_needs_no_recursion():
    assert max(depths(Tree.from_brackets("(a " * 3000 + "b" + ")" * 3000, labelled=False).binary)) == 3000


@pytest.mark.parametrize("text", ["", "()", "(a b", "(a b))", ")a b(", "(a b) (c d)", "a b"])
def test_what_is_not_one_tree_is_refused(text):
    with pytest.raises(UserError):
        Tree.from_brackets(text)


@given(nested)
def test_brackets_round_trip(tree):
    assert shape(Tree.from_brackets(written(tree), labelled=False)) == tree


@given(nested)
def test_triples_give_the_same_tree_as_brackets(tree):
    expected = Tree.from_brackets(written(tree), labelled=False)
    leaves, triples = iter(range(len(expected.words))), []

    def number(node):
        if isinstance(node, str):
            return next(leaves)
        children = [number(child) for child in node]
        triples.extend([*children, len(expected.words) + len(triples) // 3])
        return triples[-1]

    number(tree)
    assert binary_from_triples(",".join(map(str, triples)), len(expected.words)) == expected.binary


def test_a_phrase_of_words_that_are_not_neighbours_is_refused():
    with pytest.raises(UserError, match="not neighbours"):
        binary_from_triples("0,2,3,3,1,4", 3)


bracket_soup = st.lists(st.sampled_from(["(", "(", ")", ")", "a", "NP", "-NONE-", "\xa0", "\n"]), max_size=10)


@settings(max_examples=300)
@given(bracket_soup.map(lambda tokens: f"( {' '.join(tokens)} )"), st.sampled_from([None, True, False]))
def test_any_brackets_give_a_valid_tree_or_our_error(text, labelled):
    with suppress(UserError):
        assert_valid(Tree.from_brackets(text, labelled))
    with suppress(UserError):
        for row in read_bracket_file("f", text, 1, ReadOptions()).rows:
            assert_valid(row.trees[0])


@settings(max_examples=300)
@given(st.lists(st.integers(-2, 5), max_size=6), st.integers(0, 4))
def test_any_numbers_give_a_valid_tree_or_our_error(numbers, words):
    with suppress(UserError):
        assert_valid(Tree(("w",) * words, binary=binary_from_parents(numbers, words)))
    with suppress(UserError):
        assert_valid(Tree(("w",) * words, binary=binary_from_triples(" ".join(map(str, numbers)), words)))


conllu_field = st.sampled_from(["0", "1", "2", "3", "1-2", "1.1", "_", "w", "-1", "", "a=b", "1:x"])
conllu_line = st.one_of(
    st.lists(conllu_field, max_size=11).map("\t".join),
    st.builds("{}\tw\t_\t_\t_\t_\t{}\tdep\t_\t_".format, st.integers(1, 2), st.integers(0, 2)),
    st.sampled_from(["", "#", "# label = x", "# newdoc", "# global.columns = ID"]),
)


@settings(max_examples=300)
@given(st.lists(conllu_line, max_size=4).map("\n".join))
def test_any_conllu_gives_valid_trees_or_our_error(text):
    with suppress(UserError):
        for row in read_conllu("f", text, 1, ReadOptions()).rows:
            assert row.trees[0].heads is None or len(depths(row.trees[0].heads)) == len(row.trees[0].words)


@given(st.lists(st.integers(0, 99), min_size=1, max_size=8))
def test_any_tree_written_as_conllu_is_read_back(draws):
    heads = [draw % place if place else ROOT for place, draw in enumerate(draws)]
    lines = [f"{n + 1}\tw{n}\t_\t_\t_\t_\t{head + 1}\tdep\t_\t_" for n, head in enumerate(heads)]
    [row] = read_conllu("f", "\n".join(lines), 1, ReadOptions()).rows
    assert row.trees[0] == Tree.from_heads([f"w{n}" for n in range(len(heads))], heads, ["dep"] * len(heads))
