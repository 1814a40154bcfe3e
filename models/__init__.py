"""The networks. Nothing here reads a file or prints."""
