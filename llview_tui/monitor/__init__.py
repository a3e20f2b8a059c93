"""A backend kept current: polling and change events."""
