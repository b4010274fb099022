"""The resident runner: serves docs/protocol.md on stdin and stdout, with a fork for each task.

It runs on Python 2.7 and 3.6 onwards. The loader calls serve().
"""
