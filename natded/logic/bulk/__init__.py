"""A second, compiled checker that `verify` alone uses, for files of many thousands of proofs.

It reads the same table of rules as checker.py, and the tests hold it to the same verdicts.
"""
