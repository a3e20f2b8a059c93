"""Errors, paths, configuration, safe text and printing rows."""
