"""`prepare --code` on POJ-104, against tree-sitter's parse and a bare walk of the trees."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from .datasets import poj104
from .measuring import of_command, of_python

# It reads every node's type, as any use of a tree would.
BARE = """
import tarfile, tree_sitter, tree_sitter_cpp
parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))
with tarfile.open({archive!r}) as archive:
    for member in filter(tarfile.TarInfo.isfile, archive):
        cursor, going = parser.parse(archive.extractfile(member).read()).walk(), True
        while going:
            cursor.node.type
            if not cursor.goto_first_child():
                while going and not cursor.goto_next_sibling():
                    going = cursor.goto_parent()
"""


def programs() -> Iterator[str]:
    archive = poj104()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / archive.name).symlink_to(archive)
        bare = of_python(folder, f"exec({BARE.format(archive=archive.name)!r})", mapped=False)
        command = f"prepare poj --task classification --train {archive.name} --code cpp"
        ours = of_command(folder, command, mapped=False)
    yield "| Work | Seconds | Memory, mapped files aside |\n|---|--:|--:|"
    for work, (seconds, megabytes) in {"Parsing and a bare walk": bare, "`prepare --code cpp`": ours}.items():
        yield f"| {work} | {seconds:.1f} | {megabytes:,.0f} MB |"
    yield f"\n`prepare` takes {ours.seconds / bare.seconds:.2f} times as long."
