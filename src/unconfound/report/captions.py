"""What each kind of figure shows."""

CAPTIONS = {
    "spectrum": (
        "The variance along each component of the data, once the known covariates are removed "
        "(log scale). The dashed line is the noise edge: the height that a component must pass to "
        "be more than noise, given the components after it. Filled points are the factors used."
    ),
    "sensitivity": (
        "The analysis repeated with other numbers of factors, K; the vertical line is the K used. "
        "Left: the hits. Middle: genomic inflation, the median test statistic over its null value; "
        "it is near 1 when few features have an effect. Right: the top features' effects, or for a "
        "joint test their F statistics. Flat lines mean that the choice of K does not matter."
    ),
    "confounding": (
        "Top: each factor's strength, as its variance over that of the noise (log scale). Below: "
        "its partial correlation with each tested term, as estimated naively and by the method "
        "used. The naive estimate is pulled toward zero by strength / (strength + 1), so weak "
        "factors are under-corrected."
    ),
    "sheet": (
        "How much of each factor (across) is explained by each column of the sample sheet (down), "
        "as adjusted R², beyond what the design explains. The design's own columns show their "
        "plain R²; the untested ones were removed before the factors were found."
    ),
    "samples": (
        "The samples on the leading factors, coloured by the first tested coefficient. Named "
        "samples are the first of those that the top of the page asks you to check."
    ),
    "pvalues": (
        "Left: observed against expected p-values, as −log10; features without an effect follow "
        "the diagonal. Middle and right: their histograms, which should be flat apart from a peak "
        "near zero. The dashed line is the height expected if nothing has an effect."
    ),
    "effects": (
        "Left: each feature's adjusted effect against its −log10 p-value. Right: its effect before "
        "and after adjustment; the distance from the diagonal is what the hidden factors "
        "accounted for. Hits are coloured. Overlapping points are drawn once."
    ),
    "regions": (
        "The clearest regions (shaded) and the sites around them: each group's mean, once the "
        "hidden factors are removed as the study's estimate removes them."
    ),
    "manhattan": (
        "Each feature's adjusted −log10 p-value at its position in the genome. Hits are coloured."
    ),
}
