"""How much of a game's result was luck, in the manner of AIVAT and MIVAT."""
