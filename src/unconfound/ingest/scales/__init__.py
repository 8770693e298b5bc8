"""From the scale that a matrix is given on to the one that it is analysed on."""
