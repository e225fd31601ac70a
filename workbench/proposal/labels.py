"""Rules on columns of labels: which may occur, which must, and that there are several."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import polars as pl

from workbench.proposal.margins import STRAY
from workbench.proposal.numbers import suspect_tolerance
from workbench.proposal.profile import Idea, Profile, Rank, observed
from workbench.rules.kinds import AcceptedValues, Distribution, RequiredValues
from workbench.rules.values import as_texts
from workbench.words import percent

_SHORT_LIST = 12
_LONG_LIST = 30
_LONGEST_TEXT = 80
_SURELY_OCCURS = 15
"""A value that is expected this often is absent by chance once in three million batches."""
_MOST_REQUIRED = 8


def value_list(profile: Profile) -> Idea | None:
    """The values seen, if those not yet seen are likely to be none, or a stray row's."""
    if not 1 < profile.distinct <= _LONG_LIST or profile.is_calendar or profile.is_counter:
        return None
    counts = profile.counts["count"].to_numpy()
    texts = as_texts(profile.counts["value"].sort())
    if max(map(len, texts)) > _LONGEST_TEXT or _turns_over(profile):
        return None
    rarest, count = int(counts[-1]), profile.count
    if profile.family != "string":  # Counts and grades thin out towards their ends; codes do not.
        closed = profile.distinct <= 10 and rarest >= max(20, 0.03 * count)
        if not closed or (profile.is_measure and profile.movement > 0.2 * profile.numbers.std()):
            return None
    # Values come in all frequencies, so a list whose rarest value is common has few gaps (after Good and Turing).
    elif profile.distinct <= _SHORT_LIST:
        closed = rarest >= max(5, 0.005 * count) and count >= 10 * profile.distinct
    else:
        closed = rarest >= 50 and counts[0] < 20 * rarest and not profile.timeline.is_dated
    unseen = (int((counts == 1).sum()) + 1) / count
    if not closed and (unseen > 0.002 or (profile.distinct > _SHORT_LIST and profile.timeline.is_dated)):
        return None
    tolerance = max(suspect_tolerance(profile), Decimal(0) if closed else STRAY)
    evidence = f"the rarest occurs {f'{rarest:,} times' if rarest > 1 else 'once'} in {profile.seen}"
    return Idea(profile.path, observed(AcceptedValues, evidence, values=texts, tolerance=tolerance))


def variety_ideas(profile: Profile) -> Iterator[Idea]:
    """The values that every batch will have; failing that, a least number of different ones."""
    if profile.distinct < 2 or profile.is_calendar or profile.distinct > profile.count / 2:
        return
    required = _required(profile)
    if len(required):
        share = int(required["count"].sum()) / profile.count
        evidence = f"{'together ' * (len(required) > 1)}{percent(share)} of {profile.seen}"
        rule = observed(RequiredValues, evidence, values=as_texts(required["value"].sort()))
        yield Idea(profile.path, rule, Rank.USEFUL if profile.family == "string" else Rank.FURTHER, 100)
    others = profile.count - int(profile.counts["count"][0])
    if len(required) < 2 and others >= max(_SURELY_OCCURS * profile.sample.batches, 0.02 * profile.count):
        fewest = min(len(np.unique(each)) for each in profile.by_batch(_codes(profile).astype(np.float64)))
        evidence = f"{profile.distinct:,} different in {profile.seen}"
        rule = observed(Distribution, evidence, metric="distinct_count", min=max(2, fewest // 5))
        yield Idea(profile.path, rule, Rank.USEFUL if profile.family == "string" else Rank.FURTHER, 50)


def _required(profile: Profile) -> pl.DataFrame:
    least_share = 0.05 if profile.distinct <= _SHORT_LIST or not profile.timeline.is_dated else 0.08
    least = max(_SURELY_OCCURS * profile.sample.batches, least_share * profile.count)
    common = profile.counts.filter(pl.col("count") >= least).head(_MOST_REQUIRED)
    stretches, batches = profile.timeline.stretch[profile.rows], profile.sample.batch[profile.rows]
    steady = []
    for index in range(common.height):
        here = (profile.values == common["value"][index : index + 1]).to_numpy()
        always = len(np.unique(batches[here])) == profile.sample.batches
        steady.append(always and len(np.unique(stretches[here])) >= 0.75 * profile.timeline.stretches)
    return common.filter(pl.Series(steady, dtype=pl.Boolean))


def _codes(profile: Profile) -> np.ndarray:
    return profile.values.rank("dense").to_numpy() - 1


def _turns_over(profile: Profile) -> bool:
    """Values come and go with time, like the names of campaigns: the later stretches bring many new ones."""
    stretch, stretches = profile.timeline.stretch[profile.rows], profile.timeline.stretches
    if stretches < 2:
        return False
    codes, late = _codes(profile), stretch >= stretches / 2
    is_new = ~np.isin(codes[late], codes[~late])
    # One new value may be a status that only the newest rows have.
    return bool(
        late.any() and is_new.mean() > 0.3 and (profile.distinct < 3 or len(np.unique(codes[late][is_new])) > 1)
    )
