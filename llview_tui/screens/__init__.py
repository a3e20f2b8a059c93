"""Screens bind widgets and keys to the monitor."""
