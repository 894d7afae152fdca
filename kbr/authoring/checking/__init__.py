"""Mistakes in knowledge, by itself and against data."""
