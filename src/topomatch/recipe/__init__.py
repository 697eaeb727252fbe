"""How the bundled model is made. Scoring imports none of this."""
