import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, port):
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    root = f"http://127.0.0.1:{port}/"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(root) or faults.append(sent.url))
    page.goto(root)
    expect(page.locator("[aria-busy=false]")).to_have_count(4)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not faults
    page.close()


def test_the_bars_follow_the_word(page):
    page.fill("#word", "schön")
    expect(page.locator("#languages li").first).to_contain_text("German")
    page.fill("#word", "42")
    expect(page.locator("#languages li:visible")).to_have_count(0)


def test_a_typo_after_markup_and_astral_characters_is_accepted_by_keyboard(page):
    before = "<img src=x onerror=alert(1)>😀𠮷" + "w" * 80 + "\n"
    page.fill("#prose", before + "他跟我说他很高心。")
    expect(page.locator("#marked")).to_contain_text("<img src=x")
    expect(page.locator("#marked button")).to_have_text(["心"])
    assert page.locator("img").count() == 0
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#prose")).to_have_value(before + "他跟我说他很高兴。")
    expect(page.locator("#prose")).to_be_focused()


def test_a_click_fills_a_blank(page):
    page.fill("#gapped", "😀我们明天去图_馆看书")
    page.click("#blanks button[value=书]")
    expect(page.locator("#gapped")).to_have_value("😀我们明天去图书馆看书")


def test_enter_picks_for_the_pinyin_as_typed_so_far(page):
    page.fill("#written", "我们去")
    page.fill("#pinyin", "")
    page.keyboard.type("tushuguan\n")
    expect(page.locator("#written")).to_have_value("我们去图书馆")
    page.fill("#pinyin", "vvv")
    expect(page.locator("#complete [role=status]")).to_contain_text("not pinyin")


def test_an_input_method_is_left_alone_until_it_commits(page):
    page.fill("#word", "")
    expect(page.locator("#languages li:visible")).to_have_count(0)
    asked, keyboard = [], page.context.new_cdp_session(page)
    page.on("request", lambda sent: asked.append(sent.post_data_json["text"]))
    composing = {"text": "konn", "selectionStart": 4, "selectionEnd": 4}
    keyboard.send("Input.imeSetComposition", composing)
    keyboard.send("Input.insertText", {"text": "こんにちは"})
    expect(page.locator("#languages li").first).to_contain_text("Japanese")
    assert set(asked) == {"こんにちは"}
