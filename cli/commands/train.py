"""`treelstm train`"""

from typing import Annotated

from .. import options as shared
from ..console import out
from ..options import option


def train(
    dataset: shared.DatasetArgument = None,
    model: Annotated[
        str | None,
        option("NAME", "The encoder; see `treelstm settings`. Default: the recipe's choice for the dataset."),
    ] = None,
    seed: Annotated[int, option("N", "Decides the weights and the batches.", min=0)] = 0,
    dropout: Annotated[str | None, option("RATE", "The dropout rate.")] = None,
    epochs: shared.EpochsOption = None,
    assignments: Annotated[
        list[str] | None, option("KEY=VALUE", "Any other setting; see `treelstm settings`.", "--set")
    ] = None,
    dev_only: shared.DevOnlyOption = False,
    device: shared.DeviceOption = "auto",
    threads: Annotated[int, option("N", "More speed up a large model, but change the rounding.", min=1)] = 1,
    workspace: shared.WorkspaceOption = None,
) -> None:
    """Train one model with one seed, and print its scores."""
    from ...config.metrics import summary
    from ...sweeps.train import train

    settings = shared.given_settings(assignments, model=model, dropout=dropout, epochs=epochs)
    run = train(dataset, settings, seed=seed, device=device, threads=threads, workspace=workspace)
    out.print(f"run   {run.id} (epoch {run.best_epoch} of {len(run.history)} was best on dev)")
    out.print(f"dev   {summary(run.dev)}")
    if not dev_only:
        out.print(f"test  {summary(run.test)}")
