"""Cut two questions into stems and options, and pair each option with its counterpart."""

import re
from typing import NamedTuple

from rapidfuzz import fuzz

from esdup.differences.spelling import Spelling
from esdup.results import Span

_LABEL = re.compile(
    r"(?=[(\[A-Ha-h])(?<![A-Za-z])(?:[(\[] ?([A-Ha-h]) ?[)\]]|(?<![(∠△])([A-H]) ?[.,:)]|(?<=\n)([a-h])[.)])"
)
_THIRD_LABEL = re.compile(r"[Cc](?<![A-Za-z].) ?[.,:)\]]")
"""Every list has one, and most texts that have no list are quickly seen to have none."""

_FEWEST, _LONGEST = 3, 600
"""A list has at least this many options, each of at most this many characters."""

_REST_OF_LINE = re.compile(r"\s*.*(?:\n.{1,8}\s*\Z)?")
"""The last option ends with its line, unless its last few characters have wrapped."""

# An answer key, or an option such as "both A and B", would mean something else in another order.
_NAMES_AN_OPTION = re.compile(
    r"\( ?[A-H]{1,4} ?\)|(?:答案|选|(?i:answer|key|option))\W{0,3}(?:is |是|为)?[A-H]{1,4}(?![A-Za-z])"
    r"|(?a:\b[A-H] ?(?:and|or|&|[和与或]) ?[A-H]\b)|(?i:above)|以上[都均说]|上述[都均]"
)


class Parts(NamedTuple):
    """Spans of the two spellings that are to be compared with each other."""

    spans: list[tuple[Span, Span]]
    has_options: bool
    reordered: list[tuple[Span, Span]]
    """The lists whose options come in another order."""


def paired_parts(ours: Spelling, our_span: Span, theirs: Spelling, their_span: Span) -> Parts:
    """The two spans as they are, unless both have the same number of lists, and of options in each."""
    our_lists, their_lists = _option_lists(ours, our_span), _option_lists(theirs, their_span)
    if not our_lists or list(map(len, our_lists)) != list(map(len, their_lists)):
        return Parts([(our_span, their_span)], bool(our_lists or their_lists), [])
    in_our_order = [
        _in_our_order(ours, one, theirs, other) for one, other in zip(our_lists, their_lists, strict=True)
    ]
    if in_our_order != their_lists and (
        _names_an_option(ours, our_lists) or _names_an_option(theirs, their_lists)
    ):
        in_our_order = their_lists
    spans, reordered, our_place, their_place = [], [], our_span[0], their_span[0]
    for our_options, their_options, paired in zip(our_lists, their_lists, in_our_order, strict=True):
        spans.append(((our_place, our_options[0].label), (their_place, their_options[0].label)))
        spans += [(one.span, other.span) for one, other in zip(our_options, paired, strict=True)]
        our_place, their_place = our_options[-1].span[1], their_options[-1].span[1]
        if paired != their_options:
            reordered.append(((our_options[0].label, our_place), (their_options[0].label, their_place)))
        if paired[-1] == their_options[-1]:  # where the last option ends is a guess, and now needs none
            (our_place, _), (their_place, _) = spans.pop()
    return Parts([*spans, ((our_place, our_span[1]), (their_place, their_span[1]))], True, reordered)


class _Option(NamedTuple):
    label: int
    """Where its label starts."""
    span: Span


def _option_lists(spelling: Spelling, span: Span) -> list[list[_Option]]:
    """Each run of labels from A on. Labels of one list look alike, which tells them from points A and B."""
    if not _THIRD_LABEL.search(spelling.cased, *span):
        return []
    runs: list[list[re.Match[str]]] = []
    open_runs: dict[str, list[re.Match[str]]] = {}
    for label in _LABEL.finditer(spelling.cased, *span):
        letter, look = label[label.lastindex or 0].lower(), label[0][-1]
        run = open_runs.get(look)
        if letter == "a":
            open_runs[look] = [label]
            runs.append(open_runs[look])
        elif run and ord(letter) - ord("a") == len(run) and label.start() - run[-1].end() <= _LONGEST:
            run.append(label)
    lists: list[list[_Option]] = []
    for run in runs:
        starts = [label.start() for label in run]
        if len(run) < _FEWEST or (lists and starts[0] < lists[-1][-1].label):
            continue
        if lists and starts[0] < lists[-1][-1].span[1]:  # two questions on one line
            last = lists[-1].pop()
            lists[-1].append(_Option(last.label, (last.span[0], starts[0])))
        end = _REST_OF_LINE.match(spelling.cased, run[-1].end(), span[1])
        ends = [*starts[1:], end.end() if end else span[1]]
        options = [_Option(label.start(), (label.end(), end)) for label, end in zip(run, ends, strict=True)]
        if all(spelling.cased[slice(*option.span)].strip() for option in options[:-1]):
            lists.append(options)
    return lists


def _names_an_option(spelling: Spelling, lists: list[list[_Option]]) -> bool:
    rest, place = [], 0
    for option in (option for options in lists for option in options):
        rest.append(spelling.cased[place : option.label])
        place = option.span[0]
    return _NAMES_AN_OPTION.search("\n".join([*rest, spelling.cased[place:]])) is not None


def _in_our_order(
    ours: Spelling, our_options: list[_Option], theirs: Spelling, their_options: list[_Option]
) -> list[_Option]:
    """Their options, each at the place of the one of ours that it is most like."""
    our_words, their_words = (
        ["".join(spelling.cased[slice(*option.span)].split()).rstrip(".;,") for option in options]
        for spelling, options in ((ours, our_options), (theirs, their_options))
    )
    if our_words == their_words:
        return their_options
    if ours.is_in_capitals or theirs.is_in_capitals:
        our_words, their_words = ([words.lower() for words in some] for some in (our_words, their_words))
    places = range(len(our_words))
    likeness = {
        (one, other): fuzz.ratio(our_words[one], their_words[other]) for one in places for other in places
    }
    chosen: dict[int, int] = {}
    for one, other in sorted(likeness, key=lambda pair: (-likeness[pair], pair[0] != pair[1])):
        if one not in chosen and other not in chosen.values():
            chosen[one] = other
    return [their_options[chosen[place]] for place in places]
