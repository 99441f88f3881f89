"""Measures agents on questions whose answers are known."""

from thinkact.evals.case import Case
from thinkact.evals.datasets import bfcl, game24, gsm8k, hotpotqa
from thinkact.evals.files import read_cases
from thinkact.evals.judging import judge
from thinkact.evals.outcomes import Outcome, Summary
from thinkact.evals.report import Report
from thinkact.evals.running import aevaluate, evaluate

__all__ = [
    "Case",
    "Outcome",
    "Report",
    "Summary",
    "aevaluate",
    "bfcl",
    "evaluate",
    "game24",
    "gsm8k",
    "hotpotqa",
    "judge",
    "read_cases",
]
