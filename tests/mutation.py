"""Switches off each setting's effect in a copy of the source, and checks that a test notices.

    make mutation                     every edit
    make mutation ARGS="dropout l2"   those of some settings

An edit is found by its text and a test by its name, so files can move. It needs `fork`, and so not Windows.
"""

import os
import shutil
import sys
from configparser import ConfigParser
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parent.parent


class Mutation(NamedTuple):
    setting: str
    old: str  # occurs once in the source
    new: str
    test: str


NETWORK = "test_the_network_follows_the_setting"
DROPOUT = "test_dropout_acts_before_each_layer_of_a_head_and_only_in_training"
OPTIMIZER = "test_the_optimizer_takes_its_own_steps_at_its_rate"
VECTOR_OPTIMIZER = "test_the_word_vectors_have_their_own_optimizer_and_rate"
VECTORS = "test_word_vectors_are_fixed_tuned_or_random"
FORGET_BIAS = "test_the_forget_bias_opens_the_forget_gates_alone"
INIT = "test_the_starting_weights"
L2 = "test_l2_draws_the_weights_to_zero_and_leaves_the_word_vectors"
CLIP = "test_clipping_shortens_the_whole_gradient_and_never_lengthens_it"
HALVING = "test_stalled_epochs_halve_both_rates"
ENDING = "test_a_run_ends_after_its_epochs_or_its_patience"
TOKENS = "test_the_decoder_writes_characters_where_a_script_has_no_spaces"
FEATURES = "test_the_network_reads_the_chosen_layers_standardised_by_the_training_split"
SPLITS = "test_training_learns_from_train_chooses_on_dev_and_only_reports_test"

