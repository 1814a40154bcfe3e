"""A transformer's features as the words. The transformer here is tiny, random and made on the spot."""

import itertools
import json
import os
import pickle
import shutil
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import treelstm
from treelstm.config.recipes import resolve
from treelstm.core.errors import UserError
from treelstm.corpora.vectors import extraction
from treelstm.corpora.vectors.joining import joined
from treelstm.corpora.vectors.transformer import Transformer
from treelstm.store.features import GROUPS
from treelstm.store.prepared import load_dataset
from treelstm.training.trainer import Trainer

transformers = pytest.importorskip("transformers")

LETTERS = "abcdefghijklmnopqrstuvwxyz"
PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "the",
    "is",
    *LETTERS,
    *(f"##{each}" for each in LETTERS),
    *",.'",
]
WINDOW = 24
ROWS = [
    (f"the {thing} is {word}", mood)
    for thing, (word, mood) in itertools.product(
        ["film", "plot", "cast", "music", "ending", "script", "cut", "set"],
        [("good", "up"), ("fine", "up"), ("bad", "down"), ("dull", "down")],
    )
]
TREES = "".join(
    f"({mood} (flat (flat the) (flat {text.split()[1]})) ({mood} (flat is) ({mood} {text.split()[3]})))\n"
    for text, mood in ROWS
)


