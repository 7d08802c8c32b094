"""Drives Debian's Chromium headless, with DNS turned off so that a page can fetch nothing."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

WIDE, NARROW = 1200, 360


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def show(self, path, width=WIDE, scheme="light"):
        """Opens a page, and checks that it logs nothing and asks for nothing but itself."""
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        self.requests()
        address = Path(path).resolve().as_uri()
        self.driver.get(address)
        assert self.driver.get_log("browser") == []
        assert self.requests() == [address]

    def requests(self):
        log = [
            json.loads(each["message"])["message"] for each in self.driver.get_log("performance")
        ]
        sent = [each["params"] for each in log if each["method"] == "Network.requestWillBeSent"]
        return [each["request"]["url"] for each in sent if each["request"]["url"] != "data:,"]

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def each(self, selector, expression="e.textContent"):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => {expression})")

    def press(self, key):
        self.driver.switch_to.active_element.send_keys(key)

    def overflows(self):
        root = "document.documentElement"
        return self.value(f"{root}.scrollWidth > {root}.clientWidth")


@contextlib.contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")
    if not shutil.which("chromedriver"):
        pytest.skip("needs the package chromium-driver")
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless",
        "--no-sandbox",  # Chromium's sandbox refuses to run as root
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield Browser(driver)
