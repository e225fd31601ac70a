"""Which contract decides a publication."""

import warnings
from contextlib import suppress
from dataclasses import dataclass

from workbench.admission import ContractWarning
from workbench.contract import Contract
from workbench.errors import ContractError
from workbench.workspace import recording
from workbench.workspace.home import Home
from workbench.workspace.shelf import same_terms

_last_used: dict[tuple[object, str], tuple[str | None, Contract]] = {}
"""By workspace and name: the stored contract's fingerprint, and the contract that this process last brought."""


@dataclass(frozen=True)
class Terms:
    """As they were at the start of the run."""

    contract: Contract
    fingerprint: str | None
    """Of the stored contract."""
    follows_stored: bool
    """Switching off the stored contract during the run switches off this one."""
    off: str | None = None
    """Why nothing is checked."""

    def switched_off(self, home: Home) -> str | None:
        if self.follows_stored:
            with suppress(ContractError):  # A file that has become malformed opens nothing.
                current = home.shelf.find(self.contract.name)
                return _REMOVED if current is None else None if current.contract.active else _INACTIVE
        return None


_REMOVED = "Not checked: the contract was removed."
_INACTIVE = "Not checked: the contract is inactive."


def terms_for(home: Home, given: str | Contract, *, may_save: bool) -> Terms:
    if isinstance(given, Contract):
        return _own(home, given, may_save=may_save)
    home.shelf.require_known(given)
    if current := home.shelf.find(given):
        return Terms(current.contract, current.fingerprint, True, None if current.contract.active else _INACTIVE)
    guide = Contract(name=given)
    with suppress(ContractError):  # The last version still says how to read the data, and what to mask.
        guide = home.shelf.version(given, home.shelf.versions(given)[-1]).replace(version=None)
    return Terms(guide, None, False, _REMOVED)


def _own(home: Home, contract: Contract, *, may_save: bool) -> Terms:
    name, off = contract.name, None if contract.active else _INACTIVE
    if not home.shelf.knows(name):
        if not may_save:
            return Terms(contract, None, False, off)
        recording.save(home, contract, only_if_new=True)
    current = home.shelf.find(name)
    fingerprint = current.fingerprint if current else None
    stored_then, earlier = _last_used.get((home.folder, name), (fingerprint, contract))
    _last_used[home.folder, name] = fingerprint, contract
    concerns = []
    if stored_then == fingerprint and not same_terms(earlier, contract):
        concerns.append(f"Two differing contracts are named {name} in this process; give each its own name.")
    is_stored = current and same_terms(current.contract, contract) and current.contract.active == contract.active
    if not is_stored:
        stored = f"differs from the stored version {current.contract.version}" if current else "was removed"
        concerns.append(
            f"The contract {name} {stored} in {home.folder}. This run uses its own and changes nothing there; "
            "to store it, use ws.save or `workbench sync`."
        )
    if concerns:
        warnings.warn(" ".join(concerns), ContractWarning, stacklevel=5)
    version = current.contract.version if current and is_stored else None
    return Terms(contract.replace(version=version), fingerprint, bool(is_stored), off)
