"""A first contract, worked out from data."""

from workbench.proposal.drafting import propose

__all__ = ["propose"]
