"""Transports, and one backend per batch system."""
