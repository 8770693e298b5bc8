# Times one task on matrix.tsv and samples.tsv, and prints its seconds.
suppressMessages(library(data.table))
suppressMessages(library(limma))
setDTthreads(0)
task <- commandArgs(TRUE)

table <- fread("matrix.tsv")
y <- as.matrix(table[, -1])
x <- model.matrix(~ age + group, fread("samples.tsv"))

if (task == "sva") {
  suppressMessages(library(sva))
  took <- system.time(sva(y, x, x[, 1:2], n.sv = num.sv(y, x, method = "be", seed = 1)))
} else if (startsWith(task, "camera")) {
  correlation <- if (task == "camera") 0.01 else NA
  took <- system.time({
    sets <- lapply(strsplit(readLines("sets.gmt"), "\t"), tail, -2)
    camera(y, ids2indices(sets, table[[1]]), x, "group", inter.gene.cor = correlation)
  })
} else if (task == "limma") {
  took <- c(elapsed = min(replicate(3, system.time(eBayes(lmFit(y, x)))[["elapsed"]])))
} else {
  took <- system.time(fit <- eBayes(lmFit(y, x)))
  fwrite(cbind(table[, 1], topTable(fit, "group", Inf, sort.by = "none")), "limma.tsv", sep = "\t")
}
cat("\n", took[["elapsed"]], "\n")
