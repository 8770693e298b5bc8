"""Studies whose truth is known: the paper's simulations, and effects spiked into real data."""
