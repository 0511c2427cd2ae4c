"""List what differs between two texts, and classify each difference."""
