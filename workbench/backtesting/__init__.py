"""What a contract would have done to past batches."""

from workbench.backtesting.changes import Change
from workbench.backtesting.outcome import Backtest, NoisyRule, backtest
from workbench.backtesting.splitting import choices

__all__ = ["Backtest", "Change", "NoisyRule", "backtest", "choices"]
