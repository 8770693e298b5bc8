output: results
studies:
  leukemia:
    matrix: resources/leukemia/matrix.tsv.gz
    samples: resources/leukemia/samples.tsv
    values: continuous
    design: sex + mol.biol
    test: mol.biol
    estimate: direct
    levels:
      mol.biol: [NEG, BCR/ABL]
