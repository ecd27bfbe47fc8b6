"""Carries a plan out: folders, variables, preloads and the saved plan."""
