"""cudafix's own folder."""
