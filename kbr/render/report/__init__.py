"""The audit report, one HTML file."""
