"""The statistics. They know arrays, and nothing of files, Snakemake or plots."""
