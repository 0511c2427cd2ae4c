"""Time reading a PDF beside PDFium's bare extraction of the same file.

python benchmarks/pdf_reading.py --megabytes 10
python benchmarks/pdf_reading.py --file thesis.pdf
"""

import argparse
import random
import statistics
import string
import tempfile
import time
import zlib
from pathlib import Path

import pypdfium2

import esdup


def made_up_pdf(megabytes):
    """Pages of 50 lines of made-up words, compressed as a word processor would."""
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects, size = [b"<</Type/Catalog/Pages 2 0 R>>", b""], 0
    while size < megabytes * 2**20:
        lines = "".join(f"({' '.join(rng.choices(words, k=13))}) ' " for _ in range(50))
        stream = zlib.compress(f"BT /F 10 Tf 14 TL 50 780 Td {lines} ET".encode())
        page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R{font}>>"
        content = b"<</Length %d/Filter/FlateDecode>> stream\n%s\nendstream" % (len(stream), stream)
        objects += [page.encode(), content]
        size += len(page) + len(content) + 80
    pages = [f"{number} 0 R" for number in range(3, len(objects), 2)]
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(pages)}]>>".encode()
    data, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj %s endobj\n" % (number, body)
    count = len(objects) + 1
    table = b"xref\n0 %d\n0000000000 65535 f \n%s" % (count, b"".join(offsets))
    return (
        bytes(data) + table + b"trailer <</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (count, len(data))
    )


def bare(path):
    with pypdfium2.PdfDocument(path) as document:
        for page in document:
            page.get_textpage().get_text_range()
            page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=10)
    parser.add_argument("--file", type=Path, help="A PDF of your own, in place of a made-up one.")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.file or Path(folder, "made-up.pdf")
        if not arguments.file:
            path.write_bytes(made_up_pdf(arguments.megabytes))
        readers = {"PDFium alone": bare, "esdup": lambda path: list(esdup.read([path]))}
        times = {name: [] for name in readers}
        for _ in range(arguments.runs):
            for name, reader in readers.items():
                start = time.process_time()
                reader(path)
                times[name].append(time.process_time() - start)
    theirs, ours = map(statistics.median, times.values())
    print(f"CPU seconds: PDFium alone {theirs:.2f}, esdup {ours:.2f}, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
