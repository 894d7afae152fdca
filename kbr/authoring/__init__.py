"""Help with writing knowledge: checks and suggestions."""
