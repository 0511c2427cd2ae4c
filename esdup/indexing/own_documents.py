from esdup.cluster.own_documents import fields, mapping, with_fields

__all__ = ["fields", "mapping", "with_fields"]
