"""Join a matrix's sample names to the rows of a sample sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing
from unconfound.ingest.readers.sheet import Sheet

PLAIN = "{sample}"
TEMPLATES = [
    PLAIN,
    "LFQ intensity {sample}",
    "Intensity {sample}",
    "{sample}.AVG_Beta",
    "{sample}.AVG_Signal",
]
ALIGNMENT = re.compile(
    r"([._]?(Aligned|sortedByCoord|out|sorted|sort|markdup|dedup))*\.(bam|sam|cram)$", re.IGNORECASE
)
FEWEST = 4


@dataclass(frozen=True)
class Match:
    id_column: str
    template: str
    candidates: dict[int, str]  # the names that fit the template, by their place in the matrix
    rows: dict[int, int]  # the sheet's row for each matched place
    exact: int
    ambiguous: list[str] = field(default_factory=list)

    @property
    def rank(self) -> tuple[int, int]:
        return len(self.rows) + len(self.ambiguous), self.exact

    @property
    def share(self) -> float:
        return len(self.rows) / max(len(self.candidates), 1)

    def spelled(self, place: int) -> str:
        """A name as the matrix has it."""
        return self.template.replace(PLAIN, self.candidates[place], 1)

    def beats(self, other: "Match") -> bool:
        """Whether these names are the samples, and those on the matrix's other side are not."""
        enough = len(self.rows) >= min(FEWEST, len(self.candidates))
        return enough and self.share > other.share and 2 * len(self.rows) > len(other.rows)


def match_samples(names: list[str], sheet: Sheet, options: Options) -> Match:
    """Find the sheet's column, and the pattern of names, that pair the most samples."""
    columns = sheet.columns
    if options.sample_id:
        columns = {options.sample_id: sheet.column(options.sample_id, "sample_id")}
    # A column of groups or batches holds no ids, even if some of its values look like them.
    likely = {name: ids for name, ids in columns.items() if 3 * len(set(ids)) > len(ids)} or columns
    templates = [options.columns] if options.columns else TEMPLATES
    fitting = {template: _fitting(names, template) for template in templates}
    matches = []
    for loose in False, True:
        for template, candidates in fitting.items():
            keys = {place: _loosely(name) for place, name in candidates.items()} if loose else {}
            matches += [_pair(c, template, candidates, keys, ids) for c, ids in likely.items()]
        best = max(matches, key=lambda match: match.rank)
        if len(best.rows) >= min(len(sheet), len(best.candidates) or 1):
            break
    rivals = [m for m in matches if (m.rank, m.template) == (best.rank, best.template)]
    for rival in rivals if len(best.rows) >= FEWEST else []:
        if rival.rows != best.rows:
            raise InputError(
                f"{sheet.name}: both {best.id_column!r} and {rival.id_column!r} match the "
                "matrix's samples, in different ways. Name the right one as `sample_id`."
            )
    return best


def verify(match: Match, matrix: str, sheet: Sheet, names: list[str]) -> None:
    """Refuse a join that is doubtful. `names` are the matrix's samples, matched or not."""
    ids = sheet.columns[match.id_column]
    matched = {match.candidates[place] for place in match.rows}
    few = 2 * len(match.rows) < min(len(names), len(sheet)) or not match.rows
    if match.ambiguous:
        raise InputError(
            f"{matrix}: {listing(match.ambiguous)} cannot be matched to one row each of "
            f"{sheet.name}, whose ids differ only in punctuation. Use the same ids in both."
        )
    if few or len(match.rows) < min(FEWEST, len(names)):
        taken = set(match.rows.values())
        lost = [name for name in names if name not in matched]
        spare = [id_ for row, id_ in enumerate(ids) if row not in taken]
        raise InputError(
            f"{matrix}: only {len(match.rows)} of its samples match {sheet.name}. The matrix has "
            f"{listing(lost or names)}; the sheet's "
            f"{match.id_column!r} has {listing(spare or ids)}. Use the same ids in both, or set "
            "`sample_id` or `columns`."
        )
    in_matrix = [name for name in match.candidates.values() if name in matched]
    for source, found in (sheet.name, filter(None, ids)), (matrix, in_matrix):
        if twice := [id_ for id_, count in Counter(found).items() if count > 1]:
            raise InputError(
                f"{source}: the sample id {listing(twice)} appears more than once. Give each "
                "sample its own id; for repeated measures, see `subject`."
            )


def _fitting(names: list[str], template: str) -> dict[int, str]:
    before, _, after = template.partition(PLAIN)
    return {
        place: name[len(before) : len(name) - len(after)]
        for place, name in enumerate(names)
        if name and name.startswith(before) and name.endswith(after)
    }


def _loosely(name: str) -> str:
    """What is left of an id once aligners, R and Excel have each had their way with it."""
    if ALIGNMENT.search(name):
        name = ALIGNMENT.sub("", re.split(r"[/\\]", name)[-1])
    name = re.sub(r"^(\d+)\.0$", r"\1", name)
    name = re.sub(r"^X(?=[\d._])", "", re.sub(r"[^\w.]", ".", name))
    return "NA" if name == "NA." else name.lstrip("0") if name.isdigit() else name


def _pair(
    column: str, template: str, names: dict[int, str], keys: Mapping[int, str], ids: list[str]
) -> Match:
    """Pair equal ids; then, if there are `keys`, those of the rest that agree loosely."""
    row_of = {id_: row for row, id_ in enumerate(ids)} if names else {}
    rows = {place: row_of[name] for place, name in names.items() if name in row_of}
    exact, ambiguous = len(rows), []
    if keys:
        taken = {ids[row] for row in rows.values()}
        spare = _group(
            (_loosely(id_), row) for id_, row in row_of.items() if id_ and id_ not in taken
        )
        for key, places in _group((k, p) for p, k in keys.items() if p not in rows).items():
            if len(places) == len(spare.get(key, [])) == 1:
                rows[places[0]] = spare[key][0]
            elif key in spare:
                ambiguous += [names[place] for place in places]
    return Match(column, template, names, dict(sorted(rows.items())), exact, ambiguous)


def _group(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)
