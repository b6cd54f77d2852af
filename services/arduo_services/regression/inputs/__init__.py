"""What is scored: sentences, words, targets and labelled examples."""
