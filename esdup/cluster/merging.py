"""Joining the groups that several slices made for one text.

Machines that run at once cannot see each other's latest documents. So each, when it has written its share,
looks up one document of each of its groups. Of any two machines, the later to finish sees the other's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from esdup.cluster.source import PAGE_DOCUMENTS, SourceShard
from esdup.cluster.targets import SourceDocument, Target
from esdup.documents import OnError, batches
from esdup.engines.server.connection import Json

Pages = Iterable[tuple[SourceShard, list[Json]]]
Read = Callable[[SourceShard, list[Json]], Iterator[SourceDocument]]

_ROUNDS = 12
"""A round at least halves the groups of a text, and almost always the second finds nothing."""


def merge_groups(target: Target, pages: Pages, read: Read, processes: int, on_error: OnError) -> None:
    """`pages` lists the documents of this slice, and `read` fetches listed documents."""
    for _ in range(_ROUNDS):
        renamed: dict[str, str] = {}
        ids: dict[SourceShard, list[str]] = defaultdict(list)
        for change, own, other in _links(target, pages, read, processes):
            # Every machine renames toward the lowest name, so that two never swap.
            renamed[max(own, other)] = min(own, other)
            ids[change.shard].append(change.hit["_id"])
        if not renamed:
            return
        for some in batches(renamed.items(), lambda _: 1, PAGE_DOCUMENTS):
            target.rename_groups(dict(some), on_error)
        pages = [
            (shard, target.source.hits(shard, {"ids": {"values": some}}, size=len(some), **target.listed))
            for shard in ids
            for some in batches(ids[shard], lambda _: 1, PAGE_DOCUMENTS)
        ]


def _links(
    target: Target, pages: Pages, read: Read, processes: int
) -> Iterator[tuple[SourceDocument, str, str]]:
    """Documents that duplicate one of another group, each with its own group and that one."""
    own_groups: set[str] = set()
    group_of: dict[tuple[SourceShard, str], str] = {}

    def one_of_each_group() -> Iterator[SourceDocument]:
        for shard, page in pages:
            firsts = []
            for hit, group in zip(page, target.groups_of(shard, page), strict=True):
                if group and group not in own_groups:
                    own_groups.add(group)
                    group_of[shard, hit["_id"]] = group
                    firsts.append(hit)
            yield from read(shard, firsts)

    earlier = target.earlier(hidden_groups=own_groups)
    for batch in target.fingerprinted(one_of_each_group(), processes, earlier):
        for change, fields in batch:
            own = group_of.pop((change.shard, change.hit["_id"]))
            if fields["group"] != own and fields["group"] in earlier.groups_shown:
                yield change, own, fields["group"]
