"""Headless Chromium."""

from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from tests.support.programs import find_program

HOSTILE = [
    "<script>window.broken = 1</script>",
    "<img src=x onerror='window.broken = 1'> **<b>bold</b>** `<i>code</i>`",
    "</script><!-- <svg onload=window.broken=1> &amp; $script [here](javascript:window.broken=1)",
]


@asynccontextmanager
async def chromium(allowing=None):
    """Yields a function that opens an address in a browser of its own. A page's error fails."""
    program = find_program("chromium", "google-chrome", "chromium-browser")
    errors = []

    async def visit(address, **options):
        page = await (await browser.new_context(**options)).new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        await page.goto(address)
        return page

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        yield visit
        await browser.close()
    assert not [error for error in errors if not (allowing and allowing in str(error))]


async def stayed_text(page, within):
    made = await page.locator(f"{within} :is(script, img, svg, b, i, a)").count()
    return not made and not await page.evaluate("window.broken")


async def fits(page):
    return await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
