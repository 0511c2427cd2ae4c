"""The characters of the Symbol font, which Word files and PDFs give by their place in that font."""

# Adobe's Symbol encoding, from 0x20 and from 0xA0. A space after the first stands for a place left as it is.
_LOWER = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_UPPER = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
_PRIVATE_START = 0xF000

SYMBOL_FONT = dict(enumerate(_LOWER, 0x20)) | {
    place: character for place, character in enumerate(_UPPER, 0xA0) if character != " "
}
"""For `str.translate`, over text that is set in the Symbol font."""

PRIVATE_SYMBOLS = {_PRIVATE_START + place: character for place, character in SYMBOL_FONT.items()}
"""The same, at the private code points that Windows gives to the characters of a symbol font."""
