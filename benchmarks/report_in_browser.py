"""Opens a report in Chromium: its weight, its loading time, and whether its pictures, names and downloads work.

python -m benchmarks.report_in_browser REPORT.html [--screenshot=FILE.png]

It needs playwright, and chromium on the PATH.
"""

import argparse
import shutil
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import ifs_jax

_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_DECODE = """async () => (await Promise.allSettled([...document.images].map(
    image => { image.loading = "eager"; return image.decode(); }))).filter(each => each.status != "fulfilled").length"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    address, faults = options.report.resolve().as_uri(), list[str]()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS).new_page()
        page.on("request", lambda it: None if it.url.startswith(("data:", address)) else faults.append(it.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        started = time.perf_counter()
        page.goto(address)
        seconds, names = time.perf_counter() - started, page.locator("h2").all_text_contents()
        print(f"{len(names)} pictures, {options.report.stat().st_size / 1e6:.1f} MB, loaded in {seconds:.2f} s")
        print(f"{page.evaluate(_DECODE)} of {page.locator('img').count()} images are broken")
        print(f"{sum(not Path(name).exists() for name in names)} headings are not the name of a file")
        for link in page.locator("a[download$='.json']").all()[:10]:
            with page.expect_download() as download:
                link.click()
            print(f"downloaded {download.value.suggested_filename}: {ifs_jax.load(download.value.path()).family}")
        print(f"requests, messages and dialogs: {faults}")
        if options.screenshot:
            page.set_viewport_size({"width": 1100, "height": 2400})
            page.evaluate("scrollTo(0, 0)")
            page.screenshot(path=options.screenshot)


if __name__ == "__main__":
    main()
