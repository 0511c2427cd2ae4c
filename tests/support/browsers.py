"""Headless Chromium and Firefox, for tests that use a page as a reader would.

A test module imports the fixtures that it needs: `from support.browsers import browser, open_page`.
"""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver

DESKTOP, PHONE = (1280, 1000), (375, 740)

_USER_NAMESPACES = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        pytest.skip(f"{' or '.join(names)} is not on PATH")
    return found


def can_sandbox():
    """Chromium's sandbox does not run as root, nor under the AppArmor rules of Ubuntu 23.10 and later."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return not is_root and not (_USER_NAMESPACES.exists() and _USER_NAMESPACES.read_text().strip() == "1")


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "google-chrome")
    options.enable_bidi = True
    flags = "headless disable-gpu disable-quic disable-component-update disable-dev-shm-usage"
    for flag in flags.split() + ([] if can_sandbox() else ["no-sandbox"]):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.enable_bidi = True
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class Page:
    """The page that is open in a browser."""

    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def shown(self, selector):
        """The text of each element that a reader can see, with its spaces reduced to one."""
        return self.run(
            """return [...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())
                .map((each) => (each.innerText ?? each.textContent).replace(/\\s+/g, " ").trim())""",
            selector,
        )

    def click(self, selector, position=0):
        self.all(selector)[position].click()

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def resize(self, width, height):
        """Set the viewport, which can be narrower than the narrowest window."""
        self.browser.browsing_context.set_viewport(
            context=self.browser.current_window_handle, viewport={"width": width, "height": height}
        )

    def problems(self):
        """The script errors since the last call, and whatever a content security policy blocked."""
        return self.run("return window.problems.splice(0)")


_NOTE_PROBLEMS = """() => {
    window.problems = [];
    addEventListener("error", (event) => problems.push(event.message));
    addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
    addEventListener("securitypolicyviolation", (event) => problems.push(event.violatedDirective));
}"""


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(chromium, id="chromium"),
        pytest.param(firefox, id="firefox", marks=pytest.mark.extended),
    ],
)
def browser(request):
    with request.param() as driver:
        driver.script.add_preload_script(_NOTE_PROBLEMS)
        Page(driver).resize(*DESKTOP)
        yield driver


@pytest.fixture
def open_page(browser, tmp_path):
    """`open_page(html)` opens it from a file. Afterwards the page must have had no problems."""

    def opened(html):
        path = tmp_path / f"report-{len(list(tmp_path.glob('report-*')))}.html"
        path.write_text(html, encoding="utf-8")
        browser.get(path.as_uri())
        return Page(browser)

    page = Page(browser)
    page.resize(*DESKTOP)
    yield opened
    assert page.problems() == []
