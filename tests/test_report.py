import base64
import json
import re
from html.parser import HTMLParser

import numpy as np
from PIL import Image

from ifs_jax import InputError, load
from ifs_jax.commands.saving import Results
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.inference.answer import Answer, RunnerUp


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_names_stay_text_nothing_is_fetched_and_downloads_hold_the_systems(tmp_path):
    name = "<img src=x onerror=\"a('b')\">&amp;{{ 1 }}"
    koch, fern = load("Koch curve"), load("Barnsley fern")
    results, picture = Results(tmp_path), Image.new("RGB", (64, 64))
    results.add(
        tmp_path / f"{name}.png",
        picture,
        Answer("approximate", 0.5, koch, (0, 0, 64, 64), 1, (), (RunnerUp(fern, 0.4),)),
    )
    results.add(tmp_path / "blank\udce9.png", picture, Answer("none", 0, None, (0, 0, 64, 64), 1))
    results.add_error(tmp_path / "bad.png", InputError("</section><script>"))
    results.write_page()
    page = Parsed((tmp_path / "report.html").read_text("utf-8"))
    assert {f"{tmp_path}/{name}.png", "</section><script>", "Runner-up, score 0.400", "F -> F+F--F+F"} <= {
        line for text in page.texts for line in text.split("\n")
    }
    addresses = [value for _, attributes in page.tags for key, value in attributes.items() if key in ("src", "href")]
    assert all(re.match("data:|#picture-", address) for address in addresses)
    assert [tag for tag, _ in page.tags].count("img") == 5 and "script" not in dict(page.tags)
    files = {
        each["download"]: base64.b64decode(each["href"].split(",")[1]) for _, each in page.tags if "download" in each
    }
    assert list(files) == [name + ending for ending in (".json", ".l", ".svg", "-other-1.json")]
    assert [system_from_dict(json.loads(files[name + ending])) for ending in (".json", "-other-1.json")] == [koch, fern]


def test_the_worst_picture_keeps_the_page_light_and_a_second_run_keeps_the_first(tmp_path):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8))
    for _ in range(2):
        results = Results(tmp_path)
        results.add(tmp_path / "a.png", noise, Answer("match", 1, load(-0.8 + 0.156j), (0, 0, 400, 400), 1))
        results.write_page()
    assert {file.stem for file in tmp_path.glob("*.html")} == {"report", "report-2"}
    assert (tmp_path / "report.html").stat().st_size < 70_000
