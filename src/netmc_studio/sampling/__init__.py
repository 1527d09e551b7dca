"""The Python side of sampling: memory for compiled code, chains in threads, and their draws."""