# fmt: off
MUTATIONS = [Mutation(*fields) for fields in [
    ("model", "cell or settings.model", 'cell or "lstm"', "test_each_model_is_another_network"),
    ("recipe", "RECIPES[recipe](", "tai2015(", "test_each_recipe_gives_its_own_values"),
    ("hidden", "settings.hidden, names", "12, names", NETWORK),
    ("output_gate", '("output_gate", "forget_bias", ', '("forget_bias", ', NETWORK),
    ("pooling", "trees, pooling, rnn", 'trees, "none", rnn', NETWORK),
    ("pooling", "shared_directions, pooling)", "shared_directions)", NETWORK),
    ("pooling", "cell(config), pooling, rnn", 'cell(config), "none", rnn', NETWORK),
    ("pooling", "MeanEncoder(inputs, pooling)", "MeanEncoder(inputs)", NETWORK),
    ("pooling", "model(config), trees, pooling,", "model(config), trees,", "test_a_users_cell_is_pooled"),
    ("leaf_rnn", 'None if leaf_rnn == "none" else', "None if True else", NETWORK),
    ("leaves", '"init", "leaves", ', '"init", ', NETWORK),
    ("shared_directions", "kind.bidirectional, shared_directions", "kind.bidirectional, True", NETWORK),
    ("shared_directions", '"bilstm", shared_directions)', '"bilstm", False)',
     "test_a_leaf_bilstm_shares_its_directions_if_asked"),
    ("arity", '"leaves", "arity")', '"leaves")', "test_children_from_the_last_place_on_share_it"),
    ("child_matrices", 'options["child_matrices"] == "shared"', "True", NETWORK),
    ("forget_bias", "+= self.config.forget_bias", "+= 0", FORGET_BIAS),
    ("forget_bias", "forget_gates=2", "forget_gates=1", FORGET_BIAS),
    ("init", "self.config.init, recurrent", '"uniform", recurrent', INIT),
    ("init", "else size, hidden, init)", "else size, hidden)", INIT),
    ("init", "Linear(inputs, hidden, settings.init)", "Linear(inputs, hidden)", INIT),
    ("head_hidden", "hidden, init = settings.head_hidden", "hidden, init = 50", NETWORK),
    ("head_hidden", "4 * size, settings.head_hidden", "4 * size, 0", NETWORK),
    ("pair_features", "settings.pair_features", '"both"',
     "test_the_relatedness_head_sees_the_chosen_features"),
    ("absolute_difference", "settings.absolute_difference", "False",
     "test_a_pair_is_classified_from_both_vectors_their_difference_and_their_product"),
    ("target_tokens", "settings.target_tokens) for text", '"words") for text', TOKENS),
    ("target_tokens", "self.settings.target_tokens", '"words"', TOKENS),
    ("vectors", '== "fixed":\n            self.register', "is None:\n            self.register", VECTORS),
    ("vectors", 'if settings.vectors == "random":', "if False:", VECTORS),
    ("vector_optimizer", 'settings.vector_optimizer == "adam"', "False", VECTOR_OPTIMIZER),
    ("vector_lr", "[vectors], settings.vector_lr)", "[vectors], 0.1)", VECTOR_OPTIMIZER),
    ("dropout", "self.compare(dropout(x, self.rate", "self.compare(dropout(x, 0", DROPOUT),
    ("dropout", "self.layer(dropout(x, self.rate", "self.layer(dropout(x, 0", DROPOUT),
    ("dropout", "self.output(dropout(x, self.rate", "self.output(dropout(x, 0", DROPOUT),
    ("dropout", "dropout(states.data, self.rate", "dropout(states.data, 0", DROPOUT),
    ("word_dropout", "self.word_dropout, True)", "0, True)",
     "test_word_dropout_drops_numbers_of_the_vectors_and_only_in_training"),
    ("weight_dropout", "self.weight_dropout, True)", "0, True)",
     "test_weight_dropout_drops_the_recurrent_weights_and_only_in_training"),
    ("l2", "weight_decay=self.l2", "weight_decay=0", L2),
    ("l2", '"weight_decay": self.l2', '"weight_decay": 0', L2),
    ("optimizer", 'settings.optimizer == "adam"', "False", OPTIMIZER),
    ("lr", "(weights, settings.lr,", "(weights, 0.05,", OPTIMIZER),
    ("clip", "if settings.clip:", "if False:", CLIP),
    ("clip", "gradient.mul_(factor)", "gradient.mul_(1 if gradient is gradients[0] else factor)", CLIP),
    ("averaging", "self.average.network if self.average else self.network", "self.network",
     "test_the_kept_weights_are_a_moving_average_that_leaves_training_alone"),
    ("batch_size", "settings.batch_size", "25", "test_an_epoch_has_each_example_once_in_batches_of_the_size"),
    ("spans", "settings.spans, loss_for", "0, loss_for", "test_each_sentence_brings_its_spans"),
    ("epochs", ">= settings.epochs", ">= 7", ENDING),
    ("grace", "max(best_epoch(history, settings), settings.grace)", "best_epoch(history, settings)", ENDING),
    ("halve_after", "self.rate * factor", "self.rate", HALVING),
    ("halve_after", "stall % settings.halve_after", "stall % 2", HALVING),
    ("patience", "0 < settings.patience <=", "0 < 0 <=", ENDING),
    ("select", "settings.select == MAIN", "True", "test_select_chooses_the_epoch"),
    ("class_weights", 'settings.class_weights == "balanced"', "False",
     "test_balanced_classes_weigh_the_same"),
    ("train_share", "seed, settings.train_share)", "seed)", "test_shares_are_nested_and_stratified"),
    ("layers", "else [settings.layers]", 'else ["middle"]', FEATURES),
    ("layers", '["middle", "upper"] if', '["middle", "middle"] if', FEATURES),
    ("text_mean", "encoding.sentences, means]", "encoding.sentences, 0 * means]", FEATURES),
    # The splits are no setting, but mixing them up would spoil every score.
    ("splits", 'self.evaluate("dev")', 'self.evaluate("test")', SPLITS),
    ("splits", 'trainer.evaluate("test")', 'trainer.evaluate("dev")', SPLITS),
]]
# fmt: on

PASSED, NOTICED, BROKEN = range(3)


