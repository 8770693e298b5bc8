executor: slurm
jobs: 100
cores: 8 # the most that one job asks for
retries: 2 # memory and run time double on each
latency-wait: 60 # for outputs to appear on a shared file system
keep-going: true
rerun-incomplete: true
