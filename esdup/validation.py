"""Check records as an index would, without storing them."""

from collections.abc import Iterable, Iterator
from typing import Unpack

from esdup.documents import Document, Record, TextField, as_documents
from esdup.duplicates.policy import DuplicateOptions, Policy
from esdup.errors import InputError
from esdup.settings import Settings


def validate(
    records: Iterable[Record],
    *,
    text_field: TextField = None,
    tenant_field: str | None = None,
    **options: Unpack[DuplicateOptions],
) -> Iterator[Document]:
    """Each record as the `Document` that `Index.add` would store. The first bad one raises an `InputError`.

    A record must have a tenant if there is a `tenant_field`, and a date if the options include `within`.
    """
    policy = Policy.of(options, tenant_field)
    for document in as_documents(records, text_field):
        policy.check(document)
        yield document


def tenant_of(document: Document, tenant_field: str) -> str | None:
    """The document's tenant as an index spells it, or None unless it has exactly one."""
    try:
        return Settings(tenant_field=tenant_field).tenant(document)
    except InputError:
        return None
