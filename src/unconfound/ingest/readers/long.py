"""Long tables, which have a row for each sample and feature."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from unconfound.config.settings import Options
from unconfound.errors import InputError, listing, suggestion
from unconfound.ingest.conventions import EXPORTS, Export, letters
from unconfound.ingest.limits import MOST_SAMPLES, check_size
from unconfound.ingest.readers.matching import FEWEST, match_samples
from unconfound.ingest.readers.matrix import Matrix, join_table
from unconfound.ingest.readers.sheet import Sheet
from unconfound.ingest.readers.table import Table
from unconfound.matrix.blocks import LARGEST_BLOCK_CELLS, Array, Rows
from unconfound.matrix.stores import Store, allocate, keep, scratch

MOST_COLUMNS = 100  # a wider table is not suspected of being long


def join_any(table: Table, sheet: Sheet, options: Options) -> Matrix:
    """Join a table of any shape. It is long if a setting or a tool's column names say so."""
    if export := _export(table, options):
        if options.combine_by in {*table.header} - {export.feature, *export.annotation}:
            export = replace(export, annotation=(*export.annotation, str(options.combine_by)))
        return LongTable(table, export, sheet, options)
    if column := _repeated_samples(table, sheet, options):
        raise InputError(
            f"{table.name}: the samples are repeated down the column {column!r}. If there is a "
            f"row for each sample and feature, add `long: {{sample: {column}, feature: ..., "
            f"value: ...}}`, with two of {listing((c for c in table.header if c != column), 12)}. "
            "If not, give each sample its own id; for repeated measures, see `subject`."
        )
    return join_table(table, sheet, options)


def _export(table: Table, options: Options) -> Export | None:
    """The table's columns, in its own spelling."""
    own = {letters(name): name for name in table.header}
    known = None
    for export in EXPORTS:
        names = [letters(name) for name in (export.sample, export.feature, export.value)]
        if all(name in own for name in names):
            about = tuple(own[name] for name in map(letters, export.annotation) if name in own)
            known = Export(own[names[0]], own[names[1]], own[names[2]], about)
    if given := options.long:
        about = known.annotation if known and known.feature == given.feature else ()
        return Export(given.sample, given.feature, given.value, about)
    if known and options.feature_id not in (None, known.feature):
        return Export(known.sample, str(options.feature_id), known.value)
    return known


def _repeated_samples(table: Table, sheet: Sheet, options: Options) -> str | None:
    """A column that holds the sheet's ids, each several times, where the header holds none."""
    places = range(len(table.header))
    if len(places) > MOST_COLUMNS:
        return None
    if len(match_samples(table.header, sheet, options).rows) >= min(FEWEST, len(sheet)):
        return None
    text = table.text_columns(places)
    for i in places:
        if i in text or match_samples(list(set(table.glimpse(i))), sheet, options).rows:
            counts = _count_names(table, i)
            match = match_samples(list(counts), sheet, options)
            ids, times = sheet.columns[match.id_column], list(counts.values())
            repeated = sum(times[place] > 1 for place in match.rows)
            most = repeated > 0.9 * len(match.rows) and 2 * repeated >= min(len(ids), len(counts))
            if most and repeated >= FEWEST and len(set(ids)) == len(ids):
                return table.header[i]
    return None


def _count_names(table: Table, column: int) -> Counter[str]:
    """In order of appearance. It stops once they are too many to be samples."""
    counts: Counter[str] = Counter()
    for chunk in table.read([column], []):
        names = chunk.text[0].str.strip_chars()
        counts.update(dict(zip(names.unique(maintain_order=True), names.unique_counts())))
        if len(counts) > MOST_SAMPLES:
            break
    return counts


class LongTable(Matrix):
    def __init__(self, table: Table, export: Export, sheet: Sheet, options: Options) -> None:
        self.table, self.export = table, export
        names = [export.sample, export.feature, export.value]
        for name in names:
            if (count := table.header.count(name)) != 1:
                hint = "Rename the others." if count else suggestion(name, table.header)
                raise InputError(
                    f"{table.name}: {count or 'no'} columns are named {name!r}. {hint}"
                )
        self.names = list(_count_names(table, table.header.index(export.sample)))
        check_size(table.name, 0, len(self.names))
        self.match = match_samples(self.names, sheet, options)
        self.samples = list(self.match.candidates)
        self.notes = [
            f"The table is long: samples are in {export.sample!r}, features in "
            f"{export.feature!r} and values in {export.value!r}."
        ]

    def load(self, places: list[int], path: str | None, most: float) -> tuple[Store, pl.DataFrame]:
        """Spill each value beside the others of its block of features, then fill the blocks."""
        samples, n = [self.names[place] for place in places], len(places)
        size = max(LARGEST_BLOCK_CELLS // n, 1)
        features = pl.DataFrame(
            schema=dict.fromkeys(["feature", *self.export.annotation], pl.String)
        )
        pieces: dict[int, list[Rows]] = defaultdict(list)
        with scratch(path) as spill:
            for labels, columns, values in self._rows(samples):
                new = labels.unique("feature", keep="first", maintain_order=True)
                new = new.join(features, on="feature", how="anti", maintain_order="left")
                features = pl.concat([features, new.select(pl.all() + "")])  # copies of the text
                check_size(self.table.name, len(features), n)
                numbered = features.select("feature").with_row_index("row")
                found = labels.select("feature").join(numbered, on="feature", maintain_order="left")
                blocks, rows = np.divmod(found["row"].to_numpy().astype(int), size)
                cells, seen = np.column_stack([rows * n + columns, values]), ~np.isnan(values)
                for block in np.unique(blocks):
                    pieces[block].append(keep(cells[seen & (blocks == block)], spill))
            store = allocate((len(features), n), path)
            for block, start in enumerate(range(0, len(features), size)):
                ids = features["feature"][start : start + size]
                store[start : start + len(ids)] = self._fill(pieces.pop(block), ids, samples)
        return store, features

    def _rows(self, samples: list[str]) -> Iterator[tuple[pl.DataFrame, Array, Array]]:
        """These samples' rows in chunks: the features, the samples' numbers, and the values."""
        export, place, nameless = self.export, self.table.header.index, 0
        text = [place(name) for name in (export.sample, export.feature, *export.annotation)]
        for chunk in self.table.read(text, [place(export.value)]):
            names, *about = (column.str.strip_chars() for column in chunk.text)
            columns = names.replace_strict(samples, range(len(samples)), default=-1).to_numpy()
            named = ((names != "") & (about[0] != "")).to_numpy()
            nameless += int(np.count_nonzero(~named))
            kept = named & (columns >= 0)
            labels = pl.DataFrame(dict(zip(["feature", *export.annotation], about)))
            yield labels.filter(kept), columns[kept], chunk.values[kept, 0]
        if nameless:
            self.notes.append(f"{nameless:,} rows name no sample or no feature, and were skipped.")

    def _fill(self, pieces: list[Rows], features: pl.Series, samples: list[str]) -> Array:
        block = np.full(len(features) * len(samples), np.nan)
        for piece in pieces:
            places, values = piece[:].T
            cells = places.astype(int)
            block[cells] = np.where(np.isnan(block[cells]), values, block[cells])
            for i in np.flatnonzero(block[cells] != values):
                row, column = divmod(int(cells[i]), len(samples))
                raise InputError(
                    f"{self.table.name}: the sample {samples[column]!r} and the feature "
                    f"{features[row]!r} have several rows, with the values {block[cells[i]]} and "
                    f"{values[i]}. Keep one, or name columns that tell them apart as `long`."
                )
        return block.reshape(len(features), len(samples))
