"""AG News and DBpedia (Zhang et al. 2015), which share a layout: class from 1, title, text."""

import csv
import html
import re
from collections.abc import Iterator, Sequence
from functools import partial

from ...core.errors import UserError
from ..corpus import Corpus, Example
from ..readers.files import File, Files
from ..splitting import with_stratified_dev
from . import shi
from .download import GITHUB, Mirror
from .entry import Builtin
from .layouts import read_splits

_ENTITY = re.compile(r" ?&?(#\d{1,4};|\b(?:quot|amp);)")

_NEWS = ["World", "Sports", "Business", "Sci/Tech"]
_NEWS_SIZES = (114_000, 6000, 7600)
_NEWS_FOLDER = f"{GITHUB}/mhjabreel/CharCnn_Keras/555590db4219b1243abb1918effd6a7425a2d75f/data/ag_news_csv"
_NEWS_FILES = [
    [Mirror(f"{_NEWS_FOLDER}/train.csv", "76a0a2d2f92b286371fe4d4044640910a04a803fdd2538e0f3f29a5c6f6b672e")],
    [Mirror(f"{_NEWS_FOLDER}/test.csv", "521465c2428ed7f02f8d6db6ffdd4b5447c1c701962353eb2c40d548c3c85699")],
]

_THINGS = [
    *("Company", "EducationalInstitution", "Artist", "Athlete", "OfficeHolder", "MeanOfTransportation"),
    *("Building", "NaturalPlace", "Village", "Animal", "Plant", "Album", "Film", "WrittenWork"),
]
_THINGS_SIZES = (546_000, 14_000, 70_000)
_THINGS_ARCHIVE = Mirror(
    "https://s3.amazonaws.com/fast-ai-nlp/dbpedia_csv.tgz",
    "42db5221ddedddb673a4cabcc5f3a7d869714c878bcfe4ba94b29d14aa38e417",
)


def read(classes: Sequence[str], dev_size: int, files: Files) -> Corpus:
    if files.matching(shi.PATTERN) and not files.matching("*.csv"):
        return shi.read(files, "classification")
    splits = read_splits(files, "*.csv", partial(_examples, classes=classes))
    if splits.keys() == {"train", "test"}:
        splits = with_stratified_dev(splits["train"], splits["test"], dev_size)
    return Corpus("classification", splits, classes)


def _examples(file: File, classes: Sequence[str]) -> Iterator[Example]:
    name_of = {str(number): name for number, name in enumerate(classes, 1)}
    for place, line in file.streamed_lines():
        match next(csv.reader([line])):
            case [number, title, text] if number in name_of:
                yield Example((_mended(f"{title} {text}"),), name_of[number], place)
            case _:
                raise UserError(
                    f"{place}: expected a class from 1 to {len(classes)}, a title and a text. "
                    "Read other layouts with --task classification --train FILE."
                )


def _mended(text: str) -> str:
    """The news has backslashes for line breaks, and HTML entities with a space for their ampersand."""
    text = _ENTITY.sub(
        lambda match: match[0] if "&" in match[0] else f"&{match[1]}", text.replace("\\$", "$")
    )
    return html.unescape(text).replace("\\", " ")


AG_NEWS = Builtin(partial(read, _NEWS, _NEWS_SIZES[1]), "ag-news", _NEWS_FILES, _NEWS_SIZES)
DBPEDIA = Builtin(partial(read, _THINGS, _THINGS_SIZES[1]), "dbpedia", [[_THINGS_ARCHIVE]], _THINGS_SIZES)
