keep-going: true # one bad study does not stop the others
rerun-incomplete: true # the same command finishes a run that was killed
scheduler: greedy # no solver has to start between jobs
