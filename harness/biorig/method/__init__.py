"""The rules of CEN/TS 18212-3, as pure code: no I/O, no clock, no async.

A number in brackets is the standard's clause. A rule without one is this project's reading.
"""
