"""Moved to `esdup.spool`."""

from esdup.spool import Spool as Spool
