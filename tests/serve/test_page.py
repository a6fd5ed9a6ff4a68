"""The page in a browser. A stand-in server answers when, and in the order that, a test chooses."""

import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import jaxlang.serve

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")
expect.set_options(timeout=60_000)

PACKAGE = Path(jaxlang.serve.__file__).parent
TYPOS = {"(?<=高)心": "兴", "(?<=训)连": "练", "(?<=图)(?=馆)": "书", "(?<=的)的": ""}
ESSAY = "😀他很高心，去图馆。\n我的的模型训连了。"
CORRECTED = "😀他很高兴，去图书馆。\n我的模型训练了。"
PHONE = {"width": 360, "height": 700}
PHRASES = {"nihao": ["你好", "拟好"], "shijie": ["世界", "时节"], "": ["的", "了"]}


def candidates(values):
    return [{"value": value, "probability": 0.5} for value in values]


class Server:
    def __init__(self, page):
        self.page, self.holding, self.held, self.asked = page, False, [], []
        self.large = {"name": "large", "kind": "chinese", "loaded": False}
        page.route("**/*", self.receive)

    def receive(self, route):
        address = urlsplit(route.request.url)
        assert address.netloc == "localhost"
        path = address.path.removeprefix("/prefix/")
        if route.request.method == "POST":
            self.asked.append(route.request.post_data_json)
            self.held.append(route) if self.holding else self.answer(route)
        elif path == "health":
            route.fulfill(json={"models": [self.large | {"name": "chinese"}, self.large]})
        else:
            route.fulfill(path=PACKAGE / (path or "static/index.html"))

    def answer(self, route):
        fields = route.request.post_data_json
        text, pinyin = fields["text"], fields.get("pinyin")
        typos = [
            {"start": m.start(), "end": m.end(), "suggestion": right, "probability": 0.9}
            for wrong, right in TYPOS.items()
            for m in re.finditer(wrong, text)
        ]
        answer = {
            "typos": sorted(typos, key=lambda typo: typo["start"]),
            "blanks": [candidates("书画")] * text.count("_"),
            "language": text or None,
            "candidates": candidates([text] if pinyin is None else PHRASES.get(pinyin, "？")),
        }
        route.fulfill(json=answer)

    def wait(self, count=1):
        """Until this many requests are held. The page's pauses pass at once."""
        for _ in range(3_000):
            if len(self.held) >= count:
                return
            self.page.clock.run_for(500)
            self.page.wait_for_timeout(10)
        raise TimeoutError

    def release(self):
        """Answers the newest first."""
        self.holding = False
        while self.held:
            self.answer(self.held.pop())


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, at a phone's width. Its timers wait for the test to move the clock."""
    page = browser.new_page(viewport=PHONE, permissions=["clipboard-read", "clipboard-write"])
    page.clock.install(time=0)
    page.clock.pause_at(3_600)
    return page


@pytest.fixture
def server(tab):
    server, faults = Server(tab), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.goto("http://localhost/prefix/")
    expect(tab.locator("[aria-busy=false]")).to_have_count(4)
    yield server
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert not faults
    server.release()
    tab.evaluate("localStorage.clear(); Storage.prototype.setItem = () => {}")
    tab.unroute_all(behavior="ignoreErrors")


@pytest.fixture
def page(tab, server):
    """With the essay checked, and every later answer held back."""
    server.holding = True
    tab.fill("#prose", ESSAY)
    server.wait()
    server.release()
    expect(tab.locator("mark")).to_have_count(4)
    tab.keyboard.press("Control+Home")
    server.holding = True
    return tab


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def compose(page, text, commit=None):
    keyboard = page.context.new_cdp_session(page)
    selection = dict.fromkeys(["selectionStart", "selectionEnd"], len(text))
    keyboard.send("Input.imeSetComposition", {"text": text, **selection})
    if commit:
        keyboard.send("Input.insertText", {"text": commit})


def assert_marks(page, *found):
    expect(page.locator("mark")).to_have_text(list(found))
    lines = page.locator("#marked > div").all_text_contents()
    assert "\n".join(lines) == page.input_value("#prose")


def test_quick_accepts_all_apply_and_undo_one_by_one(page):
    expect(page.locator("#count")).to_have_text("Suggestion 1 of 4")
    press(page, *["Control+Enter"] * 5)
    assert page.input_value("#prose") == CORRECTED
    page.keyboard.type("abc")
    press(page, "Control+z", "Control+z")
    assert page.input_value("#prose") == CORRECTED.replace("练", "连")
    press(page, "Control+z", "Control+z", "Control+z")
    assert page.input_value("#prose") == ESSAY
    assert_marks(page, "心", "", "的", "连")
    press(page, "Control+Shift+z")
    assert page.input_value("#prose") == ESSAY.replace("心", "兴")


