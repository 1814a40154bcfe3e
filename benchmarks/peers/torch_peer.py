"""The sequential workloads with `torch.nn.LSTM`, padded or packed. It is driven like the DyNet peer."""

import json
import random
import sys
import time
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_sequence

HIDDEN, INPUTS = 150, 300

workload = json.loads(Path(sys.argv[1]).read_bytes())
vectors = torch.randn(workload["vocabulary"], INPUTS) * 0.3
lstm = nn.LSTM(INPUTS, HIDDEN)
head = nn.Sequential(nn.Linear(2 * HIDDEN, 50), nn.Sigmoid(), nn.Linear(50, 5), nn.LogSoftmax(1))


def encode(sentences: list[Tensor]) -> Tensor:
    if sys.argv[2] == "packed":
        packed = pack_sequence(sentences, enforce_sorted=False)
        return lstm(packed._replace(data=nn.functional.embedding(packed.data, vectors)))[1][0][0]
    states = lstm(nn.functional.embedding(pad_sequence(sentences), vectors))[0]
    return states[torch.tensor([len(words) - 1 for words in sentences]), torch.arange(len(sentences))]


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.set_grad_enabled(workload["training"])
    optimizer = torch.optim.Adagrad([*lstm.parameters(), *head.parameters()], 0.05, fused=True)
    examples = [([torch.tensor(s["words"]) for s in texts], label) for *texts, label in workload["examples"]]
    size, order = workload["batch"], random.Random(0)
    for line in sys.stdin:
        order.shuffle(examples)
        started = time.perf_counter()
        for start in range(0, int(len(examples) * float(line)), size):
            batch = examples[start : start + size]
            encoded = encode([words for texts, _ in batch for words in texts])
            if workload["training"]:
                a, b = encoded.view(-1, 2, HIDDEN).unbind(1)
                scores = torch.tensor([label for _, label in batch])
                target = (1 - (torch.arange(1, 6) - scores[:, None]).abs()).clamp(min=0)
                optimizer.zero_grad()
                (-head(torch.cat([a * b, (a - b).abs()], 1)) * target).mean().backward()
                optimizer.step()
        print(time.perf_counter() - started, flush=True)


main()
