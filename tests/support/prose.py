"""Seeded stand-ins for prose: texts that share nothing unless a test makes them."""

import random
import re

_HAN = [chr(code) for code in range(0x4E00, 0x9FA5) if len(chr(code).encode("gb2312", "ignore")) == 2][::3]
_SYLLABLES = [
    onset + vowel for onset in "bcdfghklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "ar", "en")
]

FOOTERS = {
    "zh": "本站声明：文章内容由作者提供，不代表本站观点。如需转载，请先与编辑部联系并注明出处。"
    "发现错误或者侵权内容，请写信告诉我们，我们会在三个工作日内答复。感谢您的阅读与支持。",
    "en": "About this site: articles are supplied by their authors and do not speak for the editors. Ask "
    "before reprinting any of them, and always name the source. Write to us about mistakes or rights, and "
    "we will answer within three working days. Thank you for reading.",
}


class Prose:
    def __init__(self, language="zh", seed=0):
        self.language, self.random = language, random.Random(f"{language}{seed}")
        self.space = "" if language == "zh" else " "
        self.footer = FOOTERS[language]

    def word(self):
        if self.language == "zh":
            return "".join(self.random.choices(_HAN, k=2))
        return "".join(self.random.choices(_SYLLABLES, k=self.random.randint(2, 3)))

    def sentence(self):
        words = self.space.join(self.word() for _ in range(self.random.randint(10, 14)))
        return words + ("。" if self.language == "zh" else ".")

    def text(self, sentences=10):
        return self.join(*(self.sentence() for _ in range(sentences)))

    def join(self, *parts):
        return self.space.join(parts)

    def edited(self, text, share=0.08):
        """With this share of its words replaced."""
        return re.sub(
            r"[a-z]+|\w\w", lambda word: self.word() if self.random.random() < share else word[0], text
        )

    def misread(self, text, share=0.05):
        """With this share of its characters replaced, as by OCR."""
        return re.sub(r"\w", lambda found: self.word()[0] if self.random.random() < share else found[0], text)

    def shuffled(self, text):
        sentences = re.findall(r"[^ .。][^.。]*[.。]", text)
        self.random.shuffle(sentences)
        return self.join(*sentences)

    def records(self, count, sentences=10, **meta):
        return [{"id": f"d{number}", "text": self.text(sentences), **meta} for number in range(count)]


def verdicts(result):
    return [(match.id, match.relation) for match in result.matches]
