"""What the CLI and notebooks call."""
