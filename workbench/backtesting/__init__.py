"""What a contract would have done to past batches."""

from workbench.backtesting.changes import Change
from workbench.backtesting.outcome import Backtest, NoisyRule, backtest, replayed
from workbench.backtesting.showing import heat_map_html
from workbench.backtesting.splitting import choices

__all__ = ["Backtest", "Change", "NoisyRule", "backtest", "choices", "heat_map_html", "replayed"]
