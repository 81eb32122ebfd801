"""Other makers' networks, run frozen from their own checkpoints."""
