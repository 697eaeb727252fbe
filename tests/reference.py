"""The slow, obvious version of every metric."""

import itertools
import math
import unicodedata


def _levenshtein_distance(a, b, swaps):
    table = [list(range(len(b) + 1))]
    for i in range(1, len(a) + 1):
        row = [i]
        for j in range(1, len(b) + 1):
            cost = min(table[-1][j] + 1, row[-1] + 1, table[-1][j - 1] + (a[i - 1] != b[j - 1]))
            if swaps and i > 1 and j > 1 and a[i - 1] == b[j - 2] and a[i - 2] == b[j - 1]:
                cost = min(cost, table[-2][j - 2] + 1)
            row.append(cost)
        table.append(row)
    return table[-1][-1]


def damerau_levenshtein(a, b):
    return 1 - _levenshtein_distance(a, b, swaps=True) / max(len(a), len(b))


def levenshtein(a, b):
    return 1 - _levenshtein_distance(a, b, swaps=False) / max(len(a), len(b))


def jaro(a, b):
    reach = max(max(len(a), len(b)) // 2 - 1, 0)
    used, from_a = set(), []
    for i, char in enumerate(a):
        for j in range(max(i - reach, 0), min(i + reach + 1, len(b))):
            if b[j] == char and j not in used:
                used.add(j)
                from_a.append(char)
                break
    m = len(used)
    t = sum(char != b[j] for char, j in zip(from_a, sorted(used), strict=True)) // 2
    return (m / len(a) + m / len(b) + (m - t) / m) / 3 if m else 0.0


def jaro_winkler(a, b):
    score = jaro(a, b)
    prefix = max(n for n in range(min(len(a), len(b), 4) + 1) if a[:n] == b[:n])
    return score + prefix * 0.1 * (1 - score) if score > 0.7 else score


def jaro_winkler_reversed(a, b):
    return jaro_winkler(a[::-1], b[::-1])


def _ratio(part, whole):
    return part / whole if whole else 0.0


def _grams(text, size):
    return {text[i : i + size] for i in range(len(text) - size + 1)}


def _padded_grams(text):
    return _grams(f" {text} ", 2) | _grams(f" {text} ", 3)


def cosine_ngrams(a, b):
    a, b = _padded_grams(a), _padded_grams(b)
    return len(a & b) / math.sqrt(len(a) * len(b))


def jaccard_ngrams(a, b):
    a, b = _padded_grams(a), _padded_grams(b)
    return len(a & b) / len(a | b)


def dice_bigrams(a, b):
    a, b = _grams(a, 2), _grams(b, 2)
    return _ratio(2 * len(a & b), len(a) + len(b))


def jaccard_skipgrams(a, b):
    def skipgrams(text, gaps):
        text = f" {text} "
        return {text[i] + text[i + gap + 1] for gap in gaps for i in range(len(text) - gap - 1)}

    sets = [(skipgrams(a, gaps), skipgrams(b, gaps)) for gaps in ([0], [1, 2])]
    return sum(len(x & y) for x, y in sets) / sum(len(x | y) for x, y in sets)


def _on_tokens(split):
    def wrap(metric):
        def on_strings(a, b, **options):
            a, b = split(a), split(b)
            return metric(a, b, **options) if a and b else 0.0

        return on_strings

    return wrap


def _sorted_jaro_winkler(a, b):
    return jaro_winkler(" ".join(sorted(a)), " ".join(sorted(b)))


def _best_scores(tokens, others, inner):
    return [max(inner(token, other) for other in others) for token in tokens]


def _soft_jaccard(a, b, inner=jaro_winkler):
    a, b = set(a), set(b)
    overlap = (sum(_best_scores(a, b, inner)) + sum(_best_scores(b, a, inner))) / 2
    return overlap / (len(a) + len(b) - overlap)


sorted_jaro_winkler = _on_tokens(str.split)(_sorted_jaro_winkler)
soft_jaccard = _on_tokens(str.split)(_soft_jaccard)


def token_orders(tokens):
    parts = tokens if len(tokens) <= 5 else [*tokens[:4], " ".join(tokens[4:])]
    return sorted({" ".join(order) for order in itertools.permutations(parts)})


@_on_tokens(str.split)
def permuted_jaro_winkler(a, b):
    return max(jaro_winkler(x, y) for x, y in itertools.product(token_orders(a), token_orders(b)))


@_on_tokens(str.split)
def monge_elkan(a, b):
    means = [sum(_best_scores(x, y, jaro_winkler)) / len(x) for x, y in [(a, b), (b, a)]]
    return sum(means) / 2


@_on_tokens(str.split)
def jaccard_tokens(a, b):
    return len(set(a) & set(b)) / len(set(a) | set(b))


def _lower(text):
    return "".join(char.lower()[0] for char in text)


def _davis_tokens(text):
    chars = [part for char in text for part in unicodedata.normalize("NFD", char)]
    kept = [char for char in chars if unicodedata.category(char) != "Mn"]
    return "".join(" " if unicodedata.category(char) == "Pd" else char for char in kept).split()


def _is_abbreviation(token):
    return unicodedata.category(token) == "Lu" if len(token) == 1 else token.endswith(".")


def _expanded(token, others):
    stem = _lower(token).removesuffix(".")
    words = [_lower(other) for other in others if not _is_abbreviation(other)]
    fits = [word for word in words if word.startswith(stem) and len(word) > len(stem)]
    return min(fits, key=len) if fits and _is_abbreviation(token) else _lower(token)


@_on_tokens(_davis_tokens)
def davis_de_salles(a, b):
    a, b = [_expanded(token, b) for token in a], [_expanded(token, a) for token in b]
    return (_soft_jaccard(a, b, damerau_levenshtein) + _sorted_jaro_winkler(a, b)) / 2


_on_lower_tokens = _on_tokens(lambda text: _lower(text).split())


def _credit(x, y, k):
    def one_way(x, y):
        return sum(
            1 if y[i : i + 1] == char else k if char in y[max(i - 1, 0) : i + 2] else 0
            for i, char in enumerate(x)
        )

    return min(one_way(x, y), one_way(y, x))


def _length(tokens):
    return sum(map(len, tokens))


@_on_lower_tokens
def das_word(a, b, k=0.8, t=None):
    forward = sum(_credit(x, y, k) for x, y in zip(a, b, strict=False))
    backward = sum(_credit(x[::-1], y[::-1], k) for x, y in zip(a[::-1], b[::-1], strict=False))
    return max(forward, backward) / max(_length(a), _length(b))


@_on_lower_tokens
def das_sentence(a, b, k=None, t=None):
    found = [token for x, y in [(a, b), (b, a)] for token in x if token in "".join(y)]
    return _length(found) / _length(a + b)


@_on_lower_tokens
def das_name(a, b, k=0.8, t=None):
    def credit(x, y):
        return max(_credit(x, y, k), _credit(x[::-1], y[::-1], k))

    return sum(_best_scores(a, b, credit) + _best_scores(b, a, credit)) / _length(a + b)


def das(a, b, k=0.8, t=0.202):
    gate = max(das_word(a, b, k=k), das_sentence(a, b))
    return max(gate, das_name(a, b, k=k)) if gate > t else gate


def similarity(a, b, metric, **options):
    if a is None or b is None:
        return math.nan
    if a == b:
        return 1.0
    return globals()[metric](a, b, **options) if a and b else 0.0
