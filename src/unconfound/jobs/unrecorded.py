"""Release 0.1.0 kept no ledger. Its results are known by their names, and by how they begin."""

import re
from pathlib import Path

STARTS = {
    r"(index|report)\.html": r"<!doctype html>.*· unconfound</title>",
    r"(associations|compare/(calibrated|adaptive|bc|bc-weighted|naive|d?sva|cate|ruv[24]|none))"
    r"\.tsv": r"feature\tterm\teffect\tse\t",
    r"factors\.tsv": r"sample(\t\w*factor_\d+)*\n",
    r"(summary|inputs)\.json": r'{\n  "(format|files)": ',
    r"exports/metal_\w*\.tsv": r"MARKER\tEFFECT\tSTDERR\tPVALUE\tN\n",
    r"(comparison|calibration|runs|discoveries|confounding_test|attenuation|loading_errors)\.tsv"
    r"|(calibration|discoveries|confounding_test|attenuation)\.svg|batches/\d+\.json"
    r"|figures/(spectrum|confounding|samples|sheet|sensitivity|pvalues|effects|manhattan)-\d+\.svg"
    r"|figures/captions\.txt|diagnostics/(overview|factors)\.json"
    r"|(figures|exports)/\.snakemake_timestamp"
    r"|exports/((tensorqtl_)?covariates\.tsv|cleaned\.\w+\.for_plots_not_tests\.tsv\.gz)": "",
}


def is_of_first_release(folder: Path, name: str) -> bool:
    starts = [start for names, start in STARTS.items() if re.fullmatch(names, name)]
    logs = [folder / "logs" / f"{step}.log" for step in ("ingest", "weigh", "0", "summary")]
    ran = starts and (name == "index.html" or any(p.is_file() and p.stat().st_size for p in logs))
    if not (ran and (folder / name).is_file()):
        return False
    with open(folder / name, encoding="utf-8", errors="replace") as file:
        return bool(re.match(starts[0], file.read(2**16), re.DOTALL))
