from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treelstm.core.errors import UserError
from treelstm.core.trees import ROOT, Tree, depths
from treelstm.corpora.given_trees import binary_from_parents, binary_from_triples
from treelstm.corpora.tree_files import read_bracket_file, read_conllu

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
    tree = Tree.from_brackets("(3 (1 (2 not) (0 bad)) (4 !))")
    assert tree == Tree(("not", "bad", "!"), binary=(1, 3, 1, ROOT, 3), labels=("2", "1", "0", "3", "4"))


def test_wide_phrases_branch_right_and_chains_keep_their_outermost_label():
    tree = Tree.from_brackets("( (S (NP (DT a) (JJ b) (NN c)) (VP (VB d) (NP (-NONE- *)))) )")
    assert shape(tree) == (("a", ("b", "c")), "d")
    assert tree.labels == ("DT", "NP", "JJ", None, "NN", "S", "VP")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("word", "word"),
        ("(2 word)", "word"),
        ("(dogs (chase cats))", ("dogs", ("chase", "cats"))),
        ("( ( Two women ) ( are here ) )", (("Two", "women"), ("are", "here"))),
        ("(S (NP the cat) (VP sat))", (("the", "cat"), "sat")),
        ("(good (plain a) (good gem))", ("a", "gem")),
    ],
)
def test_the_shape_tells_labels_from_words(text, expected):
    assert shape(Tree.from_brackets(text)) == expected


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
        for row in read_bracket_file("f", text).rows:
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
        for row in read_conllu("f", text).rows:
            assert_valid(row.trees[0])
