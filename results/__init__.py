"""From runs to tables, significance tests and plots."""
