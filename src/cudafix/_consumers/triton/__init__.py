"""Triton, which brings its own ptxas and builds its launchers with a C compiler."""