class Verdict:
    """A pytest plugin. Only a failed assertion counts: a crash would show no more than a faulty edit."""

    status = PASSED

    def pytest_exception_interact(self, call):
        self.status = NOTICED if call.excinfo.errisinstance(AssertionError) else BROKEN


def in_fork(function, *arguments):
    """The exit status of a function in a process of its own, which imports the source as it is now."""
    sys.stdout.flush()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = BROKEN
    try:
        status = function(*arguments)
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        sys.stdout.flush()
        os._exit(status)


def run_tests(names, log):
    tests = sorted((ROOT / "tests").rglob("test_*.py"))
    places = [f"{only_file_with(f'def {name}(', tests)}::{name}" for name in names]
    with log.open("w") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        verdict = Verdict()
        code = pytest.main(["-xq", "--assert=plain", "-p", "no:cacheprovider", *places], [verdict])
    return verdict.status or (BROKEN if code else PASSED)


def check_every_setting_has_an_edit(source):
    place = only_file_with("class Settings(", source.rglob("*.py")).relative_to(source.parent)
    settings = import_module(".".join(place.with_suffix("").parts)).Settings
    if missing := settings.model_fields.keys() - {mutation.setting for mutation in MUTATIONS}:
        raise LookupError(f"These settings have no mutation: {', '.join(sorted(missing))}")
    return PASSED


def only_file_with(text, paths):
    found = [path for path in paths for _ in range(path.read_text("utf-8").count(text))]
    if len(found) != 1:
        raise LookupError(f"{text!r} occurs {len(found)} times, and should occur once.")
    return found[0]


def copy_package(target):
    """Lay the folders out as an install does. Their compiled loops come along."""
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    for line in setup["options"]["package_dir"].strip().splitlines():
        package, folder = map(str.strip, line.split("="))
        shutil.copytree(ROOT / folder, target.joinpath(*package.split(".")), dirs_exist_ok=True)
    return target / "treelstm"


def import_the_slow_parts(source):
    """Once, for all forks. The cache of compiled loops then goes by the source before any edit."""
    for module in ("torch._dynamo", "scipy.stats", "sklearn.metrics", "hypothesis", "sacrebleu", "pandas"):
        import_module(module)
    place = only_file_with("def compiled(", source.rglob("*.py")).relative_to(source.parent)
    compiling = import_module(".".join(place.with_suffix("").parts))
    assert Path(compiling.__file__).is_relative_to(source)
    compiling.numba.njit(lambda: 0)()


def main(settings, scratch):
    source, log = copy_package(scratch), scratch / "pytest.log"
    sys.path.insert(0, str(scratch))
    sys.dont_write_bytecode = True  # Python could take an edit within the same second for no change.
    chosen = [mutation for mutation in MUTATIONS if not settings or mutation.setting in settings]
    paths = [only_file_with(mutation.old, source.rglob("*.py")) for mutation in chosen]
    if not chosen or in_fork(check_every_setting_has_an_edit, source):
        return "Nothing was tried."
    import_the_slow_parts(source)
    if in_fork(run_tests, sorted({mutation.test for mutation in chosen}), log):
        return f"{log.read_text() if log.exists() else ''}The tests fail before any edit."
    missed = 0
    for mutation, path in zip(chosen, paths, strict=True):
        original = path.read_text("utf-8")
        path.write_text(original.replace(mutation.old, mutation.new), "utf-8")
        status = in_fork(run_tests, [mutation.test], log)
        path.write_text(original, "utf-8")
        verdict = {NOTICED: "noticed", PASSED: "MISSED"}.get(status, "CRASHED")
        print(f"{verdict:8}{mutation.setting:20}{path.name}: {mutation.old.strip()}")
        if verdict == "CRASHED":
            print(log.read_text())
        missed += status != NOTICED
    print(f"The tests noticed {len(chosen) - missed} of {len(chosen)} edits.")
    return int(missed > 0)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        outcome = main(sys.argv[1:], Path(folder))
    sys.exit(outcome)