def test_a_double_click_is_one_change_and_an_answer_takes_no_focus(page, server):
    page.dblclick("#accept")
    assert page.input_value("#prose") == ESSAY.replace("心", "兴")
    server.wait()
    page.fill("#word", "")
    server.release()
    expect(page.locator("#check")).to_have_attribute("aria-busy", "false")
    page.keyboard.type("de")
    assert page.input_value("#word") == "de"


def test_a_double_click_on_a_listed_suggestion_accepts_that_one(page):
    page.set_viewport_size({"width": 1200, "height": 700})
    page.dblclick("#suggestions li >> nth=2")
    page.set_viewport_size(PHONE)
    assert page.input_value("#prose") == ESSAY.replace("的的", "的")


def test_a_paragraph_checked_again_gains_marks_only_in_its_changed_sentences(
    page, server, monkeypatch
):
    page.fill("#prose", "结点一。结点二，高心。结点三，图馆。")
    server.wait()
    server.release()
    assert_marks(page, "心", "")
    monkeypatch.setitem(TYPOS, "结", "节")  # As when the rest of the essay vouched for the term.
    server.holding = True
    press(page, "Control+Home", "Control+Enter")
    server.wait()
    server.release()
    assert_marks(page, "结", "")
    page.click("#accept-all")
    assert page.input_value("#prose") == "结点一。节点二，高兴。结点三，图书馆。"


def test_marks_stay_on_their_characters_while_an_older_text_is_checked(page, server):
    page.keyboard.type("<img src=x>")
    server.wait()
    compose(page, "nihao")
    assert_marks(page, "心", "", "的", "连")
    server.release()
    expect(page.locator("#check")).to_have_attribute("aria-busy", "false")
    assert_marks(page, "心", "", "的", "连")
    compose(page, "nihaoa", commit="你好啊")
    press(page, "Enter")
    page.click("#accept-all")
    assert page.input_value("#prose") == f"<img src=x>你好啊\n{CORRECTED}"
    page.click("#undo")
    assert_marks(page, "心", "", "的", "连")


def test_a_mark_goes_when_the_user_mends_its_typo(page):
    press(page, "Alt+ArrowDown", "Alt+ArrowDown", "ArrowLeft", "Backspace")
    assert page.input_value("#prose") == ESSAY.replace("的的", "的")
    assert_marks(page, "心", "", "连")


def test_only_a_changed_paragraph_is_checked_and_the_review_outlasts_a_reload(page, server):
    press(page, "Alt+ArrowUp")
    expect(page.locator("#leave")).to_have_text("Always leave 训连")
    page.press("#leave", "Enter")
    press(page, "Alt+ArrowDown", "Alt+ArrowDown", "Alt+Enter")
    assert_marks(page, "心", "")
    server.asked.clear()
    page.press("#prose", "Control+End")
    page.keyboard.insert_text("再训连，高心")
    server.wait()
    assert [fields["text"] for fields in server.asked] == ["我的的模型训连了。再训连，高心"]
    server.release()
    assert_marks(page, "心", "", "心")
    page.reload()
    assert_marks(page, "心", "", "心")
    page.goto("about:blank")
    page.go_back()
    assert_marks(page, "心", "", "心")
    page.click("#left button")
    assert_marks(page, "心", "", "连", "连", "心")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{ESSAY}再训连，高心"


def test_marks_do_not_change_where_lines_wrap(page, server):
    page.fill("#prose", "".join(f"{'一' * n}高心。“图馆”，训连 word 的的，" for n in range(20)))
    server.wait()
    server.release()
    expect(page.locator("mark")).to_have_count(80)
    tops = """() => {
      const walker = document.createTreeWalker(marked, NodeFilter.SHOW_TEXT), tops = [];
      for (let node; (node = walker.nextNode()); ) for (let i = 0; i < node.length; i++) {
        const range = new Range();
        range.setStart(node, i), range.setEnd(node, i + 1);
        tops.push(range.getBoundingClientRect().top);
      }
      return tops;
    }"""
    with_marks = page.evaluate(tops)
    assert page.evaluate("prose.scrollHeight == marked.offsetHeight")
    page.evaluate("marked.firstChild.textContent = prose.value")
    assert page.evaluate(tops) == with_marks


