# SPDX-License-Identifier: GPL-2.0
"""The page, under a real browser's mouse and keyboard."""

from pathlib import Path

from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

from . import reader

ROW_PX = 18
CHART_LEFT_PX = 40
SCREEN = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
IS_IN_VIEW = """
    const part = document.querySelector(arguments[0]), { left, top } = part.getBoundingClientRect();
    return part.contains(document.elementFromPoint(left + 4, top + 4));
"""


class Page:
    def __init__(self, browser: Chrome, arguments: str) -> None:
        reader.run(f"{arguments} -o flame.html")
        self.browser = browser
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SCREEN)
        browser.get_log("browser")
        self.open(Path("flame.html").resolve().as_uri())

    def open(self, address: str) -> None:
        self.browser.get("about:blank")
        self.browser.get(address)

    def go(self, view: str) -> None:
        """Types a view into the address, which loads nothing."""
        self.browser.execute_async_script(
            "addEventListener('popstate', () => arguments[1](), { once: true });"
            "history.replaceState(null, '', '#-'); location.hash = arguments[0]",
            view,
        )

    def back(self) -> None:
        self.browser.execute_async_script(
            "addEventListener('popstate', () => arguments[0](), { once: true }); history.back()"
        )

    def headline(self) -> str:
        return self.texts("#finding > *")[0].replace("µs", "us")

    def click(self, selector: str) -> None:
        self.browser.find_element(By.CSS_SELECTOR, selector).click()

    def is_in_view(self, selector: str) -> bool:
        return bool(self.browser.execute_script(IS_IN_VIEW, selector))

    def focused(self) -> str:
        return str(self.browser.execute_script("return document.activeElement.textContent"))

    def tab_to(self, selector: str) -> None:
        for _ in range(40):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element in self.all(selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def rows(self, table: str) -> list[list[str]]:
        assert self.browser.get_log("browser") == []
        return list(self.browser.execute_script(
            "return Array.from(document.querySelectorAll(`#${arguments[0]} tbody tr`),"
            "row => Array.from(row.cells, cell => cell.textContent.replace('µs', 'us')))",
            table,
        ))

    def part(self, name: str) -> WebElement:
        return self.browser.find_element(By.ID, name)

    def all(self, selector: str) -> list[WebElement]:
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector: str) -> list[str]:
        assert self.browser.get_log("browser") == []
        return list(self.browser.execute_script(
            "return Array.from(document.querySelectorAll(arguments[0]), e => e.textContent)",
            selector,
        ))

    def shares(self, row: int) -> dict[str, float]:
        """How much of the width each box of a row takes."""
        assert self.browser.get_log("browser") == []
        return dict(
            self.browser.execute_script(
                "return Array.from(graph.children).filter(box => box.offsetTop === arguments[0])"
                ".map(box => [box.textContent, box.offsetWidth / graph.offsetWidth])",
                row * ROW_PX,
            )
        )

    def box(self, name: str) -> WebElement:
        return self.browser.find_element(By.XPATH, f"//div[@id='graph']/div[text()='{name}']")

    def tip(self, name: str) -> str:
        ActionChains(self.browser, duration=0).move_to_element(self.box(name)).perform()
        return self.part("tip").text

    def cause(self, name: str) -> WebElement:
        return self.browser.find_element(By.CSS_SELECTOR, f"[data-cause='{name}']")

    def table(self) -> dict[str, list[str]]:
        return {name: figures for name, *figures in self.rows("table")}

    def click_row(self, name: str) -> None:
        self.all("#table tbody tr")[list(self.table()).index(name)].click()

    def _over_chart(self, actions: ActionChains, fraction: float) -> ActionChains:
        width = self.part("chart").rect["width"]
        x = CHART_LEFT_PX + fraction * (width - CHART_LEFT_PX) - width / 2
        return actions.move_to_element_with_offset(self.part("chart"), round(x), 20)

    def point(self, fraction: float) -> str:
        self._over_chart(ActionChains(self.browser, duration=0), fraction).perform()
        return self.part("tip").text

    def drag(self, begin: float, end: float) -> None:
        """Both are fractions of the chart's width."""
        actions = self._over_chart(ActionChains(self.browser, duration=0), begin).click_and_hold()
        self._over_chart(actions, end).release().perform()

    def press(self, *keys: str, holding: str | None = None) -> None:
        actions = ActionChains(self.browser, duration=0)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()
