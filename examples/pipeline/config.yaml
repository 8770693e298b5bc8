unconfound:
  studies:
    pilot:
      matrix: data/matrix.tsv
      samples: data/samples.tsv
      values: continuous
      design: group
      test: group
      estimate: direct
