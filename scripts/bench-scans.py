#!/usr/bin/env python3
"""Prints invoices, scans them in simulation, and counts how many knowledge search finds by their number.

Usage: scripts/bench-scans.py PATH_TO_WERK. It needs LibreOffice, Tesseract, pdftoppm and `pip install pillow`.
A scan has 200 dpi, lies on any side, is up to 2 degrees askew, and has blur, noise and JPEG artefacts.
"""

import io
import json
import random
import resource
import subprocess
import sys
import tempfile
from email.message import EmailMessage
from pathlib import Path

from PIL import Image, ImageFilter

COUNT = 20
FONTS = ["serif", "sans-serif", "monospace"]
ITEMS = ["Montage der Regale", "Dübel 8 mm", "Wartung der Heizung", "Anfahrt", "Büromöbel", "Kabelkanal weiß"]
NUMBERS = ["RE-2026-{:04}", "2026/{:05}", "R{:07}", "4711{:04}"]


def invoice_html(number: str, rng: random.Random) -> str:
    prices = {item: rng.randint(500, 90_000) / 100 for item in rng.sample(ITEMS, 4)}
    prices["Gesamtbetrag"] = sum(prices.values())
    rows = "".join(f"<tr><td>{item}<td align=right>{price:.2f} EUR".replace(".", ",") for item, price in prices.items())
    style = f"p, td {{ font-family: {rng.choice(FONTS)}; font-size: {rng.choice([9, 10, 11])}pt }}"
    return f"""<html><meta charset="utf-8"><style>{style}</style><p>Rechnung</p><h1>Beispiel Handels GmbH</h1>
<table width="100%"><tr><td>Müller und Söhne KG<br>Hauptstraße 12<br>12345 Musterstadt
<td>Rechnungsnummer: {number}<br>Datum: 02.03.2026<br>Kundennummer: {rng.randint(10_000, 99_999)}</table>
<p>Sehr geehrte Damen und Herren, für unsere Leistungen berechnen wir Ihnen:</p>
<table width="100%" border="{rng.choice([0, 1])}">{rows}</table>
<p>Bitte überweisen Sie den Betrag innerhalb von 14 Tagen auf das Konto DE89 3704 0044 0532 0130 00.</p>"""


def scan(pdf: Path, degrees: float) -> Image.Image:
    pixels = subprocess.run(["pdftoppm", "-r", "200", "-gray", "-l", "1", pdf], check=True, capture_output=True).stdout
    page = Image.open(io.BytesIO(pixels)).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    return Image.blend(page.filter(ImageFilter.GaussianBlur(0.6)), Image.effect_noise(page.size, 64), 0.12)


def save(page: Image.Image, stem: Path, kind: str) -> None:
    """Saves a page as a JPEG, a TIFF, a PDF, or a PDF inside a mail."""
    if kind == "tif":
        page.point(lambda shade: 255 * (shade > 160), "1").save(stem.with_suffix(".tif"), compression="group4")
        return
    encoded = io.BytesIO()
    page.save(encoded, "jpeg" if kind == "jpg" else "pdf", resolution=200, quality=60)
    data = encoded.getvalue()
    if kind == "eml":
        mail = EmailMessage()
        mail.set_content("Anbei der Scan.")
        mail.add_attachment(data, "application", "pdf", filename="scan.pdf")
        data = bytes(mail)
    stem.with_suffix("." + kind).write_bytes(data)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(werk: Path, project: Path) -> None:
    rng, source = random.Random(1), project / "knowledge" / "post"
    source.mkdir(parents=True)
    (project / "werk.yaml").write_text("{}\n")
    serials = rng.sample(range(100, 999), COUNT)
    numbers = {f"scan-{chr(ord('a') + i)}": rng.choice(NUMBERS).format(n) for i, n in enumerate(serials)}
    for name, number in numbers.items():
        (project / f"{name}.html").write_text(invoice_html(number, rng))
    profile = f"-env:UserInstallation={(project / 'profile').as_uri()}"
    pages = [f"{name}.html" for name in numbers]
    command = ["soffice", profile, "--infilter=HTML (StarWriter)", "--convert-to", "pdf", *pages]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    for i, name in enumerate(numbers):
        page = scan(project / f"{name}.pdf", 90 * (i % 4) + rng.uniform(-2, 2))
        save(page, source / name, ["pdf", "jpg", "tif", "eml", "pdf"][i % 5])

    def run(*args: str) -> str:
        return subprocess.run([werk, *args], cwd=project, check=True, capture_output=True, text=True).stdout

    before = cpu_seconds()
    run("index")
    print(f"{(cpu_seconds() - before) / COUNT:.1f} s of CPU time a page")
    found = 0
    for name, number in numbers.items():
        hits = json.loads(run("search", "post", number, "--json"))
        if hits and hits[0]["document"].startswith(name) and number in hits[0]["text"]:
            found += 1
        else:
            print(f"{name}: {number} is not in the first hit")
    print(f"{found} of {COUNT} are the first hit for their number")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(sys.argv[1]).resolve(), Path(folder))
