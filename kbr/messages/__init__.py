"""What kbr tells its user: errors, diagnostics and notes, as records."""
