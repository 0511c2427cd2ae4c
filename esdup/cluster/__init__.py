"""All that concerns a user's own cluster: attaching to their indexes, and keeping in step with them."""

from esdup.cluster.attachment import Attached, Attachment, AttachOptions, PreparedTemplate

__all__ = ["AttachOptions", "Attached", "Attachment", "PreparedTemplate"]
