"""Make the README's picture: the sample conversation in the web room.

python benchmarks/screenshot.py [--out docs/room.png] [--generator NAME] [--dark] [--phone]
"""

import argparse
import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

PHONE, DESK = {"width": 390, "height": 800}, {"width": 1100, "height": 1250}


def main(out: str, generator: str, dark: bool, phone: bool) -> None:
    options = ["--port", "0", "--mode", "help", "--generator", generator, "--no-browser"]
    command = [sys.executable, "-m", "bot", "web", *options]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as room,
        sync_playwright() as playwright,
    ):
        try:
            address = next(line for line in room.stdout if "http://" in line).split()[-1]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
                viewport=PHONE if phone else DESK,
                device_scale_factor=1.5,
                color_scheme="dark" if dark else "light",
            )
            page.set_default_timeout(120_000)
            page.goto(address)
            page.get_by_role("button", name="Play a sample").click()
            page.locator(".message.own").nth(3).wait_for()
            page.locator(".message", has_text="Nothing is waiting").wait_for()
            page.locator(".message", has_text="I'll back up").first.locator(".verdict").click()
            page.locator("#text").click()
            page.locator(".message").last.scroll_into_view_if_needed()
            page.wait_for_timeout(3000)
            page.screenshot(path=out)
        finally:
            room.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="docs/room.png")
    parser.add_argument("--generator", default="none")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--phone", action="store_true")
    main(**vars(parser.parse_args()))
