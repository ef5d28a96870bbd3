"""Headless Chromium. Any test fails if its page logs an error or asks another host for anything."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
expect.set_options(timeout=30_000)


# Not for the whole run: while Playwright is open, its event loop keeps others from starting.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is absent")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, server, make_server):
    """Opens a path. `refusals` are the statuses that the test means to provoke.

    It asks for `make_server` so that its pages close before a test's own server does.
    """
    faults = []

    def opened(path, on=server, refusals=(), **options):
        if on.key:
            options["http_credentials"] = {"username": "", "password": on.key}
        options.setdefault("viewport", {"width": 1440, "height": 900})
        context = browser.new_context(base_url=on.url, reduced_motion="reduce", **options)
        stack.callback(context.close)
        page = context.new_page()

        def logged(message):
            if not any(f"status of {status}" in message.text for status in refusals):
                faults.append(message.text)

        def asked(request):
            if not request.url.startswith((f"{on.url}/", "data:", "blob:")):
                faults.append(request.url)

        page.on("console", logged)
        page.on("request", asked)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda d: d.accept() if d.type == "confirm" else faults.append(d.message))
        page.goto(path)
        return page

    with ExitStack() as stack:
        yield opened
    assert not faults
