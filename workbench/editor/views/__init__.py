"""The widgets. Their number does not grow with the contract: rows come from pools, and the rest is HTML."""
