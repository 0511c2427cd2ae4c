"""Store sample indexes in the format of the installed esdup, for `test_format.py` to open ever after.

    ESDUP_TEST_URL=http://127.0.0.1:9200 python tests/stored/store.py

This writes `format-N/` and `golden-keys.json` beside this file. Never write a released format again.
"""

import json
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

import esdup
from esdup.settings import FORMAT

HERE = Path(__file__).parent
RECORDS = json.loads((HERE / "records.json").read_text("utf-8"))
LATE = {
    "id": "late",
    "text": "The seed library lends beans and tomatoes in spring, and asks for fresh seed back in autumn.",
    "site": "b",
}
"""An embedded index with tenants has this record only in its journal."""
DICTIONARY = "滴灌管 900\n种植箱 700\n"


def golden_keys():
    """What each record is indexed by, less the time of indexing."""
    keys = {}
    for record in RECORDS:
        meta = {name: value for name, value in record.items() if name not in ("id", "title", "text")}
        fields = esdup.fields(record["text"], title=record.get("title", ""), meta=meta)
        keys[record["id"]] = {**fields, "added": None, "dates": fields["dates"][1:]}
    return keys


def store_embedded(folder, scratch, with_tenants):
    with esdup.Index("plain", data=scratch) as index:
        index.add(RECORDS)
    shutil.copytree(scratch / "plain", folder / "plain", ignore=shutil.ignore_patterns("*lock"))
    with esdup.Index("tenants", data=scratch, **with_tenants) as index:
        index.add(RECORDS)
        assert index.add_if_new(LATE).added
        # Copied before it is closed, as a kill would leave it.
        shutil.copytree(scratch / "tenants", folder / "tenants", ignore=shutil.ignore_patterns("*lock"))


def dump_server(url, with_tenants):
    from support.http import Http

    http, prefix = Http(url), f"esdup-stored-{secrets.token_hex(4)}"
    try:
        with esdup.Index(f"{prefix}-plain", url=url) as index:
            index.add(RECORDS)
        with esdup.Index(f"{prefix}-tenants", url=url, **with_tenants) as index:
            index.add(RECORDS)
            assert index.add_if_new(LATE).added
        for record in RECORDS:
            source = {name: value for name, value in record.items() if name != "id"}
            http("PUT", f"/{prefix}-in-place/_doc/{record['id']}?refresh=true", source)
        with esdup.Index(f"{prefix}-in-place", url=url) as index:
            index.attach(index.name, in_place=True, title_field="title")
        http("POST", f"/{','.join(http.indexes(prefix))}/_refresh")
        return {
            name.removeprefix(f"{prefix}-"): {
                "mappings": http("GET", f"/{name}/_mapping")[name]["mappings"],
                "documents": {
                    hit["_id"]: hit["_source"] for hit in http("GET", f"/{name}/_search")["hits"]["hits"]
                },
            }
            for name in http.indexes(prefix)
            if not name.endswith("-esdup-progress")
        }
    finally:
        for name in http.indexes(prefix):
            http("DELETE", f"/{name}")


def write_json(path, value):
    path.write_bytes(json.dumps(value, ensure_ascii=False, indent=1).encode() + b"\n")


def main():
    url, folder = os.environ["ESDUP_TEST_URL"], HERE / f"format-{FORMAT}"
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        dictionary = Path(scratch, "words.txt")
        dictionary.write_text(DICTIONARY, "utf-8")
        with_tenants = {"tenant_field": "site", "dictionary": dictionary}
        store_embedded(folder, Path(scratch), with_tenants)
        write_json(folder / "server.json", dump_server(url, with_tenants))
    write_json(HERE / "golden-keys.json", golden_keys())


if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent))
    main()
