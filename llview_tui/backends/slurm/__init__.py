"""Slurm 21.08 and later."""
