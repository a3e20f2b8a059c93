"""Launching jobs: configurations, staging, builds, and submitting exactly once."""
