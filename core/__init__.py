"""What every layer shares: trees, errors, the workspace and atomic writes."""
