"""Group the records of some JSON Lines shards with a peer, and print each id's group as JSON.

python benchmarks/corpus_peers.py rensa|datatrove SHARD...

Each peer has its usual settings, and writes the kept records as `esdup dedupe --output` does.
datatrove is told each shard's language by its name. The peers need
`pip install 'datatrove[processing]' spacy jieba orjson rensa selectolax`.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import records, write_records
from peers import Rensa


def with_rensa(shards, folder):
    documents = list(records(*shards))
    groups = Rensa(documents, "", bands=16).groups()
    write_records(folder / "kept.jsonl", (each for each in documents if groups[each["id"]] == each["id"]))
    return groups


def with_datatrove(shards, folder):
    """Its four MinHash stages, with a process for each core."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.dedup import minhash
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    names = [Path(shard).name for shard in sorted(shards)]
    (folder / "shards.txt").write_text("\n".join(names))
    reader = JsonlReader(str(Path(shards[0]).parent), paths_file=str(folder / "shards.txt"))
    signatures, buckets, clusters = (f"{folder}/{name}" for name in ("signatures", "buckets", "clusters"))

    def sign(data, rank, world_size):
        language = "zh" if "zh" in names[rank] else "en"
        minhash.MinhashDedupSignature(signatures, language=language).run(data, rank, world_size)

    kept, dropped = (JsonlWriter(f"{folder}/{name}", compression=None) for name in ("kept", "dropped"))
    stages = [
        ([reader, sign], len(names)),
        ([minhash.MinhashDedupBuckets(signatures, buckets)], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(buckets, clusters, save_cluster_id=True)], 1),
        ([reader, minhash.MinhashDedupFilter(clusters, dropped, load_cluster_ids=True), kept], len(names)),
    ]
    for number, (steps, tasks) in enumerate(stages):
        workers, logs = min(tasks, os.cpu_count()), f"{folder}/logs-{number}"
        LocalPipelineExecutor(steps, tasks, workers, logs, start_method="fork").run()
    written = records(*folder.glob("kept/*"), *folder.glob("dropped/*"))
    clusters = {each["id"]: each["metadata"].get("minhash_cluster_id", -1) for each in written}
    return {name: name if cluster < 0 else cluster for name, cluster in clusters.items()}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        peer = {"rensa": with_rensa, "datatrove": with_datatrove}[sys.argv[1]]
        print(json.dumps(peer(sys.argv[2:], Path(scratch))))
