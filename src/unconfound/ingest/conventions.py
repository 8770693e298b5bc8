"""The names that tools give to columns of feature annotation, and to rows that are no feature."""

import re


def any_of(names: str) -> re.Pattern[str]:
    return re.compile(f"#?({names})", re.IGNORECASE)


FEATURE_ID = any_of(r"id_ref|target_?id|(gene|feature|probe|phenotype)[_ .]?id|protein ids|pid")
SYMBOL = any_of(r"(pr_|hgnc_)?(gene[_ .]?)?symbol|gene([_ .]?names?)?|ucsc_refgene_name")
CHROMOSOME = any_of(r"chr|chrom|chromosome|chromosome_name|seqnames|chr_hg\d+")
POSITION = any_of(r"pos|position|start|chromstart|start_position|start_hg\d+|mapinfo|chrloc|bp|tss")
COORDINATE = any_of(
    rf"{CHROMOSOME.pattern}|{POSITION.pattern}|end|chromend|stop|strand|length|width|entrez\w*"
)

# HTSeq's and STAR's tallies, and a spreadsheet's, stand among the features.
SUMMARY_ROW = (
    r"^((__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|Total|TOTAL)$"
)
