"""What a writer can act on: findings, plainer words, and the vocabulary of a text."""
