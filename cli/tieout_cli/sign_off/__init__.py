"""How `check` and `run --wait` end: the verdicts on the terminal, as a page to sign, and as JUnit XML."""
