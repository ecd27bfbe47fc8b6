"""The values that pass between the other packages."""
