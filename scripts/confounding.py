from unconfound.jobs.job import running
from unconfound.stats.confounding import Evidence, confounding_test
from unconfound.stats.factors import Factors
from unconfound.stats.methods import estimate_confounding
from unconfound.stats.projection import Regression

with running(snakemake) as job:
    projections, factors = (
        job.gather("projections", Regression.join),
        job.gather("factors", Factors.join),
    )
    found = []
    for evidence in map(Evidence, job.strata, projections, job.load("weights"), factors):
        found.append(estimate_confounding(job.wildcards.method, evidence))
        for hypothesis in evidence.stratum.design.hypotheses:
            p, inflation = confounding_test(found[-1], evidence.stratum.design, hypothesis)
            job.log(
                f"{hypothesis.name}: confounding p {p:.3g}, variance inflation {inflation:.3g}."
            )
    job.save(found)
