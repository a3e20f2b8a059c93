"""Launching through sbatch, salloc and srun."""

from llview_tui.backends.slurm.launch.launcher import SlurmLauncher

__all__ = ["SlurmLauncher"]
