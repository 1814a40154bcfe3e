"""One cell a file."""
