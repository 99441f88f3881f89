"""Measures agents on questions whose answers are known."""

from thinkact.evals.case import Case
from thinkact.evals.datasets import bfcl, game24, gsm8k, hotpotqa
from thinkact.evals.files import read_cases

__all__ = ["Case", "bfcl", "game24", "gsm8k", "hotpotqa", "read_cases"]
