"""Lends the environment's torch to the isolated builds of an installer under `cudafix run`."""
