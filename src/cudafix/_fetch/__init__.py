"""Downloads missing parts into cudafix's own folder."""
