"""tvm-ffi, which builds with or without torch."""
