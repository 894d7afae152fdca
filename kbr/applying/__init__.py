"""Rules and knowledge meet new data: retesting them, finding their rows, and recommending by them."""
