"""Floors for `query` on real prose: a sample of the benchmark, or without it, our own paragraphs."""

from statistics import mean

from support.essays import SUBJECTS
from support.prose import Prose
from test_verdict_accuracy import DATA, read

import esdup


def own_corpus():
    """The kinds of query that the benchmark has, made from the paragraphs."""
    library = [{"id": name, "text": subject.original} for name, subject in SUBJECTS.items()]
    copies, rewrites = [], []
    for name, (original, synonyms, retold, honest) in SUBJECTS.items():
        prose, half = Prose("en" if name.isascii() else "zh"), original[: len(original) // 2]
        edits = original, prose.edited(original), prose.misread(original), half, f"{honest}\n{half}"
        copies += [{"text": text, "truth": [name]} for text in edits]
        drafts = synonyms, retold, f"{honest}\n{synonyms}", f"{retold}\n{honest}"
        rewrites += [{"text": text, "truth": [name]} for text in drafts]
    return library, copies, rewrites, [{"text": subject.honest} for subject in SUBJECTS.values()]


def benchmark_sample():
    """The sources of some queries, among other news that carries the same footers."""
    checks = [each for each in read("queries-check") if len(each["text"]) < 2500][::9]
    others = [each for each in read("queries-rewrites") if not each["kind"].startswith("polished")][::3]
    wanted = {name for each in checks for name in each["truth"]}
    library = read("library-rewrites")
    for name, step in (("news-zh", 60), ("news-en", 30), ("exams", 100)):
        library += [
            each for n, each in enumerate(read(f"library-{name}")) if each["id"] in wanted or n % step == 0
        ]
    copies, rewrites = ([each for each in queries if each["truth"]] for queries in (checks, others))
    return library, copies, rewrites, [each for each in checks + others if not each["truth"]]


def test_sources_come_first_and_unrelated_texts_match_nothing(tmp_path):
    library, copies, rewrites, unrelated = benchmark_sample() if DATA.is_dir() else own_corpus()
    with esdup.Index(data=tmp_path) as index:
        index.add(library)

        def listed(queries):
            results = index.query_many(each["text"] for each in queries)
            return [[match.id for match in result.matches] for result in results]

        def found(queries):
            pairs = zip(queries, listed(queries), strict=True)
            return mean(set(each["truth"]) <= set(ids[: 2 * len(each["truth"]) - 1]) for each, ids in pairs)

        assert found(copies) >= 0.98
        assert found(rewrites) >= 0.95
        assert mean(map(bool, listed(unrelated))) <= 0.02
