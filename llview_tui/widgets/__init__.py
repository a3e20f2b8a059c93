"""Widgets draw what they are given. No I/O."""
