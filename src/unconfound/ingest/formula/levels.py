"""The levels of a categorical column, as the sheet and the config each spell them."""

from collections import defaultdict
from collections.abc import Iterable
from unicodedata import normalize

import yaml

from unconfound.config.settings import Level
from unconfound.errors import InputError, listing, suggestion


def find_level(level: Level, cells: Iterable[str], place: str) -> str:
    """The sheet's spelling of a level that YAML may have turned into a number or a truth value."""
    known = sorted(set(cells))
    text = str(level).strip()
    if text in known:
        return text
    for cell in known if not isinstance(level, str) else []:
        if cell.replace(".", "").lstrip("-").isalnum():
            read = yaml.safe_load(cell)
            if read == level and isinstance(read, bool) == isinstance(level, bool):
                return cell
    raise InputError(f"{place}: no sample has the value {text!r}. {suggestion(text, known)}")


def check_spelling(sheet: str, name: str, levels: set[str], listed: Iterable[str] = ()) -> None:
    """Refuse levels that differ only in case or spacing, unless `levels` lists each of them."""
    spellings = defaultdict(set)
    for level in levels:
        plain = "".join(filter(str.isprintable, normalize("NFKC", level).casefold()))
        spellings[plain.replace(" ", "").rstrip(".")].add(level)
    listed = set(listed)
    for alike in spellings.values():
        if len(alike) > 1 and not alike <= listed and (not listed or alike & listed):
            raise InputError(
                f"{sheet}: {name!r} has the levels {listing(sorted(alike))}, which differ only in "
                "case, spacing or a full stop. Spell them alike; if they do differ, list each "
                "under `levels`."
            )
