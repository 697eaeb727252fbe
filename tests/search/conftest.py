import random

import pytest

import topomatch as tm


@pytest.fixture(scope="session")
def invent():
    """Makes seeded names that look alike often enough to compete."""

    def names(count, seed=0, most_words=2):
        rng = random.Random(seed)

        def word():
            if rng.random() < 0.15:
                return rng.choice(["san", "lake", "12", "7"])
            syllables = range(rng.randint(1, 4))
            return "".join(
                rng.choice("bdfghkllmnprstvz") + rng.choice("aeiouyh") for _ in syllables
            )

        return [" ".join(word() for _ in range(rng.randint(1, most_words))) for _ in range(count)]

    return names


@pytest.fixture(scope="session")
def towns():
    rows = [
        (10, "Springfield", "US", 39.80, -89.64, 114_000),
        (11, "Springfield", "US", 37.22, -93.30, 169_000),
        (12, "Springfield", "AU", -27.65, 152.92, 7_000),
        (20, "München", "DE", 48.14, 11.58, 1_500_000),
        (20, "Munich", "DE", 48.14, 11.58, 1_500_000),
        (20, "Мюнхен", "DE", 48.14, 11.58, 1_500_000),
        (30, "Saint-Brieuc", "FR", 48.51, -2.76, 44_000),
        (40, "Guinea-Bissau", "GW", 12.0, -15.0, 2_000_000),
        (41, "Guinea", "GN", 11.0, -10.0, 1_000),
        (50, "South Kivu", "CD", -3.0, 28.3, None),
        (60, "Омск", "RU", 54.99, 73.37, 1_100_000),
        (70, "Windhoek", "NA", -22.56, 17.08, 430_000),
        (80, "Atlantis", None, None, None, None),
    ]
    columns = ["id", "name", "country", "latitude", "longitude", "population"]
    return {column: [row[at] for row in rows] for at, column in enumerate(columns)}


@pytest.fixture(scope="session")
def places(towns):
    return tm.Gazetteer.from_frame(towns, weight="population")
