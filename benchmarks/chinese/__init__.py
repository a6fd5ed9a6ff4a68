"""The Chinese model on public test files, and its speed beside BERT."""
