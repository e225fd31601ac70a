"""Which rows get in, by a contract's policy, and how they are written. The gate and `guard` share it."""

from workbench.admission.deciding import ContractWarning, Decision, Policy, decide, freeze, policy_of
from workbench.admission.writing import quarantine_file, write_quarantine, write_table, writer_for

__all__ = [
    "ContractWarning",
    "Decision",
    "Policy",
    "decide",
    "freeze",
    "policy_of",
    "quarantine_file",
    "write_quarantine",
    "write_table",
    "writer_for",
]
