"""What the Snakemake rules and their scripts need, beyond the analysis itself."""
