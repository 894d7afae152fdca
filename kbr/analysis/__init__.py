"""What the engines' verdicts mean for the user: safeguards, explanations and checks."""
