"""A simulated cluster, for trying the program and for showing it."""
