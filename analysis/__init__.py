"""Reading data and drawing results."""
