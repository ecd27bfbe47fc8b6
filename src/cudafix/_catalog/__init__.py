"""Data only: what is known of CUDA, whatever the machine."""
