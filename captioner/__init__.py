"""Picture to words."""
