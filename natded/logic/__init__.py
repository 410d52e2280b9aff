"""What is a proof? Formulas, the calculus, the checker and validity."""
