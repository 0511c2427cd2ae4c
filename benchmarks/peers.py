"""Run one alternative to esdup, and print its times and its scored answers as JSON.

python benchmarks/peers.py PEER QUERIES INDEX_URL LIBRARY...

With - for QUERIES, an in-memory peer queries every document and groups them, as `esdup dedupe` does.
"""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import urllib3
from harness import each_timed, records, wait_for_merges
from selectolax.lexbor import LexborHTMLParser

SAME_GROUP = 0.7


def shingles(text):
    """Three units in a row, a unit being a Chinese character or a word."""
    text = LexborHTMLParser(text).text(separator=" ") if "</" in text else text
    units = re.findall(r"[一-鿿]|[^\W一-鿿]+", text.lower())
    return list(map(" ".join, zip(units, units[1:], units[2:], strict=False))) or units


class MinHashPeer:
    """128 permutations in 64 bands: a low threshold, which favours recall."""

    def __init__(self, documents, _url):
        self.ids = [document["id"] for document in documents]
        self.sketches = [self.sketch(document["text"]) for document in documents]
        for number, sketch in enumerate(self.sketches):
            self.index.insert(number, sketch)

    def similar(self, sketch):
        return [
            (self.ids[number], sketch.jaccard(self.sketches[number])) for number in self.index.query(sketch)
        ]

    def query(self, text):
        return self.similar(self.sketch(text))

    def groups(self):
        leaders = {}
        for name, sketch in zip(self.ids, self.sketches, strict=True):
            close = (
                leaders[other]
                for other, score in self.similar(sketch)
                if score >= SAME_GROUP and other in leaders
            )
            leaders[name] = next(close, name)
        return leaders


class Datasketch(MinHashPeer):
    def __init__(self, documents, url, bands=64):
        from datasketch import MinHash, MinHashLSH

        self.blank, self.index = MinHash(128), MinHashLSH(num_perm=128, params=(bands, 128 // bands))
        super().__init__(documents, url)

    def sketch(self, text):
        sketch = self.blank.copy()
        sketch.update_batch([shingle.encode() for shingle in set(shingles(text))])
        return sketch


class Rensa(MinHashPeer):
    def __init__(self, documents, url, bands=64):
        from rensa import RMinHash, RMinHashLSH

        self.blank, self.index = RMinHash, RMinHashLSH(threshold=0.1, num_perm=128, num_bands=bands)
        super().__init__(documents, url)

    def sketch(self, text):
        sketch = self.blank(128, 1)
        sketch.update(shingles(text))
        return sketch


class MoreLikeThis:
    """Words and CJK bigrams. The frequency floors are lowered so that short queries work."""

    def __init__(self, documents, url):
        self.http, self.url = urllib3.PoolManager(maxsize=2), url
        analyzer = {
            "char_filter": ["html_strip"],
            "tokenizer": "standard",
            "filter": ["cjk_width", "lowercase", "cjk_bigram"],
        }
        settings = {"number_of_replicas": 0, "analysis": {"analyzer": {"peer": analyzer}}}
        field = {"type": "text", "analyzer": "peer", "index_options": "freqs"}
        self.send("PUT", "", {"settings": settings, "mappings": {"properties": {"text": field}}})
        with ThreadPoolExecutor(2) as pool:
            list(
                pool.map(
                    self.bulk, (documents[start : start + 500] for start in range(0, len(documents), 500))
                )
            )
        self.send("POST", "/_refresh")

    def send(self, method, path, *lines):
        body = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
        reply = self.http.request(
            method, self.url + path, body=body, headers={"content-type": "application/json"}
        ).json()
        if reply.get("error") or reply.get("errors"):
            raise RuntimeError(str(reply)[:500])
        return reply

    def bulk(self, documents):
        self.send(
            "POST",
            "/_bulk",
            *(row for d in documents for row in ({"index": {"_id": d["id"]}}, {"text": d["text"]})),
        )

    def query(self, text):
        clause = {"more_like_this": {"fields": ["text"], "like": text, "min_term_freq": 1, "min_doc_freq": 1}}
        reply = self.send(
            "POST", "/_search", {"size": 10, "_source": False, "track_total_hits": False, "query": clause}
        )
        return [(hit["_id"], hit["_score"]) for hit in reply["hits"]["hits"]]

    def check_then_add(self, record):
        self.query(record["text"])
        self.send("PUT", f"/_doc/{record['id']}", {"text": record["text"]})


def main(name, queries, url, *library):
    kind = {"datasketch": Datasketch, "rensa": Rensa, "more_like_this": MoreLikeThis}[name]
    started = time.perf_counter()
    if queries == "-":
        # Longer bands suit grouping, and spare the peer a flood of weak candidates.
        return {"groups": len(set(kind(list(records(*library)), url, bands=16).groups().values()))}
    peer = kind(list(records(*library)), url)
    indexing = time.perf_counter() - started
    if kind is MoreLikeThis:
        server, _, index = url.rpartition("/")
        wait_for_merges({"url": server}, index)
    answers, times = each_timed(peer.query, [query["text"] for query in records(queries)])
    return {
        "indexing": indexing,
        "times": times,
        "answers": [sorted(a, key=lambda hit: -hit[1])[:10] for a in answers],
    }


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
