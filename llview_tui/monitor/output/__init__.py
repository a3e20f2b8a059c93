"""Reads a job's output where it is: any part of it, its growth, and what matches a text."""
