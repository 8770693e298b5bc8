"""Stands for a lab's own steps: 2,000 made-up genes, with a batch that goes with the group."""

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
ids, treated = [f"s{i}" for i in range(40)], np.arange(40) % 2
batch = treated + rng.normal(size=40)
values = rng.normal(size=(2000, 40)) + np.outer(rng.normal(size=2000), batch)
values[:20] += 3 * treated

genes = [f"gene{i}" for i in range(2000)]
pd.DataFrame(values, genes, ids).to_csv(snakemake.output.matrix, sep="\t")
sheet = pd.DataFrame({"sample": ids, "group": np.where(treated, "treated", "control")})
sheet.to_csv(snakemake.output.samples, sep="\t", index=False)
