"""Tell an edited copy from a variant: the same frame around another subject."""

import re
from collections import Counter
from dataclasses import dataclass

from rapidfuzz.distance import OSA, LCSseq

from esdup.matching.differences import Change, changes
from esdup.results import Span
from esdup.text.normalise import SIGN, Text
from esdup.text.stopwords import STOP_WORDS
from esdup.text.words import vocabulary

TITLE = 150
"""Up to this weight, every word bears on the subject. Past it only names, figures, signs and negations do."""

_NOTICE = 450
"""Up to this weight, one noun in place of another counts as a name."""

_WEIGHT_PER_CHANGE = 1000
"""A longer text needs a changed name or figure for each this much, or it is a corrected copy."""

_EDITS_PER_CHANGE, _EDITS_FOR_FIRST = 4, 2
"""With more other edits than this for each changed name or figure, the text was reworded or damaged."""

_OTHER_FIGURES, _SHARE_OF_FIGURES = 3, 0.4

_LONGEST_NAME = 5
"""In words."""

_CONTEXT = 6
_HAN = re.compile("[\u3400-\u9fff]")
_NUMBER_WORDS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen|hundred|thousand"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|[mb]illion|first|second|third|fourth|fifth|half|twice|i[ivx]|iii"
)
_FIGURE = re.compile(
    rf"\d+(?:[.:]\d+)*|[零〇一二两三四五六七八九十百千万亿半甲乙丙丁]+|\b(?:{_NUMBER_WORDS})\b"
)
_NEGATION = re.compile(
    r"[不没未无非别勿否莫]|(?<![a-z])(?:no|not|non|never|none|cannot|without)(?![a-z])|n't"
)
_NOT_NEGATION = re.compile(
    r"(\w)[不没]\1|[是能与]否|非常|无论|不[仅但过管少断久]|未来|[特分区级类性识个告差]别|别[人的]"
)
_OPERATOR = re.compile(r"[-+*/^#%‰√$€£¥(]+")
# Stop words that turn a meaning round when one takes the place of another.
_TELLING = re.compile(
    "before|after|above|below|over|under|up|down|off|out|more|most|few|all|some|against|he|she|his|her|him"
    "|who|when|where|why|how|他|她|之前|之后|以后|中"
)
_OUTLET = re.compile(r"(?<=[ |_(\[【-])\w{0,8}?(?:网|新闻|[日晚时]报|\w+ (?:news|times|post))\W*$")
_ENDINGS = re.compile(r"(?:e?s|e?d|ing|ly|e)$")
_FILLER_TAGS = ("c", "d", "e", "p", "u", "uj", "ul", "y")
_NAME_TAGS = ("nr", "ns", "nt", "nz")
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁任沈姚"
    "卢姜崔钟谭陆汪范金石廖贾夏韦傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严戴莫孔汤小"
)


