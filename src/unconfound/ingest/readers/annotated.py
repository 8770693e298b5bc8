"""AnnData, in a file or in memory: one layer's values, with `obs` and `var`."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing, suggestion
from unconfound.ingest.readers.binary import ArrayTable, library


@runtime_checkable
class AnnData(Protocol):
    X: Any
    layers: Mapping[str, Any]
    obs: pd.DataFrame
    var: pd.DataFrame


class LayerTable(ArrayTable):
    def __init__(self, name: str, values: Any, obs: pd.DataFrame, var: pd.DataFrame) -> None:
        super().__init__(name, values, list(obs.index), list(var.index))
        self.var = var


def open_layer(name: str, data: AnnData, options: Options | None = None) -> LayerTable:
    """The layer that the options name, or else X."""
    layers = {key: data.layers[key] for key in data.layers if key is not None}
    others, named = list(layers), options.layer if options else None
    if (main := getattr(data, "X", None)) is not None:
        layers["X"] = main
    if (layer := named or "X") not in layers:
        raise InputError(
            f"{name}: there is no {layer!r}. Name the values to analyse as `layer`. "
            f"{suggestion(layer, layers)}"
        )
    table = LayerTable(name, layers[layer], data.obs, data.var)
    if others and options:
        table.notes = [f"Values were taken from {layer!r}, of the layers {listing(layers)}."]
        if not named and options.values == "counts" and not _whole(table):
            raise InputError(
                f"{name}: X has fractions, so it may be normalised, and the counts may be in "
                f"{listing(others)}. Name the right one as `layer`; `layer: X` takes X."
            )
    return table


def _whole(table: ArrayTable) -> bool:
    first = next(table.read([], range(1, len(table.header))), None)
    return first is None or not (np.nan_to_num(first.values) % 1).any()


class AnnDataFile:
    """Values stay in the file until their rows are asked for. anndata would load every layer."""

    def __init__(self, path: str) -> None:
        with library(path, "anndata", "h5ad") as anndata, library(path, "h5py", "h5ad") as h5py:
            file = h5py.File(path, "r")

            def lazily(stored: Any) -> Any:
                sparse = isinstance(stored, h5py.Group)
                return anndata.io.sparse_dataset(stored) if sparse else stored

            self.obs, self.var = (anndata.io.read_elem(file[side]) for side in ("obs", "var"))
            self.X = lazily(file.get("X"))
            stored = file.get("layers", {})
            self.layers: Mapping[str, Any] = {name: lazily(stored[name]) for name in stored}
