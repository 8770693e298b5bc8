"""Join a matrix's sample names to the rows of a sample sheet."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing
from unconfound.ingest.conventions import SAMPLE_ID, TEMPLATES, UNNAMED
from unconfound.ingest.readers.ids import (
    are_distinct,
    may_be_row_numbers,
    out_of_paths,
    plainly,
    punctuation_agrees,
)
from unconfound.ingest.readers.sheet import Sheet

PLAIN = "{sample}"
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
    templates = [options.columns] if options.columns else [PLAIN, *TEMPLATES]
    fitting = {template: _fitting(names, template) for template in templates}
    matches = [
        _pair(column, template, candidates, ids)
        for template, candidates in fitting.items()
        for column, ids in likely.items()
    ]
    best = max(matches, key=lambda match: match.rank)
    complete = len(best.rows) >= min(len(sheet), max(len(best.candidates), FEWEST))
    if not complete or may_be_row_numbers(best.id_column, columns[best.id_column]):
        forms = {template: _forms(candidates) for template, candidates in fitting.items()}
        matches = [_pair_loosely(m, forms[m.template], columns[m.id_column]) for m in matches]
    return _choose(matches, sheet)


def _choose(matches: list[Match], sheet: Sheet) -> Match:
    """The best match, unless another column nearly matches too, and pairs the samples otherwise."""
    best = max(matches, key=lambda match: match.rank)
    numbers = may_be_row_numbers(best.id_column, sheet.columns[best.id_column])

    def contests(other: Match) -> bool:
        if other.rank == best.rank:
            return other.rows != best.rows
        near = len(other.rows) >= (0.5 if numbers else 0.75) * len(best.rows)
        differs = any(best.rows.get(place, row) != row for place, row in other.rows.items())
        ids = list(filter(None, sheet.columns[other.id_column]))
        return (
            near and differs and (are_distinct(ids) or bool(SAMPLE_ID.fullmatch(other.id_column)))
        )

    rivals = [match for match in matches if match.template == best.template and contests(match)]
    if not rivals or len(best.rows) < FEWEST:
        return best
    named = any(SAMPLE_ID.fullmatch(rival.id_column) for rival in rivals)
    if numbers and named and UNNAMED.fullmatch(best.id_column):
        return _choose([match for match in matches if match.id_column != best.id_column], sheet)
    raise InputError(
        f"{sheet.name}: both {best.id_column!r} and {rivals[0].id_column!r} match the "
        "matrix's samples, in different ways. Name the right one as `sample_id`."
    )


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
    fitting = {
        place: name[len(before) : len(name) - len(after)]
        for place, name in enumerate(names)
        if name and name.startswith(before) and name.endswith(after)
    }
    # "s1 MaxLFQ Intensity" is not the intensity of a sample "s1 MaxLFQ".
    for other in TEMPLATES if fitting and template != PLAIN else []:
        if other != template and other.startswith(before) and other.endswith(after):
            for place in _fitting(names, other):
                fitting.pop(place, None)
    return fitting


def _pair(column: str, template: str, names: dict[int, str], ids: list[str]) -> Match:
    row_of = {id_: row for row, id_ in enumerate(ids)} if names else {}
    rows = {place: row_of[name] for place, name in names.items() if name in row_of}
    return Match(column, template, names, rows, len(rows))


Form = dict[str, dict[int, str]]  # names by their place, grouped by what is left of them


def _forms(names: dict[int, str]) -> list[Form]:
    """The names as they are, and then as the ids that they hold if they are files."""

    def grouped(spelled: dict[int, str]) -> Form:
        form: Form = defaultdict(dict)
        for place, name in spelled.items():
            form[plainly(name)][place] = name
        return form

    as_given, inner = grouped(names), out_of_paths(names)
    return [as_given, as_given if inner == names else grouped(inner)]


def _pair_loosely(match: Match, forms: list[Form], ids: list[str]) -> Match:
    """Of the names that are left, pair those that can stand for one id, and only that one."""
    if not match.candidates:
        return match
    rows, doubtful = dict(match.rows), set[int]()
    known = {row: id_ for id_, row in {id_: row for row, id_ in enumerate(ids) if id_}.items()}
    for ours, theirs in zip(forms, _forms(known)):
        taken = set(rows.values())
        for key in ours.keys() & theirs.keys():
            pairs = [
                (place, row)
                for place, name in ours[key].items()
                for row, id_ in theirs[key].items()
                if place not in rows and row not in taken and punctuation_agrees(name, id_)
            ]
            # Where R makes two names alike, it adds .1 to the second. Either may be this one.
            twin = key.endswith(".") and f"{key}.1" in ours and f"{key}.1" not in theirs
            if not twin and len(dict(pairs)) == len({row for _, row in pairs}) == len(pairs):
                rows.update(pairs)
            else:
                doubtful.update(dict(pairs))
    ambiguous = [match.candidates[place] for place in sorted(doubtful - rows.keys())]
    return replace(match, rows=dict(sorted(rows.items())), ambiguous=ambiguous)
