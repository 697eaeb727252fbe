"""Training pairs: a gazetteer's own, and what a list of cities lacks, made from them."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from topomatch.folding import Folder
from topomatch.pairs import Sampler
from topomatch.recipe.variations import Pair, Variations

# Cities are spread over countries otherwise than named places in general are.
COUNTRY_SHARES = {"CN": 0.12, "RU": 0.08, "TH": 0.05, "IR": 0.06, "AF": 0.02, "JP": 0.04}
COUNTRY_SHARES |= {"KR": 0.025, "IQ": 0.01, "SY": 0.01, "YE": 0.005, "NO": 0.01, "PK": 0.01}
MIN_COUNTRY_PLACES = 30


@dataclass(frozen=True)
class Examples:
    a: list[str]
    b: list[str]
    labels: np.ndarray
    sources: np.ndarray


class ExampleMaker:
    """`names` has one row a name: id, name, country, script and folded."""

    def __init__(self, names: pl.DataFrame, folder: Folder, seed: int) -> None:
        self.random = random.Random(seed)
        self.sampler = Sampler(names, np.random.default_rng(seed))
        self.vary = Variations(folder, seed + 1)
        self.names: list[str] = self.sampler.names["name"].to_list()
        self.countries: list[str] = self.sampler.names["country"].to_list()
        known = self.sampler.names.join(names.unique("name"), "name", maintain_order="left")
        self.folded, scripts = known["folded"], known["script"]
        self.shapes = [(s, n[0].islower()) for s, n in zip(scripts, self.names, strict=True)]

    def weights(self, power: float) -> np.ndarray:
        """For each place; `power` above 0 favours those with many names."""
        sizes = self.sampler.sizes
        weights = (sizes**power) * np.where(sizes > 1, 1, 0.1)
        countries = self.sampler.names["country"].to_numpy()[self.sampler.starts]
        total = weights.sum()
        for country, share in COUNTRY_SHARES.items():
            inside = countries == country
            if inside.sum() >= MIN_COUNTRY_PLACES:
                weights[inside] *= 1.5 * share * total / weights[inside].sum()
        return weights

    def make(self, mix: dict[str, float], count: int, power: float = 0) -> Examples:
        """About `count` pairs in random order; `mix` has the share of each method below."""
        self._weights = self.weights(power)
        rows = [
            (*pair, source)
            for source, share in mix.items()
            for pair in getattr(self, source)(round(share * count))
        ]
        self.random.shuffle(rows)
        a, b, labels, sources = zip(*rows, strict=True)
        return Examples(list(a), list(b), np.array(labels, bool), np.array(sources))

    def _match_rows(self, count: int) -> Iterator[tuple[int, int]]:
        return zip(*(r.tolist() for r in self.sampler.matches(count, self._weights)), strict=True)

    def _neighbour_rows(self, count: int) -> Iterator[tuple[int, int]]:
        first, second = self.sampler.neighbours(2 * count, self._weights)
        return zip(first[:count].tolist(), second[:count].tolist(), strict=True)

    def _any_names(self, count: int) -> np.ndarray:
        """Half by the weights, and half mostly of well-known places, which have many names."""
        weighted = self.sampler.matches(count // 2, self._weights)[0]
        known = self.sampler.places(count - count // 2, self.sampler.sizes**1.5)
        is_main = self.sampler.random.random(len(known)) < 0.6
        known = np.where(is_main, self.sampler.starts[known], self.sampler.name_of(known))
        return self.sampler.random.permutation(np.concatenate([weighted, known]))

    def _named(self, rows: Iterator[tuple[int, int]], label: bool) -> Iterator[Pair]:
        return ((self.names[i], self.names[j], label) for i, j in rows)

    def matches(self, count: int) -> Iterator[Pair]:
        return self._named(self._match_rows(count), True)

    def neighbours(self, count: int) -> Iterator[Pair]:
        return self._named(self._neighbour_rows(count), False)

    def rhymes(self, count: int) -> Iterator[Pair]:
        """Places of one country whose names end alike, as neighbours' names start alike."""
        heads = self.sampler.names[self.sampler.starts].with_row_index()
        order = heads.sort("country", pl.col("name").str.reverse(), "id")["index"].to_numpy()
        chosen = self.sampler.places(count, self._weights[order])
        others = (chosen + self.sampler.random.integers(1, 6, count)) % len(order)
        first, second = (
            np.where(
                self.sampler.random.random(count) < 0.7,
                self.sampler.starts[order[side]],
                self.sampler.name_of(order[side]),
            )
            for side in (chosen, others)
        )
        return self._named(zip(first, second, strict=True), False)

    def lookalikes(self, count: int) -> Iterator[Pair]:
        """Other places, anywhere, with nearly the same consonants: what a search must rank."""
        consonants = self.folded.str.replace_all("[aeiouy ]", "")
        order = pl.DataFrame([consonants.alias("key"), self.folded]).with_row_index()
        rows = order.sort("key", "folded", "index")["index"].to_numpy()
        at = self.sampler.random.integers(len(rows) - 3, size=3 * count)
        first, second = rows[at], rows[at + self.sampler.random.integers(1, 4, len(at))]
        keep = self.sampler.place[first] != self.sampler.place[second]
        return self._named(zip(first[keep][:count], second[keep][:count], strict=True), False)

    def exonyms(self, count: int) -> Iterator[Pair]:
        """The main names of well-known places against what other languages call them."""
        places = self.sampler.places(3 * count, self.sampler.sizes**1.5)
        rows = zip(self.sampler.starts[places], self.sampler.name_of(places), strict=True)
        chosen = [(i, j) for i, j in rows if i != j and self.shapes[j] == ("LATIN", False)]
        return self._named(iter(chosen[:count]), True)

    def opposites(self, count: int) -> Iterator[Pair]:
        return map(self.vary.with_affixes, self.matches(count))

    def unrelated(self, count: int) -> Iterator[Pair]:
        first, second = (self._any_names(count) for _ in range(2))
        keep = self.sampler.place[first] != self.sampler.place[second]
        for pair in self._named(zip(first[keep], second[keep], strict=True), False):
            yield self.vary.disguised(pair)

    def _varied(
        self, vary: Callable[[Pair], Pair], count: int, others: float = 0
    ) -> Iterator[Pair]:
        yield from map(vary, self.matches(round(count * (1 - others))))
        yield from map(vary, self.neighbours(round(count * others)))

    def kinds(self, count: int) -> Iterator[Pair]:
        return self._varied(self.vary.with_kinds, count, 0.45)

    def qualities(self, count: int) -> Iterator[Pair]:
        return self._varied(self.vary.with_qualities, count, 0.15)

    def numbers(self, count: int) -> Iterator[Pair]:
        return self._varied(self.vary.with_numbers, count, 0.15)

    def respellings(self, count: int) -> Iterator[Pair]:
        return self._varied(self.vary.respelled, count)

    def compounds(self, count: int) -> Iterator[Pair]:
        """Longer names: a match joined to another pair of the same country and scripts."""
        parts = defaultdict(list)
        for i, j in self._match_rows(count):
            if self.vary.are_alike(self.names[i], self.names[j]):
                parts[self.countries[i], self.shapes[i], self.shapes[j]].append((i, j))
        for rows, label in (
            (self._match_rows(count // 2), True),
            (self._neighbour_rows(count // 2), False),
        ):
            for i, j in rows:
                choices = parts.get((self.countries[i], self.shapes[i], self.shapes[j]))
                if choices:
                    k, m = self.random.choice(choices)
                    pair = (self.names[i], self.names[j], label)
                    yield self.vary.joined(pair, self.names[k], self.names[m])
