import json

import numpy as np
import pytest

from treelstm.config import metrics
from treelstm.core.errors import UserError
from treelstm.results.analysis.compare import compare
from treelstm.results.analysis.examples import Examples
from treelstm.results.analysis.gathering import RowArchive
from treelstm.results.analysis.lookup import find_row


def wrong_at(gold, *places):
    predicted = gold.copy()
    predicted[list(places)] += 1
    return predicted % 3


def ids(*rows):
    return [row.configuration.id for row in rows]


@pytest.fixture
def topics(lab):
    return lab.dataset("topics", "classification", size=100)


def test_the_test_over_seeds_matches_one_worked_out_on_paper(lab, topics):
    gold = lab.gold(topics)
    a = lab.predicted_row(topics, [wrong_at(gold, *range(n)) for n in (9, 10, 11)], model="lstm")
    b = lab.predicted_row(topics, [wrong_at(gold, *range(n)) for n in (12, 13, 14)], model="mean")
    result = compare(*ids(a, b), resamples=100)
    # Both deviations are 1, so t = 3 / √(2/3) on 4 degrees of freedom, whose 97.5% point is 2.7764.
    assert result.difference == pytest.approx(3)
    assert (result.seeds.low, result.seeds.high) == pytest.approx((0.7330, 5.2670), abs=1e-4)
    assert result.seeds.p == pytest.approx(0.0213, abs=1e-4)


def test_the_bootstrap_is_paired(lab, topics):
    gold = lab.gold(topics)
    a = lab.predicted_row(topics, [wrong_at(gold, *range(40))], model="lstm")
    nested = lab.predicted_row(topics, [wrong_at(gold, *range(50))], model="mean")
    opposed = lab.predicted_row(topics, [wrong_at(gold, *range(50, 100))], model="bilstm")
    close, far = compare(*ids(a, nested)), compare(*ids(a, opposed))
    assert close.difference == far.difference == pytest.approx(10)
    # The first difference is Binomial(100, 0.1); the second has a deviation of 9.4.
    assert (close.examples.low, close.examples.high) == pytest.approx((5, 16), abs=1)
    assert close.examples.p == 2 / 2001
    assert far.examples.low < 0 < far.examples.high
    assert far.examples.p == pytest.approx(0.31, abs=0.05)
    assert close.seeds is None


def test_equal_predictions_give_no_evidence(lab, topics, cli):
    same = [wrong_at(lab.gold(topics), 1, 2)] * 2
    rows = ids(*(lab.predicted_row(topics, same, model=model) for model in ("lstm", "mean")))
    seeds, examples = json.loads(cli("compare", *rows, "--resamples", 100, "--format", "json").out)
    assert (seeds["p"], examples["p"], examples["low"], examples["high"]) == (None, 1, 0, 0)
    assert "needs two or more in each row, with some spread" in cli("compare", *rows, "--resamples", 100).out


def test_the_command_repeats_and_names_both_rows(lab, cli):
    data = lab.dataset()
    noise = np.random.default_rng(0).normal(size=(2, 3, 40))
    a = lab.predicted_row(data, lab.gold(data) + noise[0], dropout=0.1)
    b = lab.predicted_row(data, lab.gold(data) + 3 * noise[1], dropout=0.2)
    command = ["compare", "best", b.configuration.id, "--metric", "mse", "--resamples", 100]
    text = cli(*command).out
    assert text == cli(*command).out
    latex = cli(*command, "--format", "latex").out
    assert latex.count(r"\caption{") == latex.count(r"\begin{table}") == 2
    assert text.index("dropout=0.1") < text.index("dropout=0.2")
    assert compare(*ids(a, b), metric="mse", resamples=100).examples.high < 0


def test_bleu_from_summed_counts_is_corpus_bleu(lab):
    data = lab.dataset(task="generation")
    gold = lab.gold(data)
    predicted = [" ".join(text.split()[: place % 8]) + " dog" for place, text in enumerate(gold)]
    row = find_row(RowArchive(lab.workspace), *ids(lab.predicted_row(data, [predicted])))
    scorer = Examples.by_fold(data)[0].scorer(lab.store, row.runs[0], "bleu")
    drawn = np.array([0, 3, 3, 7, 12, 21, 21, 38])
    assert scorer(drawn) == pytest.approx(
        metrics.bleu([predicted[i] for i in drawn], [gold[i] for i in drawn])
    )


def test_other_vectors_leave_the_test_set_the_same(lab, topics):
    other = lab.dataset("glove", "classification", size=100, vectors="other vectors")
    a = lab.predicted_row(topics, [lab.gold(topics)])
    b = lab.predicted_row(other, [wrong_at(lab.gold(other), 0)])
    assert compare(*ids(a, b), resamples=100).difference == pytest.approx(1)


def test_what_cannot_be_compared_is_refused(lab, topics):
    good = lab.predicted_row(topics, [lab.gold(topics)])
    unfinished = lab.row(topics, [], seeds=1, model="left")
    lab.sweep("s", [unfinished])
    for other, message in [
        (good, "two different rows"),
        (lab.row(lab.dataset("other", "classification", size=100, seed=1)), "different test sets"),
        (lab.row(topics, [50.0, None], model="lstm"), "undefined for 1"),
        (lab.row(topics, model="mean"), "holds 0 predictions"),
        (unfinished, "no finished run"),
    ]:
        with pytest.raises(UserError, match=message):
            compare(*ids(good, other))
    with pytest.raises(UserError, match="accuracy, macro_f1"):
        compare(*ids(good, unfinished), metric="bleu")
