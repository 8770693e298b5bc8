"""From a sample sheet and a formula to validated designs."""