@dataclass(frozen=True)
class _Piece:
    """One side of a change, widened to whole words."""

    text: Text
    span: Span
    core: Span
    """The characters that differ."""
    words: list[tuple[str, str]]
    """Each with jieba's part of speech, or "eng"."""

    @property
    def folded(self) -> str:
        return self.text.folded[slice(*self.span)]

    @property
    def changed(self) -> str:
        return self.text.folded[slice(*self.core)]

    @property
    def shown(self) -> str:
        return " ".join(self.text.shown[slice(*self.span)].split())

    @property
    def content(self) -> list[str]:
        return [
            word
            for word, tag in self.words
            if _TELLING.fullmatch(word) or self.is_symbol or not (word in STOP_WORDS or tag in _FILLER_TAGS)
        ]

    @property
    def is_symbol(self) -> bool:
        """A lone letter, as in `vitamin D` or `x + a`, unless it is the article."""
        return len(self.folded) == 1 and self.folded.isascii() and self.shown not in ("a", "I", "s")

    @property
    def figures(self) -> list[str]:
        return [figure.lstrip("0") for figure in _FIGURE.findall(self.changed.replace(",", ""))]

    @property
    def signs(self) -> list[str]:
        start, end = self.core
        return [s[0] for s in SIGN.finditer(self.text.folded, start, end + _CONTEXT) if s.start() < end]

    @property
    def negations(self) -> int:
        start, end = self.core
        context = self.text.folded[max(0, start - 2) : end + 2]
        return len(_NEGATION.findall(_NOT_NEGATION.sub("", context)))

    @property
    def is_name(self) -> bool:
        if self.folded.isascii():
            return self.shown[:1].isupper() and not self.text.shown.isupper() and bool(self.content)
        if any(len(word) > 1 and tag.startswith(_NAME_TAGS) for word, tag in self.words):
            return True
        folded = self.text.folded
        guessed = _words_over(folded, self.core, guess=True)
        return len(guessed) <= 2 and any(
            folded[start] in _SURNAMES and 1 < end - start <= 3 for start, end, _ in guessed
        )

    @property
    def is_noun(self) -> bool:
        return any(len(word) > 1 and tag[0] in "nt" for word, tag in self.words)

    @property
    def is_half_of_noun(self) -> bool:
        """As 父 is, which makes 父爱 of 爱."""
        return (
            len(self.changed) == 1
            and self.is_noun
            and len(self.words[0][0]) == 2
            and self.words[0][0][0] == self.changed
        )

    @property
    def is_label(self) -> bool:
        """Whether it is set apart at either end, as a programme's or a site's name is."""
        folded, (start, end) = self.text.folded, self.core
        before, after = folded[:start], folded[end:]
        if not any(map(str.isalnum, before)):
            return bool(re.match(r"\W+", after)) and (after[0] != " " or not self.changed.isascii())
        is_last = not any(map(str.isalnum, after))
        return is_last and bool(re.search(r"[^\w ] ?$|_$" if self.changed.isascii() else r"[\W_]$", before))

    @property
    def is_in_outlet(self) -> bool:
        outlet = _OUTLET.search(self.text.folded, max(0, len(self.text.folded) - 4 * _CONTEXT))
        return outlet is not None and outlet.start() <= self.core[0]


def figures_differ(query: Text, source: Text) -> bool:
    """Whether so many figures differ that the texts report other facts, whatever else they share."""
    fewest = min(len(query.figures), len(source.figures))
    other = fewest - len(query.figures & source.figures)
    return other >= max(
        _OTHER_FIGURES, _SHARE_OF_FIGURES * fewest, min(query.weight, source.weight) / _WEIGHT_PER_CHANGE
    )


def subject_changes(query: Text, source: Text) -> list[tuple[str, str]]:
    """The changed pieces, as (query's, source's), if they make a variant. Empty for a mere copy."""
    weight = min(query.weight, source.weight)
    pairs = _widened(query, source, changes(query.folded, source.folded))
    if weight <= TITLE:
        telling = [pair for pair in pairs if _is_decisive(*pair) or _swaps_key_word(*pair)]
        return [(ours.shown, theirs.shown) for ours, theirs in telling] or _added_subjects(pairs)
    if figures_differ(query, source):
        return list(
            dict.fromkeys(
                (a.shown, b.shown) for a, b in pairs if a.figures != b.figures or _swaps_name(a, b, weight, 1)
            )
        )
    swaps = Counter((ours.folded, theirs.folded) for ours, theirs in pairs)
    found = [
        (ours.shown, theirs.shown)
        for ours, theirs in pairs
        if _is_decisive(ours, theirs)
        or (
            _swaps_key_word(ours, theirs)
            and _swaps_name(ours, theirs, weight, swaps[ours.folded, theirs.folded])
        )
    ]
    allowed = _EDITS_FOR_FIRST + _EDITS_PER_CHANGE * (len(found) - 1)
    if len(found) * _WEIGHT_PER_CHANGE < weight or len(pairs) - len(found) > allowed:
        return []
    return list(dict.fromkeys(found))


def _is_decisive(ours: _Piece, theirs: _Piece) -> bool:
    """A figure, sign or negation has changed."""
    if ours.figures and theirs.figures and ours.figures != theirs.figures:
        return True
    if ours.signs != theirs.signs and (
        (ours.signs and theirs.signs) or _OPERATOR.fullmatch(ours.changed + theirs.changed)
    ):
        return True
    return ours.negations != theirs.negations and max(len(ours.words), len(theirs.words)) <= 3


def _swaps_key_word(ours: _Piece, theirs: _Piece) -> bool:
    if not (ours.changed and theirs.changed) or (ours.is_in_outlet and theirs.is_in_outlet):
        return False
    return bool(_missing(ours.content, theirs.content) and _missing(theirs.content, ours.content)) and not (
        _is_slip(ours, theirs) or _is_slip(theirs, ours)
    )


