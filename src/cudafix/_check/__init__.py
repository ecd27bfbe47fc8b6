"""Finds the installed extensions that don't fit this torch, CUDA or GPU. It only reads their files."""
