"""The examples of README.md and docs/*.md are run, each page from top to bottom in an empty folder.

    ```python    is run. The blocks of a page share their variables.
    ```sh        is run, in this process. So each line is one `treelstm` command, with no shell syntax but
                 quotes, a `# comment` and a `\\` at the end of a line.
    ```console   is a transcript. Its `$ treelstm ...` lines are checked against the option parser.

An HTML comment on the line before a block changes that:

    <!-- not run: why -->       The block needs the network, real data or a long time. Its `treelstm` commands
                                are still checked against the option parser, and its Python for syntax and
                                for the names and arguments that it gives `treelstm`. Other lines are free.
    <!-- file: cells.py -->     The block is saved under this name, for later blocks to use.

And anywhere on a page, for what the reader is assumed to have done:

    <!-- setup: treelstm prepare demo -->

To stay quick, use the demo corpus, `--epochs 1`, few seeds and `--jobs 1`.
"""

import ast
import importlib.util
import inspect
import json
import re
import shlex
import sys
from itertools import takewhile
from pathlib import Path
from typing import get_args

import pytest
import typer

import treelstm
from treelstm.cli.app import app
from treelstm.config.models import MODELS, RNN, ModelSpec
from treelstm.config.settings import Settings
from treelstm.config.tasks import TASKS, Task
from treelstm.corpora.builtin import BUILTINS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

STEP = re.compile(
    r"^<!-- setup: (?P<setup>[^\n]+) -->$"
    r"|^(?:<!-- (?:file: (?P<file>\S+)|(?P<not_run>not run): [^\n]+) -->\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
SHELLS = ("sh", "bash", "shell")


def commands(code):
    """The words of each command. Signs such as | and > are words too, and end a command."""
    for line in code.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        if words := list(lexer):
            yield words


def is_operator(word):
    return re.fullmatch(r"[|&;<>()]+", word) is not None


def check_options(words):
    """Parse each `treelstm` command of a line, without running it."""
    group = typer.main.get_command(app)
    for place, word in enumerate(words[:-1]):
        starts = place == 0 or is_operator(words[place - 1]) or re.fullmatch(r"-m|\w+=.*", words[place - 1])
        if starts and Path(word).name == "treelstm":
            name, *arguments = takewhile(lambda word: not is_operator(word), words[place + 1 :])
            if not {"--help", "--version"} & {name, *arguments}:
                group.commands[name].make_context(name, arguments)


def check_calls(code):
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("treelstm"), name), arguments, keywords):
                named = {keyword.arg: None for keyword in keywords if keyword.arg}
                inspect.signature(getattr(treelstm, name)).bind_partial(*arguments, **named)


def follow(page, cli):
    variables = {"__name__": "example"}
    for step in STEP.finditer(page):
        language = "sh" if step["setup"] else step["language"]
        code = step["setup"] or re.sub(f"(?m)^{step['indent']}", "", step["code"])
        if step["file"]:
            Path(step["file"]).parent.mkdir(parents=True, exist_ok=True)
            Path(step["file"]).write_text(code, "utf-8")
        elif language == "python":
            check_calls(code) if step["not_run"] else exec(code, variables)
        elif language == "console":
            for words in commands("\n".join(re.findall(r"(?m)^\$ (.*)", code.replace("\\\n", " ")))):
                check_options(words)
        elif language in SHELLS:
            for words in commands(code):
                if step["not_run"]:
                    check_options(words)
                else:
                    plain = words[0] == "treelstm" and not any(map(is_operator, words))
                    assert plain, f"{shlex.join(words)} needs a shell. Mark its block <!-- not run: why -->"
                    cli(*words[1:])


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, cli):
    follow(page.read_text("utf-8"), cli)


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```sh\ntreelstm train nothing\n```", "is not prepared"),
        ("```sh\ntreelstm list | head\n```", "needs a shell"),
        ("```python\nx = 0\n```\n```python\n1 / x\n```", "division by zero"),
        ("```console\n$ treelstm list --colour\nit's output\n```", "No such option"),
        ("<!-- not run: slow -->\n```sh\ncat a | treelstm predict best --jsn > b\n```", "No such option"),
        ("<!-- not run: slow -->\n```python\ntreelstm.train(epoch=1)\n```", "unexpected keyword"),
    ],
)
def test_a_wrong_example_is_caught(page, complaint, cli):
    with pytest.raises(Exception, match=complaint):
        follow(page, cli)


def listed(heading):
    """The names in the table under a heading of commands.md."""
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\|.*", section))))


def test_every_command_is_listed():
    assert listed("Commands") == set(typer.main.get_command(app).commands)


def test_every_setting_is_listed():
    assert listed("Settings") == set(Settings.model_fields)


def test_the_command_that_the_docs_send_readers_to_has_every_setting_with_its_choices(cli):
    shown = set(re.findall(r"[\w+-]+", cli("settings").out))
    for name, field in Settings.model_fields.items():
        assert {name, *get_args(field.annotation)} <= shown, name


def test_every_public_name_is_described():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert set(treelstm.__all__) <= set(re.findall(r"\w+", page))


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text("utf-8"))
    assert set(linked) == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], file


def test_a_cell_a_task_and_a_dataset_can_be_added_as_the_architecture_says(cli, monkeypatch):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    follow(page, cli)
    names = {"ModelSpec": ModelSpec, "RNN": RNN, "Task": Task}
    for path in Path().rglob("*.py"):
        spec = importlib.util.spec_from_file_location(
            ".".join(["treelstm", *path.with_suffix("").parts]), path
        )
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, spec.name, module)
        spec.loader.exec_module(module)
        names |= vars(module) | {path.stem: module}
    tables = {"MODELS": MODELS, "BUILTINS": BUILTINS, "TASKS": TASKS}
    for key, value, table in re.findall(r'Add `"(.+?)": (.+?),` to `(\w+)`', page):
        monkeypatch.setitem(tables[table], key, eval(value, names))

    rows = [
        {"question": f"{word} is number {n}", "topic": word} for n in range(20) for word in ("who", "where")
    ]
    Path("all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("prepare", "questions", "--from", "all.jsonl", "--pipeline", "blank:en", "--vectors", "none")
    Path("stars.csv").write_text("review,stars\n" + "".join(f"film {n},{n % 3}\n" for n in range(30)))
    cli(
        "prepare",
        "stars",
        "--task",
        "ordinal",
        "--train",
        "stars.csv",
        "--pipeline",
        "blank:en",
        "--vectors",
        "none",
    )
    cli("sweep", "--set", "hidden=5", "--epochs", 1, "--seeds", 1, "--jobs", 1)
    assert cli("predict", "best", "film 3").out.strip() in ("0", "1", "2")
    cli("prepare", "demo", "--limit", 20)
    cli("train", "--model", "tree-rnn", "--set", "hidden=5", "--epochs", 1)
    assert "questions" in cli("list", "datasets").out
    assert "Model: Tree-RNN" in cli("report").out


def test_the_version_is_the_same_everywhere():
    places = {"setup.cfg": "version = ", "CITATION.cff": "version: ", "CHANGELOG.md": "## (?!Unreleased)"}
    found = {
        re.search(f"(?m)^{start}([^ \n]+)", (ROOT / name).read_text("utf-8"))[1]
        for name, start in places.items()
    }
    assert len(found) == 1, found
