"""Downloads what is missing into cudafix's own folder."""
