"""Which spellings of a column of words are one category, and which columns are not categories."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from secateur.engine.tree import Floats
from secateur.errors import Note, note
from secateur.tables.cells import LITERAL, SPACES, matches
from secateur.tables.clutter import TOTAL
from secateur.tables.column import Column
from secateur.tables.gather import Vocabulary
from secateur.tables.names import fold, listed, quoted, tidy

_GENOTYPE = re.compile(r"(?:([a-z])\1){1,4}")
_INITIALS = set("ynmftux?-")  # yes, no, male, female, true, false, unknown: typed in either case


@dataclass(frozen=True)
class Typed:
    """A column's spec, and the value of each word of its vocabulary."""

    column: Column
    values: Floats
    notes: list[Note] = field(default_factory=list)


def is_text(vocabulary: Vocabulary) -> bool:
    """Identifiers and free text: too few values come twice for a tree to learn from them."""
    if len(vocabulary.words) < 5:
        return False
    filled = matches(vocabulary.words, r"\S")
    words, n_rows = vocabulary.words.filter(filled), int(vocabulary.counts[filled].sum())
    if n_rows < 8 or len(words) <= 0.5 * n_rows:
        return False
    if len(words) > 0.9 * n_rows and n_rows >= 20:
        return True
    is_numbered = len(words) == n_rows and matches(words, "[0-9]").all()
    return bool(is_numbered or matches(words, r"(?:\S+\s+){5}\S").mean() > 0.5)


def as_text(name: str, vocabulary: Vocabulary) -> Typed:
    """Letter case counts here: identifiers often differ in nothing else."""
    stripped = vocabulary.words.str.strip_prefix(LITERAL).str.strip_chars(SPACES)
    keys = stripped
    if (stripped.str.len_bytes() > stripped.str.len_chars()).any():
        keys = stripped.str.replace_all("\u00a0", " ", literal=True).str.normalize("NFC")
    # On one thread, Polars sorts text in less than half the processor time.
    order = keys.to_frame("key").select(pl.arg_sort_by("key", multithreaded=False)).to_series()
    ordered = keys.gather(order)
    is_new = (ordered != ordered.shift(1, fill_value="")).to_numpy()
    values = np.empty(len(keys))
    values[order.to_numpy()] = np.cumsum(is_new) - 1
    values[values < 0] = np.nan
    differs = (keys != stripped).to_numpy()
    variants = zip(values[differs].astype(int).tolist(), stripped.filter(differs), strict=True)
    shown = ordered.filter(is_new)
    steps = (shown.slice(start, 2**15).to_list() for start in range(0, len(shown), 2**15))
    categories = tuple(chain.from_iterable(steps))  # other threads can run between the steps
    spec = Column(
        name, "text", categories, case_sensitive=True, variants=tuple(sorted(set(variants)))
    )
    return Typed(spec, values)


def as_category(name: str, vocabulary: Vocabulary, is_boolean: bool = False) -> Typed:
    words = [word.removeprefix(LITERAL).strip() for word in vocabulary.words.to_list()]
    rows: Counter[str] = Counter()
    for word, count in zip(words, vocabulary.counts.tolist(), strict=True):
        rows[tidy(word)] += count
    del rows[""]
    groups: dict[str, list[str]] = {}
    for word in rows:
        groups.setdefault(fold(word), []).append(word)
    merged = [groups[key] for key in sorted(key for key in groups if len(groups[key]) > 1)]
    styles = Counter(map(_style, rows if merged else ()))
    for group in merged:
        # Commonest first; at a tie, the one that is written like most of the column's values.
        group.sort(key=lambda word: (-rows[word], -styles[_style(word)], word))
    case_sensitive = bool(merged) and _case_has_meaning(groups, merged, rows)
    if case_sensitive:
        groups = {word: [word] for word in rows}
    ordered = [groups[key] for key in sorted(groups)]
    shown = [group[0] for group in ordered]
    codes = {word: code for code, group in enumerate(ordered) for word in group}
    values = [codes.get(tidy(word), -1) for word in words]
    variants = {
        (code, word)
        for code, word in zip(values, words, strict=True)
        if word and word != shown[code]
    }
    spec = Column(
        name,
        "category",
        tuple(word == "true" if is_boolean else word for word in shown),
        case_sensitive=case_sensitive,
        variants=tuple(sorted(variants)),
    )
    notes = [_case_note(name, merged, case_sensitive)] if merged else []
    totals = [word for word in shown if _is_total(word)]
    if totals and len(shown) > 1:
        message = (
            f"Rows with {listed(totals)} in {name!r} were kept. If they are sums, remove them."
        )
        notes.append(note("possible_totals", message, name))
    return Typed(spec, np.where(np.array(values) < 0, np.nan, values), notes)


def _is_total(word: str) -> bool:
    """A spreadsheet labels a subtotal with its group: North Total."""
    return word.endswith(" Total") or (len(word) < 20 and bool(TOTAL.fullmatch(word)))


def _style(word: str) -> tuple[bool, bool]:
    return word.islower(), word.isupper()


def _case_has_meaning(
    groups: dict[str, list[str]], merged: list[list[str]], rows: Counter[str]
) -> bool:
    """Letter codes such as AA, Aa, aa, as against one word typed in several ways."""
    longest = max(map(len, groups))
    if longest <= 8 and any(_GENOTYPE.fullmatch(fold(group[0])) for group in merged):
        return sum(bool(_GENOTYPE.fullmatch(key)) for key in groups) * 2 >= len(groups)
    if longest == 1:
        # A slip of the shift key is rare; a code is about as common as its other case.
        is_used = [rows[group[1]] * 4 >= rows[group[0]] for group in merged]
        return sum(is_used) * 2 > len(merged) and not set(groups) <= _INITIALS
    # Nobody types "aB" for "AB" or "ab", though Caps Lock makes "nO" of "No".
    odd = [word for group in merged for word in group if word[0].islower() and not word.islower()]
    return longest <= 2 and any(fold(word) not in ("no", "ok", "ja", "si") for word in odd)


def _case_note(name: str, merged: list[list[str]], kept_apart: bool) -> Note:
    if kept_apart:
        message = f"In {name!r}, letter case tells codes apart, such as {listed(merged[0])}."
        return note("case_sensitive", message, name)
    pairs = "; ".join(f"{listed(group[1:], 4)} into {quoted(group[0])}" for group in merged[:10])
    more = f"; and {len(merged) - 10:,} more" if len(merged) > 10 else ""
    return note("merged_categories", f"In {name!r}, spellings were merged: {pairs}{more}.", name)
