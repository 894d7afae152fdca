"""What counts say of a rule: interest measures and significance."""
