"""What the arena returns: figures, conclusions and JSON. Nothing here draws."""
