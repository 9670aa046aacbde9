"""The command line and the browser table."""
