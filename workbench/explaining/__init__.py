"""What the rows that violate a rule have in common, against the others."""

from workbench.explaining.comparing import explain
from workbench.explaining.explanation import Explanation, Finding

__all__ = ["Explanation", "Finding", "explain"]
