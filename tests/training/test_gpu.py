from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from treelstm.config.models import MODELS
from treelstm.config.recipes import resolve
from treelstm.training.call import advance
from treelstm.training.jobs import Finished, Paused
from treelstm.training.trainer import Trainer

from test_training import POOLINGS, TASKS, job, tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")


@pytest.mark.parametrize("model", MODELS)
def test_the_gpu_agrees_with_the_cpu(model, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    for task, pooling in zip(TASKS, [*POOLINGS, "max"], strict=True):
        data, outcomes = tiny(task), []
        for device in ("cpu", "cuda"):
            run = Trainer(data, resolve(data.manifest, {"model": model, "pooling": pooling}), 0, device)
            run.network.body.eval()  # the two devices draw different noise
            run.network.head.rate = 0
            loss = run.loss(run.loss.batch(np.arange(20), np.random.default_rng(0)))
            gradients = torch.autograd.grad(loss, list(run.network.parameters()), materialize_grads=True)
            outcomes.append([loss.cpu(), *(part.to_dense().cpu() for part in gradients)])
        assert_close(*outcomes, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("model", [model for model in MODELS if model != "gumbel"])
def test_encoding_never_waits_for_the_gpu(model):
    data = tiny("relatedness")
    run = Trainer(data, resolve(data.manifest, {"model": model, "pooling": "attention"}), 0, "cuda")
    torch.cuda.set_sync_debug_mode("error")
    try:
        run.loss(run.loss.batch(np.arange(20), np.random.default_rng(0))).backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert run.network.head.output.weight.grad.any()


@pytest.mark.parametrize("task", TASKS)
def test_a_run_on_the_gpu_pauses_and_finishes(task):
    data = tiny(task)
    asked = replace(job(data, hidden=8, epochs=2), device="cuda", seconds=0)
    paused = advance(asked, data)
    assert isinstance(paused, Paused), paused
    finished = advance(replace(asked, checkpoint=paused.checkpoint), data)
    assert isinstance(finished, Finished) and finished.run.device == torch.cuda.get_device_name(), finished
