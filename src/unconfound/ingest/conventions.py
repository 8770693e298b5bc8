"""How known tools name their columns, files and rows. To support another, add it to `TOOLS`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Tool:
    """`columns` and `joined` are plain text. The rest are regular expressions."""

    columns: tuple[str, ...] = ()  # of its samples' values, the preferred first
    joined: tuple[tuple[str, str], ...] = ()  # columns of a sheet that name a sample together
    before: str = ""  # what it puts before the name of a sample's file
    steps: str = ""  # what it puts between a sample's id and the file's ending
    endings: str = ""
    flags: str = ""  # columns where + marks a decoy or contaminant
    accessions: str = ""  # columns where a prefix does
    contaminants: str = ""  # that prefix
    tallies: str = ""  # rows that are no feature


TOOLS = {  # where the columns of two match alike, the first counts
    "GenomeStudio": Tool(
        columns=("{sample}.AVG_Beta", "{sample}.AVG_Signal"),
        joined=(
            ("Sentrix_ID", "Sentrix_Position"),
            ("SentrixBarcode_A", "SentrixPosition_A"),
            ("Slide", "Array"),
        ),
    ),
    "MaxQuant": Tool(
        columns=(
            "LFQ intensity {sample}",
            "Reporter intensity corrected {sample}",
            "Reporter intensity {sample}",
            "Intensity {sample}",
        ),
        flags="reverse|decoy|(potential.)?contaminant|only.identified.by.site",
        accessions="protein.ids",
        contaminants="CON__|REV__",
    ),
    "FragPipe": Tool(
        columns=("{sample} MaxLFQ Intensity", "{sample} Intensity"),
        accessions="protein",
        contaminants=r"contam_|rev_(sp|tr)\|",
    ),
    "Spectronaut": Tool(
        columns=("{sample}.PG.Quantity",),
        before=r"\[\d+\] |X\.\d+\.\.",
        endings="htrms",
        accessions="pg.protein(groups|accessions)",
    ),
    "DIA-NN": Tool(
        endings="raw|mzml|mzxml|wiff2?|d|dia",
        accessions="protein.group",
        contaminants=r"cRAP-|(sp\|)?Cont_[A-Z]\d",
    ),
    "samtools": Tool(steps="sorted|sort|markdup|dedup", endings="bam|sam|cram"),
    "STAR": Tool(
        steps="Aligned|sortedByCoord|out", tallies="N_(unmapped|multimapping|noFeature|ambiguous)"
    ),
    "salmon": Tool(endings="sf"),
    "HTSeq": Tool(
        tallies="(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    ),
    "spreadsheets": Tool(tallies="Total|TOTAL"),
}


def any_of(names: str) -> re.Pattern[str]:
    return re.compile(f"#?({names})", re.IGNORECASE)


def _of_tools(field: str) -> str:
    return "|".join(filter(None, (getattr(tool, field) for tool in TOOLS.values())))


def _also_from_r(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(form for name in names for form in (name, name.replace(" ", "."))))


TEMPLATES = _also_from_r(template for tool in TOOLS.values() for template in tool.columns)
JOINED = [pair for tool in TOOLS.values() for pair in tool.joined]
FILE_START = re.compile(f"^({_of_tools('before')})")
FILE_END = re.compile(rf"([._]?({_of_tools('steps')}))*(\.({_of_tools('endings')}))+$", re.I)
FLAG = any_of(_of_tools("flags"))
ACCESSION = any_of(_of_tools("accessions"))
CONTAMINANT = f"^({_of_tools('contaminants')})"
SUMMARY_ROW = f"^({_of_tools('tallies')})$"

# Names that are no one tool's.
UNNAMED = any_of(r"|unnamed: \d+|x|index|\.\.\.1|\(column 1\)")
SAMPLE_ID = any_of(r"sample([_ .]?(id|name))?|id")
FEATURE_ID = any_of(r"id_ref|target_?id|(gene|feature|probe|phenotype)[_ .]?id|protein ids|pid")
SYMBOL = any_of(r"(pr_|hgnc_)?(gene[_ .]?)?symbol|gene([_ .]?names?)?|ucsc_refgene_name")
CHROMOSOME = any_of(r"chr|chrom|chromosome|chromosome_name|seqnames|chr_hg\d+")
POSITION = any_of(r"pos|position|start|chromstart|start_position|start_hg\d+|mapinfo|chrloc|bp|tss")
PLACE = any_of(rf"{CHROMOSOME.pattern}|{POSITION.pattern}|end|chromend|stop|strand|length|width")
COORDINATE = any_of(rf"{PLACE.pattern}|entrez\w*")
