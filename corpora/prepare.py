"""`prepare`: from a corpus's name, or from a user's files, to a stored dataset."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ..config.tasks import TASKS
from ..core.errors import UserError, unknown
from ..core.paths import PathLike
from ..store.dataset import SPLITS
from ..store.prepared import Prepared, save_dataset
from ..store.workspace import Workspace, check_name
from .assemble import assemble
from .builtin import BUILTINS
from .corpus import Example
from .folds import MAX_FOLDS, in_folds
from .labels import settle_labels
from .overlap import content_of, without_overlap
from .own import read_own
from .parsing.parser import Parser
from .parsing.pipelines import DEFAULT_PIPELINE
from .readers.options import ColumnName, ReadOptions
from .readers.sources import Paths
from .splitting import sample, with_hashed_splits
from .text import MAX_TOKENS
from .trees.parser import asked_for
from .vectors.choice import VectorChoice
from .vectors.extraction import extract
from .vectors.files import SPARE_WORDS


def prepare(
    name: str,
    *,
    source: PathLike | None = None,
    pipeline: PathLike = DEFAULT_PIPELINE,
    vectors: PathLike | None = None,
    spare_vectors: int | None = SPARE_WORDS,
    transformer: PathLike | None = None,
    save_as: str | None = None,
    limit: int | None = None,
    truncate: int | None = None,
    folds: int | None = None,
    task: str | None = None,
    train: Paths | None = None,
    dev: Paths | None = None,
    test: Paths | None = None,
    text: ColumnName | None = None,
    text_b: ColumnName | None = None,
    label: ColumnName | None = None,
    group: ColumnName | None = None,
    header: bool = True,
    sheet: str | None = None,
    code: str | None = None,
    node_name: str | None = None,
    node_children: str | None = None,
    node_features: str | Sequence[str] | None = None,
    pretokenized: bool = False,
    text_format: str | None = None,
    skip_bad_rows: bool = False,
    exact_labels: bool = False,
    keep_overlap: bool = False,
    score_range: tuple[float, float] | None = None,
    jobs: int | None = None,
    workspace: PathLike | None = None,
) -> Prepared:
    """Read, parse and store a dataset, so that it can be trained on.

        prepare("sick")
        prepare("reviews", task="classification", train="reviews.csv", text="review", label="stars")

    Args:
        name: A built-in corpus or, with `train`, a name for your own data.
        source: A folder, archive or file that holds the built-in corpus, in place of a download.
        pipeline: The spaCy pipeline: a package, a folder, or a language with no parser, as "blank:de".
        vectors: A GloVe, word2vec or fastText file, or "none" for random vectors.
            By default they are the pipeline's.
        spare_vectors: How many of that file's other words to keep for new text. None keeps all.
        transformer: A model on the Hugging Face Hub or in a folder, whose features replace word vectors.
        save_as: The name to store it under, if not `name`.
        limit: Keep a seeded sample of at most this many examples in each split.
        truncate: Keep only the first so many tokens of each text.
        folds: Cross-validate: deal all the examples into so many folds, in place of fixed splits.
        task: "relatedness", "classification", "pair-classification", "regression" or "generation".
        train, dev, test: Your files, each a path or a list of them. A path may be a folder with a subfolder
            for each class, or "CLASS=FILE". A missing dev or test split is drawn from the training rows.
        text, text_b, label: Their columns, by name or by number from 1. Usual names are found.
        group: A column whose equal values must stay in one split.
        header: Whether the files have a row of column names.
        sheet: The sheet of a workbook, if several fit.
        code: The texts are programs in this language, such as "cpp", whose tree-sitter grammar is installed.
        node_name, node_children, node_features: The keys of JSON trees, as `Tree.from_nested` takes them.
        pretokenized: Split the texts at spaces only.
        text_format: "plain", "brackets" or "labelled-brackets", where the texts leave doubt.
        skip_bad_rows: Leave out the rows that cannot be read, in place of refusing the file.
        exact_labels: Take every label as it is written, even `NA`, or `Good` beside `good`.
        keep_overlap: Keep the training rows that `dev` or `test` has too, and let those two share rows.
        score_range: The ends of a relatedness scale. By default, the whole numbers around the scores.
        jobs: How many processes run the spaCy parser. By default, as many as the cores and memory allow.
        workspace: Where datasets are kept. By default `$TREELSTM_WORKSPACE`, else `./workspace`.

    Raises:
        UserError: If an argument or a file cannot be used. Nothing is stored then.
    """
    store = Workspace.at(workspace)
    paths = {split: path for split, path in zip(SPLITS, (train, dev, test), strict=True) if path}
    options = ReadOptions(
        text,
        text_b,
        label,
        group,
        header,
        sheet,
        text_format,
        skip_bad_rows,
        exact_labels,
        score_range,
        asked_for(code, node_name, node_children, node_features),
    )
    is_own = bool(paths or task or options != ReadOptions())
    if not is_own and name not in BUILTINS:
        raise UserError(f"{unknown('corpus', name, BUILTINS)} For your own data, give --task and --train.")
    stored_name = check_name("dataset", save_as or name)
    if limit is not None and limit < 1:
        raise UserError("--limit must be at least 1.")
    if jobs is not None and jobs < 1:
        raise UserError("--jobs must be at least 1.")
    if truncate is not None and not 1 <= truncate <= MAX_TOKENS:
        raise UserError(f"--truncate must be from 1 to {MAX_TOKENS:,}.")
    choice = VectorChoice.of(vectors, spare_vectors, transformer)
    if train and source is not None:
        raise UserError("--from is for a built-in corpus and --train for your own data. Give one of them.")
    if folds is not None and folds not in range(2, MAX_FOLDS + 1):
        raise UserError(f"--folds must be from 2 to {MAX_FOLDS}.")
    if folds and (dev or test):
        raise UserError("--folds draws its own dev and test examples. Give all your files with --train.")

    corpus = read_own(paths, task, options) if is_own else BUILTINS[name].load(name, source)
    corpus = settle_labels(replace(corpus, pretokenized=pretokenized or corpus.pretokenized))
    if corpus.nodes and (truncate or pretokenized or transformer):
        raise UserError(
            f"--truncate, --pretokenized and --transformer are for sentences, not for a {corpus.nodes.noun}."
        )
    # The pipeline is slow to load, so it is left out if the trees and the vectors both come from elsewhere.
    is_complete = corpus.has_dependency_trees and (choice.is_given or corpus.vectors or corpus.nodes)
    parser = Parser(None if is_complete else str(pipeline), corpus.pretokenized, corpus.entity_tags, truncate)

    @cache
    def content(example: Example) -> int:
        return content_of(map(parser.tokens, example.texts))

    usual_folds, folds = corpus.folds, folds or corpus.folds
    if folds:
        examples = list(corpus.examples())
        splits = in_folds(sample(examples, limit or len(examples)), TASKS[corpus.task], folds, content)
    else:
        splits = without_overlap(corpus.splits, content) if is_own and not keep_overlap else corpus.splits
        splits = with_hashed_splits(splits, content, has_classes=bool(corpus.classes))
        if limit is not None:
            splits = {split: sample(examples, limit) for split, examples in splits.items()}
    content.cache_clear()

    is_changed = is_own or truncate or folds != usual_folds
    official = not is_changed and tuple(map(len, splits.values())) == BUILTINS[name].sizes
    corpus = replace(corpus, splits=splits, folds=folds)
    dataset, spare = assemble(corpus, parser, choice, None if is_own else name, official, jobs)
    if choice.transformer:
        extract(choice.transformer, dataset, store)
    return save_dataset(store, stored_name, dataset, spare)