def test_the_large_model_shows_its_progress(page, server):
    server.large["progress"] = {"stage": "Downloading", "done": 1, "total": 4}
    page.select_option("#model", "large")
    server.wait()
    page.clock.run_for(500)
    expect(page.locator("#check [role=status]")).to_have_text("Downloading25%")
    assert page.evaluate("document.querySelector('progress').value") == 0.25
    server.release()
    expect(page.locator("#check")).to_have_attribute("aria-busy", "false")
    assert server.asked[-1] == {"text": ESSAY, "model": "large"}


def test_a_hang_an_outage_and_a_proxys_error_are_told_and_retried(tab, server):
    status, server.holding = tab.locator("#detect [role=status]"), True
    tab.fill("#word", "de")
    server.wait()
    expect(tab.locator("#detect")).to_have_attribute("aria-busy", "true")
    tab.clock.run_for(15_000)
    expect(status).to_contain_text("took too long")
    server.wait(2)
    server.held.pop().abort()
    expect(status).to_contain_text("cannot be reached")
    server.wait(2)
    server.held.pop().fulfill(status=502, body="<h1>Bad Gateway</h1>")
    expect(status).to_contain_text("The server is not available (error 502).")
    server.wait(2)
    server.held.pop().fulfill(status=400, json={"error": "a cause"})
    expect(status).to_contain_text("a cause")
    server.release()
    status.get_by_role("button", name="Retry").click()
    expect(tab.locator("#languages li")).to_contain_text(["German"])


def test_picks_typed_ahead_of_the_answers_are_each_written_once(tab, server):
    tab.fill("#written", "")
    server.holding = True
    tab.fill("#pinyin", "")
    tab.keyboard.type("nihao1shijie2nihao\nshi")
    server.release()
    expect(tab.locator("#candidates button")).to_have_text(["？50%"])
    assert (tab.input_value("#written"), tab.input_value("#pinyin")) == ("你好时节你好", "shi")
    tab.keyboard.type("jie")
    tab.dblclick("#candidates:not(.stale) button[value=世界]")
    expect(tab.locator("#candidates:not(.stale) button").first).to_contain_text("的")
    assert tab.input_value("#written") == "你好时节你好世界"
    press(tab, "Control+z")
    assert (tab.input_value("#written"), tab.input_value("#pinyin")) == ("你好时节你好", "shijie")


def test_tones_shortcuts_and_input_methods_pick_nothing(tab, server):
    tab.fill("#written", "")
    tab.fill("#pinyin", "")
    tab.keyboard.type("ni3hao3 2024nian")
    assert tab.input_value("#pinyin") == "ni3hao3 2024nian"
    tab.fill("#pinyin", "nihao")
    press(tab, "Control+1")
    tab.fill("#pinyin", "")
    compose(tab, "women")
    tab.dispatch_event("#pinyin", "keydown", {"key": "1", "isComposing": True})
    compose(tab, "women", commit="我們")
    expect(tab.locator("#written")).to_have_value("我們")
    assert "women" not in [fields.get("pinyin") for fields in server.asked]


def test_blanks_are_filled_without_waiting_but_never_from_an_older_text(tab, server):
    tab.fill("#gapped", "😀图_馆的_")
    expect(tab.locator("#blanks .choices")).to_have_count(2)
    server.holding = True
    tab.dblclick("#blanks button[value=书] >> nth=0")
    assert tab.input_value("#gapped") == "😀图书馆的_"
    tab.press("#blanks button[value=画]", "Enter")
    assert tab.input_value("#gapped") == "😀图书馆的画"
    server.holding = False
    press(tab, "Control+z")
    expect(tab.locator("#blanks .choices")).to_have_count(1)
    server.holding = True
    tab.fill("#gapped", "别的_")
    tab.press("#blanks button[value=画]", "Enter")
    assert tab.input_value("#gapped") == "别的_"


def test_the_page_works_with_the_real_server(browser, port):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(f"http://127.0.0.1:{port}/")
    expect(page.locator("#count")).to_have_text("Suggestion 1 of 2")
    page.click("#accept-all")
    assert page.input_value("#prose") == "这个模型训练了三天，他跟我说他很高兴。"
    page.press("#pinyin", "Enter")
    expect(page.locator("#written")).to_have_value("我在北京大学")
    page.click("#blanks button[value=举]")
    page.fill("#word", "schön")
    expect(page.locator("#languages li").first).to_contain_text("German")
    assert not faults
