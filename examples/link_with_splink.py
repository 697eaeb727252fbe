"""Links two lists of places with Splink, which compares their names by topomatch's model.

Needs `pip install splink pyarrow`.
"""

import duckdb
import pyarrow as pa
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

from topomatch.integrations.duckdb import register

survey = [("Moskva", "RU"), ("Tomsk", "RU"), ("München", "DE"), ("North Kivu", "CD")]
atlas = [("Москва", "RU"), ("Казань", "RU"), ("Muenchen", "DE"), ("South Kivu", "CD")]

database = DuckDBAPI(register(duckdb.connect()))
tables = [
    database.register(
        pa.Table.from_pylist(
            [
                {"unique_id": row, "name": name, "country": country}
                for row, (name, country) in enumerate(places)
            ]
        )
    )
    for places in (survey, atlas)
]

# The levels are: equal, a score of at least 0.9, at least 0.5, and the rest. With real data,
# let Splink estimate how often each occurs among matches (m) and among non-matches (u).
names = cl.DistanceFunctionAtThresholds("name", "tm_score", [0.9, 0.5]).configure(
    m_probabilities=[0.5, 0.35, 0.1, 0.05],
    u_probabilities=[0.001, 0.002, 0.007, 0.99],
)
settings = SettingsCreator(
    link_type="link_only",
    comparisons=[names],
    blocking_rules_to_generate_predictions=[block_on("country")],
    probability_two_random_records_match=0.125,
)
linker = Linker(tables, settings, log_level=None)
links = linker.inference.predict(threshold_match_probability=0.5).as_record_list()
for link in links:
    print(f"{link['name_l']} = {link['name_r']}: {link['match_probability']:.2f}")
