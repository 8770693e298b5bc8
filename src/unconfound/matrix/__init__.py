"""Matrices that are read in row blocks, wherever they are held."""
