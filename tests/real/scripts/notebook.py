"""Runs a failing build in a real Jupyter kernel, and prints the messages that a notebook would show."""

from jupyter_client.manager import start_new_kernel

CELL = """
import build, cudafix
cudafix.setup()
from torch.utils.cpp_extension import load
load("ext", [build.write("typo.cpp")], verbose=True)
"""

manager, client = start_new_kernel()
client.execute_interactive(CELL, output_hook=lambda message: print(message["msg_type"], message["content"]))
manager.shutdown_kernel(now=True)
