"""Changes this process, and makes the folders that a plan points to."""
