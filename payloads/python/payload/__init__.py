"""The __main__ of a modball payload: runs the module, or explodes it for debugging.

modball-payload(5) gives the format. This runs on Python 2.7 and 3.6 onwards, imports nothing from
outside the standard library, and needs zlib only for members that are compressed.
"""