def save_tiny(folder, seed=0):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "initializer_range": 0.5}
    config = transformers.BertConfig(
        vocab_size=len(PIECES), num_hidden_layers=6, max_position_embeddings=WINDOW + 2, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer({piece: number for number, piece in enumerate(PIECES)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module", autouse=True)
def in_float32():
    """Rounding to bfloat16 would hide small mistakes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("treelstm.corpora.vectors.transformer._has_fast_bfloat16", lambda on_gpu: False)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("models") / "tiny-bert")


@pytest.fixture(scope="module")
def reader(folder):
    return Transformer(str(folder))


@pytest.fixture
def prepare(folder, tmp_path):
    def run(name="own", rows=ROWS, **options):
        (path := tmp_path / "rows.csv").write_text("text,label\n" + "".join(f"{a},{b}\n" for a, b in rows))
        usual = {"task": "classification", "train": path, "pipeline": "blank:en", "transformer": folder}
        return treelstm.prepare(name, **usual | options)

    return run


def by_hand(reader, words):
    """The groups of one short text, from a word's pieces as the tokenizer gives them for that word alone."""
    tokenizer, model = reader.tokenizer, reader.model
    pieces = [tokenizer(word, add_special_tokens=False)["input_ids"] for word in words]
    ids = [tokenizer.cls_token_id, *itertools.chain(*pieces), tokenizer.sep_token_id]
    with torch.no_grad():
        layers = torch.cat(model(torch.tensor([ids]), output_hidden_states=True).hidden_states)[:, 1:-1]
    normed = torch.layer_norm(layers, (8,))
    groups = torch.stack([normed[3:5].mean(0), normed[5:7].mean(0), normed[6]])
    return torch.stack([own.mean(1) for own in groups.split([*map(len, pieces)], 1)], 1).numpy()


@given(
    st.lists(st.lists(st.sampled_from(["the", "cat", "a", ",", "日本"]), min_size=1, max_size=5), min_size=1)
)
def test_a_token_gets_the_mean_of_its_pieces_whatever_else_is_in_the_batch(reader, texts):
    slow = np.concatenate([by_hand(reader, words) for words in texts], 1)
    np.testing.assert_allclose(reader.features(texts), slow, atol=5e-3)


def test_pairs_are_classified_from_new_text_as_from_stored_features(prepare, tmp_path):
    rows = [f"{one},{other},{mood}\n" for (one, _), (other, mood) in itertools.combinations(ROWS[:12], 2)]
    (path := tmp_path / "pairs.csv").write_text("premise,hypothesis,label\n" + "".join(rows))
    data = prepare(task="pair-classification", train=path, dev=path, test=path, keep_overlap=True)
    run = treelstm.train(
        "own", {"model": "bilstm", "hidden": 16, "epochs": 20, "recipe": "shi2018", "lr": 0.01}
    )
    model, examples = treelstm.load(run), list(treelstm.inspect().examples("train"))
    answers = model.stream([*map(" ".join, each["words"])] for each in examples)
    right = [answer.prediction == each["label"] for answer, each in zip(answers, examples, strict=True)]
    assert model.evaluate("train")["accuracy"] == pytest.approx(100 * np.mean(right))
    assert model.evaluate(on=data) == pytest.approx(run.test)
    assert np.mean(right) > 0.8
    assert [len(tree) for tree in model.explain("the film is good", "dull").readings[0].trees] == [4, 1]


def test_a_long_text_is_read_whole_in_overlapping_windows(reader):
    words = list(LETTERS * 3)
    features = reader.features([words])
    np.testing.assert_allclose(features[:, :10], by_hand(reader, words[: WINDOW - 2])[:, :10], atol=5e-3)
    assert np.linalg.norm(features[-1].astype(float), axis=1).min() > 1
    changed = np.abs(reader.features([[*words[:-1], "a"]]) - features).max((0, 2)) > 1e-2
    assert changed[-1] and not changed[:-WINDOW].any()


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("It is n't bad , ( really ) .", "It isn't bad, (really)."),
        ("`` A well - made $ 5 film ''", '"A well-made $5 film"'),
        ("这 是 Anna 的 房子", "这是 Anna 的房子"),
    ],
)
def test_tokens_are_joined_into_ordinary_text(words, text):
    found, starts, ends = joined(words.split())
    assert found == text
    assert [text[a:b] for a, b in zip(starts, ends, strict=True)] == words.replace("``", '"').replace(
        "''", '"'
    ).split()


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot remove a file that is mapped")
def test_extraction_resumes_is_shared_and_repairs(prepare, reader, monkeypatch, workspace):
    read, features = [], Transformer.features

    def counting(self, texts):
        if len(read) == limit:
            raise KeyboardInterrupt
        read.extend(text for text in texts if len(text) > 1)
        return features(self, texts)

    monkeypatch.setattr(Transformer, "features", counting)
    monkeypatch.setattr(extraction, "TOKENS_AT_ONCE", 32)
    limit = 16
    with pytest.raises(KeyboardInterrupt):
        prepare()
    limit = None
    prepared = prepare()
    prepare("fewer", ROWS[:20])
    assert len(read) == len(ROWS)

    shard = next(workspace.glob("features/*/*.safetensors"))
    shard.write_bytes(shard.read_bytes()[:-4] + b"oops")
    with pytest.raises(UserError, match=r"damaged.*treelstm prepare"):
        treelstm.train("own", {"epochs": 1})
    prepare()
    assert len(read) == len(ROWS) + 8

    dataset = load_dataset(prepared.folder)
    fresh = reader.features([*map(dataset.words, range(len(dataset.sentences)))])
    places = np.random.default_rng(0).permutation(fresh.shape[1])
    np.testing.assert_allclose(dataset.features.take(GROUPS, places), fresh[:, places], atol=5e-3)
    sent = pickle.dumps(dataset)  # as to a Dask worker, which has no workspace
    shutil.rmtree(workspace)
    np.testing.assert_allclose(pickle.loads(sent).features.take(GROUPS, places), fresh[:, places], atol=5e-3)


@pytest.mark.parametrize(("layers", "groups"), [("middle", [0]), ("upper", [1]), ("both", [0, 1])])
def test_the_network_reads_the_chosen_layers_standardised_by_the_training_split(
    prepare, reader, layers, groups
):
    dataset = load_dataset(prepare().folder)
    chosen = {"model": "mean", "layers": layers, "text_mean": True}
    body = Trainer(dataset, resolve(dataset.manifest, chosen), seed=0).network.body.eval()

    def features(split):
        texts = map(dataset.words, dataset.splits[split].texts[:, 0])
        return np.concatenate(reader.features([*texts])[[*groups, 2]], 1, dtype=np.float32)

    train, test = features("train"), features("test")
    means = (0.4 * (test - train.mean(0)) / train.std(0, ddof=1)).reshape(-1, 4, test.shape[1]).mean(1)
    found = body(dataset.sentences.take(dataset.splits["test"].texts[:, 0])).sentences
    np.testing.assert_allclose(found, means, atol=1e-2)


@pytest.mark.parametrize("model", ["constituency", "bilstm", "gumbel"])
def test_phrases_are_learnt_from_features(folder, tmp_path, model):
    (trees := tmp_path / "trees.txt").write_text(TREES)
    files = dict.fromkeys(["train", "dev", "test"], trees) | {"keep_overlap": True}
    options = {"pipeline": "blank:en", "transformer": folder, "text_format": "labelled-brackets"}
    assert treelstm.prepare("own", task="classification", **files, **options).manifest.node_labels
    quickly = {"lr": 0.03, "dropout": 0, "word_dropout": 0, "batch_size": 8}
    run = treelstm.train("own", {"model": model, "hidden": 16, "epochs": 12, "averaging": 0} | quickly)
    assert run.test["accuracy"] > 80


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot remove a file that is mapped")
def test_every_use_of_a_model_works_and_an_export_refuses_other_weights(
    prepare, folder, tmp_path, cli, workspace
):
    own = shutil.copytree(folder, tmp_path / "tiny-bert")
    prepared = prepare(transformer=own)
    assert prepared.fingerprint == prepare().fingerprint == prepare(transformer=own).fingerprint
    runs = [
        treelstm.train("own", {"model": model, "epochs": 3, "hidden": 4, "text_mean": model == "lstm"})
        for model in ("balanced", "lstm")
    ]
    assert [treelstm.load(run).evaluate() for run in runs] == [run.test for run in runs]
    model = treelstm.load(runs)
    vectors = model.embed(["the film is good", "an unseen text"])
    assert vectors.shape == (2, 8 + 8 + 8) and np.isfinite(vectors).all()
    assert len(model.neighbours("the film is good", split="train").by_mean_vectors) == 5
    explanation = model.explain("the film is good")
    assert "read the whole text" in str(explanation) and "read the whole text" in explanation.svg()

    scores, exported = model.evaluate("train"), model.export(tmp_path / "out", with_data=True)
    assert prepared.manifest.transformer.digest in (exported / "README.md").read_text()
    shutil.rmtree(workspace)
    assert json.loads(cli("evaluate", exported, "--split", "train", "--json").out) == scores
    save_tiny(own, seed=1)
    assert "other weights" in cli("predict", exported, "the film is good", status=1).err
    shutil.rmtree(own)
    assert "--transformer" in cli("predict", exported, "the film is good", status=1).err
    found = treelstm.load(exported, transformer=folder).embed(["the film is good", "an unseen text"])
    np.testing.assert_allclose(found, vectors, atol=1e-5)


def test_the_features_are_deleted_with_their_last_dataset(prepare, cli, workspace):
    prepare(), prepare("fewer", ROWS[:20])
    cli("delete", "dataset", "own", "--yes")
    assert treelstm.train("fewer", {"epochs": 1, "hidden": 2}).history
    cli("delete", "dataset", "fewer", "--yes", "--force")
    assert not list(workspace.glob("features/*"))


def test_no_code_is_run_and_no_pickle_is_read(prepare, folder, tmp_path, workspace):
    own = shutil.copytree(folder, tmp_path / "own")
    config = json.loads((own / "config.json").read_text())
    custom = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}}
    (own / "config.json").write_text(json.dumps(config | custom))
    (own / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match="transformers cannot load own"):
        prepare(transformer=own)
    (own / "model.safetensors").rename(own / "pytorch_model.bin")
    with pytest.raises(UserError, match=r"\.safetensors file"):
        prepare(transformer=own)
    (own / "other.safetensors").touch()
    (own / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": "pytorch_model.bin"}}))
    with pytest.raises(UserError, match=r"\.safetensors file"):
        prepare(transformer=own)
    assert not (tmp_path / "ran").exists() and not workspace.exists()


def test_the_encoder_of_a_model_with_a_decoder_is_read(folder, tmp_path):
    own = shutil.copytree(folder, tmp_path / "own")
    config = transformers.T5Config(vocab_size=len(PIECES), d_model=8, d_kv=4, d_ff=8, num_layers=2)
    transformers.T5EncoderModel(config).save_pretrained(own)
    assert Transformer(str(own)).features([["the", "cat"]]).shape == (3, 2, 8)


def test_mistakes_are_named(prepare, monkeypatch):
    with pytest.raises(UserError, match="takes the place of --vectors"):
        prepare(vectors="none")
    with pytest.raises(UserError, match="stays frozen"):
        resolve(prepare().manifest, {"vectors": "tuned"})
    with pytest.raises(UserError, match="prepared without --transformer"):
        resolve(prepare(transformer=None, vectors="none").manifest, {"layers": "upper"})
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match=r"pip install .*\[transformers\]"):
        prepare()
