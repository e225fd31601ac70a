"""A first contract, worked out from data."""

from workbench.proposal.drafting import propose, proposed

__all__ = ["propose", "proposed"]
