"""Cells of text, and Python values, as typed columns.

A column's type and spelling depend on all of its cells, but a file comes in parts. So each part is surveyed for
facts, the facts so far give a plan, and the part is parsed by it. A part whose plan did not last is read again.
"""
