"""The `psygain` command and the reproductions of papers."""
