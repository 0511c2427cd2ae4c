"""Office's formulae in plain notation, such as `1/2`, `√(12)` and `x^2`."""

import re
from xml.etree.ElementTree import Element

from esdup.pages.inline import fraction, joined, root, scripted
from esdup.reading.symbols import PRIVATE_SYMBOLS

_FIELD_SWITCH = re.compile(r"\\([fr])\s*\(((?:[^()\\]|\([^()\\]*\))*)\)", re.IGNORECASE)
_RUBY_FIELD = re.compile(r"\\\* *jc\d.*[,;]([^,;()]*)\)\s*$", re.DOTALL)
_LONGEST_FIELD = 2000


def formula_text(element: Element) -> str:
    """An element of Office Math Markup."""

    def part(name: str) -> str:
        child = element.find(name)
        return "" if child is None else formula_text(child)

    def each(name: str) -> list[str]:
        return [formula_text(child) for child in element.findall(name)]

    def setting(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", default)

    match element.tag:
        case "t":
            return (element.text or "").translate(PRIVATE_SYMBOLS)
        case "del" | "moveFrom":
            return ""
        case "f" if setting("type", "bar") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return fraction(part("num"), part("den"))
        case "rad":
            return root(part("e"), part("deg"))
        case "sSup" | "sSub" | "sSubSup":
            return scripted(_base(part("e")), part("sub"), part("sup"))
        case "sPre":
            return f"{scripted('', part('sub'), part('sup'))} {part('e')}"
        case "nary":
            return f"{scripted(setting('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "limLow":
            return scripted(part("e"), part("lim"))
        case "limUpp":
            return scripted(part("e"), upper=part("lim"))
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(each("e")) + setting("endChr", ")")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "acc":
            accent = setting("chr", "\u0302")
            return (
                f"\\{_ACCENTS.get(accent, f'accent{ord(accent[0]):x}' if accent else 'hat')}{{{part('e')}}}"
            )
        case "bar":
            return f"\\{'over' if setting('pos', 'bot') == 'top' else 'under'}line{{{part('e')}}}"
        case "m":
            return "; ".join(each("mr"))
        case "mr" | "eqArr":
            return ", ".join(each("e"))
        case "oMathPara":
            return "\n".join(each("oMath"))
    # Editors cut a formula's text anywhere, so only the boundaries of its structures may part two figures.
    parts = [""]
    for child in element:
        if child.tag in ("r", "t"):
            parts[-1] += formula_text(child)
        elif text := formula_text(child):
            parts += [text, ""]
    return joined(parts)


_ACCENTS = {
    "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot", "\u0308": "ddot",
    "\u20d7": "vec", "\u20d1": "vec",
}  # fmt: skip


def _base(text: str) -> str:
    """A power of a sum or of a fraction reaches all of it."""
    is_whole = not re.search(r"[-+−/^]", text) or (text[0] in "([{|" and text[-1] in ")]}|")
    return text if is_whole else f"({text})"


def field_formula(code: str) -> str:
    """The code of an EQ field, in which older Word files keep formulae: `\\f(1,2)` is a half.

    Fractions and roots are put in plain notation. Other switches stay as they are written.
    """
    if len(code) <= _LONGEST_FIELD and (ruby := _RUBY_FIELD.search(code)):
        return ruby[1]
    count = int(len(code) <= _LONGEST_FIELD)
    while count:
        code, count = _FIELD_SWITCH.subn(_switch_text, code)
    return code.strip()


def _switch_text(switch: re.Match[str]) -> str:
    first, _, second = switch[2].partition(",")
    if switch[1].lower() == "f":
        text = fraction(first, second)
    else:
        text = root(second, first) if second else root(first)
    before, after = switch.string[: switch.start()][-1:], switch.string[switch.end() :][:1]
    return " " * before.isalnum() + text + " " * after.isalnum()
