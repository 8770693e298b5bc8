"""How known tools name their columns, files and rows. To support another, add it to `TOOLS`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class PerSample:
    """The file that a tool writes for one sample. The features' ids are in the first column."""

    columns: tuple[str, ...]  # how its header starts; or what its columns are, if it writes none
    values: tuple[int, ...]
    headed: bool = True


@dataclass(frozen=True)
class Export:
    """The columns of a long table."""

    sample: str
    feature: str
    value: str
    annotation: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tool:
    """From `before` on, these are regular expressions."""

    columns: tuple[str, ...] = ()  # of its samples' values, the preferred first
    joined: tuple[tuple[str, str], ...] = ()  # columns of a sheet that name a sample together
    files: tuple[PerSample, ...] = ()
    long: Export | None = None
    before: str = ""  # what it puts before the name of a sample's file
    steps: str = ""  # what it puts between a sample's id and the file's ending
    endings: str = ""
    flags: str = ""  # columns where + marks a decoy or contaminant
    accessions: str = ""  # columns where a prefix does
    contaminants: str = ""  # that prefix
    tallies: str = ""  # rows that are no feature
    sections: tuple[str, ...] = ()  # that list the samples, the preferred first
    footer: str = ""  # how the first row below its data begins


STRANDS = ("unstranded", "forward", "reverse")
RSEM = ("length", "effective_length", "expected_count")
TOOLS = {  # where the columns of two match alike, the first counts
    "Illumina": Tool(
        columns=("{sample}.AVG_Beta", "{sample}.AVG_Signal"),
        joined=(
            ("Sentrix_ID", "Sentrix_Position"),
            ("SentrixBarcode_A", "SentrixPosition_A"),
            ("Slide", "Array"),
        ),
        sections=(r"\[Data\]", r"\[BCLConvert_Data\]", r"\[\w+_Data\]"),
        footer=r"\[\w+\]",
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
    "Olink": Tool(
        long=Export("SampleID", "OlinkID", "NPX", ("Assay", "UniProt", "Panel")),
        footer=r"((Plate |Max )?LOD|Missing Data freq|Normalization|Assay warning|[LU]LOQ)\b",
    ),
    "DIA-NN": Tool(
        long=Export("Run", "Protein.Group", "PG.MaxLFQ", ("Genes", "Protein.Names")),
        endings="raw|mzml|mzxml|wiff2?|d|dia",
        accessions="protein.group",
        contaminants=r"cRAP-|(sp\|)?Cont_[A-Z]\d",
    ),
    "samtools": Tool(steps="sorted|sort|markdup|dedup", endings="bam|sam|cram"),
    "salmon": Tool(
        files=(PerSample(("Name", "Length", "EffectiveLength", "TPM", "NumReads"), (4,)),),
        endings="sf",
    ),
    "RSEM": Tool(
        files=(
            PerSample(("gene_id", "transcript_id(s)", *RSEM), (4,)),
            PerSample(("transcript_id", "gene_id", *RSEM), (4,)),
        )
    ),
    "HTSeq": Tool(
        files=(
            PerSample(("gene", "count"), (1,), headed=False),
            PerSample(("gene", "name", "count"), (2,), headed=False),
        ),
        tallies="(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    ),
    "STAR": Tool(
        files=(PerSample(("gene", *STRANDS), (1, 2, 3), headed=False),),
        steps="Aligned|sortedByCoord|out",
        tallies="N_(unmapped|multimapping|noFeature|ambiguous)",
    ),
    "Bismark": Tool(
        files=(PerSample(("chr", "start", "end", "%", "M", "U"), (1, 2, 3, 4, 5), headed=False),)
    ),
    "spreadsheets": Tool(tallies="Total|TOTAL"),
}


def any_of(names: str) -> re.Pattern[str]:
    return re.compile(f"#?({names})", re.IGNORECASE)


def letters(name: str) -> str:
    """A tool's name for a column, whatever R or a person did to its case and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def _of_tools(field: str) -> str:
    return "|".join(filter(None, (getattr(tool, field) for tool in TOOLS.values())))


def _also_from_r(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(form for name in names for form in (name, name.replace(" ", "."))))


TEMPLATES = _also_from_r(template for tool in TOOLS.values() for template in tool.columns)
JOINED = [pair for tool in TOOLS.values() for pair in tool.joined]
PER_SAMPLE = {layout: name for name, tool in TOOLS.items() for layout in tool.files}
EXPORTS = [tool.long for tool in TOOLS.values() if tool.long]
FOOTERS = {name: re.compile(f'^"?{t.footer}', re.M) for name, t in TOOLS.items() if t.footer}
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
