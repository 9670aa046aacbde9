"""Results laid out for people: grids of figures, charts and pages."""
