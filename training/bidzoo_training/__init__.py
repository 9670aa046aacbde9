"""Self-play, checkpoints and the arena. Names load on first use, so that importing is cheap."""
