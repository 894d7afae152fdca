"""Chromium and Firefox, driven as a reader would drive them. Any error in a page's script fails the test."""

import shutil
from contextlib import suppress

import pytest

webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium: install kbr[test]")

from selenium.common.exceptions import StaleElementReferenceException, TimeoutException  # noqa: E402
from selenium.webdriver.support.ui import Select, WebDriverWait  # noqa: E402

Keys = webdriver.Keys
in_both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)

PATIENCE = 60  # seconds, which only a failing test waits for
DESKTOP, PHONE = (1360, 900), (380, 700)
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--disable-dev-shm-usage"]


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"needs a browser and its driver: put {names[0]} on PATH")


def start_chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program("chromium", "chromium-browser"), True
    for argument in ["--headless", "--no-sandbox", *QUIET]:  # its sandbox does not start in a container
        options.add_argument(argument)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def start_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program("firefox-esr", "firefox"), True
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Browser:
    def __init__(self, name, downloads):
        self.driver = {"chromium": start_chromium, "firefox": start_firefox}[name](downloads)
        self.downloads, self.errors = downloads, []
        self.driver.script.add_javascript_error_handler(self.errors.append)
        self.blank = self.current = self.driver.current_window_handle

    def open(self, address, size=DESKTOP):
        self.driver.switch_to.new_window("tab")
        self.current = self.driver.current_window_handle
        tab = Tab(self, self.current)
        tab.resize(size)
        tab.go(address)
        return tab

    def tidy(self):
        """Close the tabs of a test, and forget what they stored."""
        for handle in set(self.driver.window_handles) - {self.blank}:
            self.driver.switch_to.window(handle)
            self.driver.execute_script("localStorage.clear()")
            self.driver.close()
        self.driver.switch_to.window(self.blank)
        errors, self.errors[:] = list(self.errors), []
        assert errors == []


class Tab:
    """Elements are named by CSS selectors. Whatever looks at the page waits until it is as expected."""

    def __init__(self, browser, handle):
        self.browser, self.handle = browser, handle

    @property
    def driver(self):
        if self.browser.current != self.handle:
            self.browser.driver.switch_to.window(self.handle)
            self.browser.current = self.handle
        return self.browser.driver

    def go(self, address=None):
        self.driver.get(address) if address else self.driver.refresh()
        self.shows("#loading:not([hidden])", [])

    def resize(self, size):
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.driver.browsing_context.set_viewport(context=self.handle, viewport=viewport)

    def run(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def until(self, condition):
        wait = WebDriverWait(self.driver, PATIENCE, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def texts(self, selector):
        texts = self.run("[...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)
        return [" ".join(text.split()) for text in texts]

    def shows(self, selector, expected):
        """A list is the whole text of each element, and a string is part of the text of one."""

        def is_so():
            texts = self.texts(selector)
            return texts == expected if isinstance(expected, list) else any(expected in t for t in texts)

        with suppress(TimeoutException):
            return self.until(is_so)
        pytest.fail(f"{selector} shows {self.texts(selector)}, not {expected!r}")

    def find(self, selector, text=None):
        """The first such element, or the one with just this text."""
        script = """[...document.querySelectorAll(arguments[0])].find((e) =>
            arguments[1] === null || e.textContent.replace(/\\s+/g, " ").trim() === arguments[1])"""
        with suppress(TimeoutException):
            return self.until(lambda: self.run(script, selector, text))
        pytest.fail(f"There is no {selector} {text or ''} among {self.texts(selector)[:20]}")

    def reach(self, selector, text=None):
        element = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def click(self, selector, text=None):
        self.until(lambda: self.reach(selector, text).click() or True)

    def double_click(self, selector, text=None):
        """The second click falls on whatever is then under the pointer.

        A script sends it, since a busy driver's own comes too late to count as part of a double click.
        """
        element = self.reach(selector, text)
        box = self.run("arguments[0].getClientRects()[0].toJSON()", element)
        self.pointer().click(element).perform()
        script = """document.elementFromPoint(...arguments)
            .dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 2}))"""
        self.run(script, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def type(self, selector, *keys):
        """In place of what the field holds."""
        self.reach(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(Keys.DELETE, *keys)

    def choose(self, selector, text):
        Select(self.reach(selector)).select_by_visible_text(text)

    def pointer(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.pointer().send_keys(*keys).perform()

    def box(self, selector):
        return self.run("arguments[0].getBoundingClientRect().toJSON()", self.find(selector))

    def cut_off(self):
        """The text of each visible element that reaches past the side of the window."""
        return self.run("""[...document.querySelectorAll("body *:not(svg *)")].filter((e) =>
            e.checkVisibility() && e.getBoundingClientRect().right > document.documentElement.clientWidth + 1
        ).map((e) => e.textContent.trim().slice(0, 40))""")

    def has_focus_in_sight(self):
        """Whether some element has the focus, and nothing covers it."""
        return self.run("""((e, box = e.getClientRects()[0]) => e !== document.body
            && e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))
        )(document.activeElement)""")

    def open_rule(self, section, text):
        self.type(f"#{section} [name=search]", text)
        self.click(f"#{section} tbody a.rule", text)
        self.shows("dialog[open] .subject", text)

    def download(self, selector, name):
        path = self.browser.downloads / name
        path.unlink(missing_ok=True)
        self.click(selector)
        self.until(lambda: path.exists() and path.stat().st_size and not list(path.parent.glob("*.part")))
        return path
