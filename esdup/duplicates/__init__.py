"""Sort records into groups of duplicates. Everything that drops, skips, groups or folds does it here.

The work is a series of pure steps on NumPy tables. `stages.py` has their order, which in short is:

1. `describing`: each record's exact digest and MinHash sketch. Of exact copies, only the first goes on.
2. `candidates`: the pairs that are worth judging, from the records that share a band of their sketches.
3. `judging`: the verdict on those pairs, under the user's `policy`.
4. `choosing`: each record in turn joins the first kept record that it duplicates, or is kept.

A record is known by its number, and a lower number is more worth keeping. Each step says which rows it must
be given together. Beyond that, its result does not depend on how they are cut into batches or partitions.

Records from before a batch take part as records that are already kept. They come from an index (`stored`),
or from the earlier batches of the same run (`memory`).
"""