def _swaps_name(ours: _Piece, theirs: _Piece, weight: int, times: int) -> bool:
    """One name stands for another. A word that is replaced alike wherever it occurs acts as a name."""
    if max(len(ours.words), len(theirs.words)) > _LONGEST_NAME:
        return False
    return (
        times > 1
        or (ours.is_name and theirs.is_name)
        or (ours.is_symbol and theirs.is_symbol)
        or (weight <= _NOTICE and ours.is_noun and theirs.is_noun)
    )


def _added_subjects(pairs: list[tuple[_Piece, _Piece]]) -> list[tuple[str, str]]:
    """A title that gains a number, such as an episode's, or that trades one thing for another elsewhere."""

    def added(piece: _Piece, other: _Piece) -> bool:
        is_new = piece.changed.replace(" ", "") not in other.text.folded.replace(" ", "")
        return is_new and bool(piece.content) and not other.content and not other.figures

    def narrows(piece: _Piece) -> bool:
        return piece.figures not in ([], ["一"]) or "第" in piece.changed or piece.is_half_of_noun

    lost, gained = [pair for pair in pairs if added(*pair)], [pair for pair in pairs if added(*pair[::-1])]
    found = lost + gained
    if all(ours.is_label for ours, _ in lost) or all(theirs.is_label for _, theirs in gained):
        found = [pair for pair in found if any(map(narrows, pair))]
    return [(ours.shown, theirs.shown) for ours, theirs in found]


def _missing(words: list[str], others: list[str]) -> bool:
    """Whether any of the words has no counterpart: itself, inflected, abbreviated or misspelt."""

    def alike(word: str, other: str) -> bool:
        if _HAN.match(word):
            return LCSseq.similarity(word, other) == min(len(word), len(other)) > 1 or word == other
        if not (word.isalpha() and other.isalpha()) or min(len(word), len(other)) < 3:
            return word == other
        is_typo = max(len(word), len(other)) >= 6 and word[0] == other[0] and OSA.distance(word, other) == 1
        return is_typo or sorted(word) == sorted(other) or _ENDINGS.sub("", word) == _ENDINGS.sub("", other)

    return any(not any(alike(word, other) for other in others) for word in words)


def _is_slip(right: _Piece, wrong: _Piece) -> bool:
    """One wrong character has turned a common Chinese word into no word at all."""
    if not (
        len(right.changed) == len(wrong.changed) == 1 and len(right.folded) > 1 and _HAN.match(right.folded)
    ):
        return False
    has_word = vocabulary().segmenter.has_word
    is_common = not right.is_name and (len(right.folded) > 2 or not right.is_noun)
    return is_common and has_word(right.folded) and not has_word(wrong.folded)


def _widened(query: Text, source: Text, found: list[Change]) -> list[tuple[_Piece, _Piece]]:
    """Widen each replacement alike on both sides, so that 冠 for 文 reads as 欧冠 for 欧文."""
    pairs = []
    for change in found:
        sides = [(query, change.query), (source, change.source)]
        around = [_words_over(text.folded, core) for text, core in sides]
        left = right = 0
        if all(around):
            left = max(core[0] - words[0][0] for (_, core), words in zip(sides, around, strict=True))
            right = max(words[-1][1] - core[1] for (_, core), words in zip(sides, around, strict=True))
        ours, theirs = (
            _Piece(
                text,
                (max(0, core[0] - max(left, 0)), core[1] + max(right, 0)),
                core,
                [(text.folded[start:end], tag) for start, end, tag in words],
            )
            for (text, core), words in zip(sides, around, strict=True)
        )
        pairs.append((ours, theirs))
    return pairs


def _words_over(folded: str, span: Span, *, guess: bool = False) -> list[tuple[int, int, str]]:
    """The start, end and part of speech of each word that has a character in the span."""
    start, end = span
    if not _HAN.search(folded, start, end):
        return [(*word.span(), "eng") for word in re.compile(r"[\w']+").finditer(folded, start, end)]
    words, place = [], max(0, start - _CONTEXT)
    for word, tag in vocabulary().segmenter.tag(folded[place : end + _CONTEXT], guess):
        if place < end and place + len(word) > start and word[0].isalnum():
            words.append((place, place + len(word), tag))
        place += len(word)
    return words
