# Rewrite the columns of leukemia_reference.tsv that Debian's R packages can make.
# From the repository's root: Rscript tests/data/references.R
library(limma)

path <- "tests/data/leukemia_reference.tsv"
stored <- read.delim(path, check.names = FALSE, colClasses = "character")
sheet <- read.delim("resources/leukemia/samples.tsv", row.names = 1, colClasses = "character")
sheet <- sheet[sheet$mol.biol %in% c("NEG", "BCR/ABL") & sheet$sex %in% c("F", "M"), ]
sheet$mol.biol <- factor(sheet$mol.biol, c("NEG", "BCR/ABL"))
y <- read.delim("resources/leukemia/matrix.tsv.gz", row.names = 1, check.names = FALSE)
y <- as.matrix(y[rownames(sheet)])
x <- model.matrix(~ sex + mol.biol, sheet)
tested <- 3

least_squares <- function(design) {
  fit <- lmFit(y, design)
  effect <- fit$coefficients[, tested]
  t <- effect / fit$stdev.unscaled[, tested] / fit$sigma
  list(effect = effect, p = 2 * pt(-abs(t), fit$df.residual))
}

none <- least_squares(x)
sva <- least_squares(cbind(x, sva::sva(y, x, x[, -tested], n.sv = 10)$sv))
made <- list(
  "none:effect" = none$effect, "none:p" = none$p,
  "sva:effect" = sva$effect, "sva:p" = sva$p,
  "limma:p" = eBayes(lmFit(y, x))$p.value[, tested]
)
for (name in names(made)) stored[[name]] <- sprintf("%.10g", made[[name]][stored$feature])
write.table(stored, path, sep = "\t", quote = FALSE, row.names = FALSE)
