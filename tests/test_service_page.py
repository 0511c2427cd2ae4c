"""Each job on the web page, done in a real browser."""

import csv
import re
import tomllib
from importlib.resources import files

import pytest
from selenium.webdriver import ActionChains, Keys
from support import browsers
from support.service import EXAMPLES, Service, wait_until

import esdup
from esdup.output import labels

DRAFT = (EXAMPLES / "draft.txt").read_text("utf-8")
LIBRARY = sorted((EXAMPLES / "library").iterdir())
MARKUP = "\"'></textarea></script><img src=x onerror=document.title=1><script>document.title=1</script>"
TOKEN, READER = "editor-0123456789abcdef", "reader-0123456789abcdef"

_NOTE_PROBLEMS = """
    window.problems = [];
    addEventListener("error", (event) => problems.push(event.message));
    addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
    addEventListener("securitypolicyviolation", (event) => problems.push(event.violatedDirective));
"""
_DROP = """
    const transfer = new DataTransfer();
    for (const [name, text] of arguments[1]) transfer.items.add(new File([text], name));
    const event = new DragEvent("drop", { dataTransfer: transfer, bubbles: true, cancelable: true });
    document.querySelector(arguments[0]).dispatchEvent(event);
"""


class Desk(browsers.Page):
    """The page, with the steps that its jobs share."""

    def __init__(self, browser, downloads):
        super().__init__(browser)
        self.downloads = downloads

    def visit(self, service, view):
        self.browser.get("about:blank")
        self.browser.get(f"{service.url}/#{view}")
        wait_until(lambda: self.all("body.ready"))
        return self

    def until(self, selector, words=""):
        """The texts of what is shown, once there is some with these words."""
        return wait_until(lambda: (found := self.shown(selector)) and words in " ".join(found) and found)

    def paste(self, selector, text):
        self.run("document.querySelector(arguments[0]).value = arguments[1]", selector, text)

    def choose(self, selector, *paths):
        self.all(f"{selector} input[type=file]")[0].send_keys("\n".join(map(str, paths)))

    def drop(self, selector, *named_texts):
        self.run(_DROP, selector, named_texts)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def in_report(self, selector):
        self.browser.switch_to.frame(wait_until(lambda: self.all("section:not([hidden]) iframe"))[0])
        try:
            return self.until(selector)
        finally:
            self.browser.switch_to.default_content()

    def download(self, selector, name):
        self.click(selector)
        wait_until((self.downloads / name).exists)
        return self.downloads / name


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as driver:
        driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": _NOTE_PROBLEMS})
        yield driver


@pytest.fixture
def desk(chromium, tmp_path):
    chromium.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    page = Desk(chromium, tmp_path)
    page.resize(*browsers.DESKTOP)
    yield page
    assert page.problems() == []
    loaded = page.run("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert [name for name in loaded if not name.startswith("http://127.0.0.1:")] == []
    page.run("localStorage.clear()")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with esdup.Index(data=folder) as index:
        index.add(esdup.read(LIBRARY))
    with Service("--data", folder) as started:
        yield started


def test_pasted_text_gives_a_report_to_download_and_print(desk, service):
    desk.visit(service, "check").paste("#draft", DRAFT)
    desk.click("#view-check [type=submit]")
    assert len(desk.in_report(".sources .name")) == 3
    saved = desk.download("#view-check .download", "Similarity report.html")
    assert (
        saved.read_bytes()
        == service.upload("query", ("Pasted text.txt", DRAFT), format="html", raw=True).data
    )

    frame = desk.all("iframe")[0]
    desk.browser.switch_to.frame(frame)
    assert desk.run("return origin") == "null"
    desk.run("window.print = () => document.body.classList.add('printed')")
    desk.click("[data-print]")
    desk.browser.switch_to.default_content()
    assert desk.in_report("body.printed")

    desk.click("#view-check .back")
    assert desk.all("#draft")[0].get_property("value") == DRAFT


def test_dropped_files_give_an_overview_that_names_the_unreadable(desk, service):
    desk.visit(service, "check").drop(
        "#draft", ["one.txt", DRAFT], ["two.txt", "Mine."], ["bad.docx", "PK\3\4"]
    )
    assert len(desk.until(".chosen bdi")) == 3
    desk.click("#view-check [type=submit]")
    [overview] = desk.in_report("#overview")
    assert all(name in overview for name in ("one", "two", "bad.docx"))


def test_a_dropped_folder_keeps_namesakes_apart(desk, service, tmp_path):
    for name in ("ann/essay.txt", "bo/essay.txt", "bo/.DS_Store"):
        (tmp_path / "handed-in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "handed-in" / name).write_text(name)
    place = desk.visit(service, "class").all("#essays")[0].rect
    data = {"items": [], "files": [str(tmp_path / "handed-in")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": place["x"] + 20, "y": place["y"] + 20, "data": data}
        desk.browser.execute_cdp_cmd("Input.dispatchDragEvent", event)
    assert desk.until(".chosen bdi") == ["handed-in/ann/essay.txt", "handed-in/bo/essay.txt"]


def test_search_by_keywords_and_topic_and_read(desk, service):
    desk.visit(service, "library")
    assert len(desk.shown("#documents li")) == service("GET", "/v1/status")["documents"]
    desk.all("#search [type=search]")[0].send_keys("+ferry +bicycles", Keys.ENTER)
    desk.until("#found", "1 document found")
    assert "bicycles" in desk.shown("#documents mark") or "ferry" in desk.shown("#documents mark")
    desk.click("#documents .name")
    desk.until("#reader .prose", "ninety passengers")
    desk.press(Keys.ESCAPE)

    desk.paste("#search [type=search]", "屋顶菜园用雨水浇灌")
    desk.click("[value=topic]")
    assert "雨水" in " ".join(desk.until("#documents .terms"))
    assert "rooftop-garden" in desk.shown("#documents li")[0]


def test_a_new_library_from_signing_in_to_removing(desk, tmp_path):
    (tmp_path / "tokens.toml").write_text(f'[[token]]\nsecret = "{READER}"\nread_only = true')
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\0\0")
    with Service(
        "--data", tmp_path, "--token", TOKEN, "--tokens", tmp_path / "tokens.toml", "--max-upload", 1
    ) as service:
        desk.visit(service, "check").press("wrong", Keys.ENTER)
        desk.until("#sign-in .problem")
        desk.press(TOKEN, Keys.ENTER)
        desk.until("#view-check .notice", "First add")
        desk.paste("#draft", DRAFT)
        desk.click("#view-check [type=submit]")
        desk.until("#view-check .problem", "nothing was checked")

        desk.click("#view-check .notice a")
        desk.until(".blank", "Add files")
        desk.choose("#adding", *LIBRARY[1:4], tmp_path / "photo.png")
        desk.until("#progress", "Finished 4 files. 1 could not")
        assert desk.all("#progress progress")[0].get_property("value") == 1
        assert re.match("photo.png.*does not read this kind of file", desk.shown("#uploads li")[0])
        desk.until("#size", "3 documents")

        desk.drop("#adding", [LIBRARY[1].name, "Another text altogether."], ["huge.txt", "a" * 2**20 + "a"])
        desk.until("#uploads", "more than 1 MB")
        desk.click("#uploads .replace")
        desk.until("#uploads", "1 updated")
        desk.until("#documents", "Another text altogether.")

        desk.click("#documents .name")
        desk.click("#reader .remove")
        desk.click("#reader .yes")
        desk.until("#found", "Removed")
        assert (desk.shown("#size"), len(desk.shown("#documents li"))) == (["2 documents"], 2)

        desk.click("#sign-out")
        desk.until("#sign-in")
        desk.press(READER, Keys.ENTER)
        desk.until("#documents")
        assert desk.shown("#adding") == []
    desk.all("#search [type=search]")[0].send_keys("ferry", Keys.ENTER)
    desk.until("#search .problem", "did not answer")


def test_compare_side_by_side(desk, service):
    desk.visit(service, "compare").paste("#side-a", "The night ferry leaves the east quay at 10 on weekdays.")
    desk.click("#view-compare [type=submit]")
    desk.until("#view-compare .problem", "on each side")
    desk.drop("#side-b", ["old.txt", "The night ferry leaves the east quay at 11 on weekdays."])
    desk.until("#view-compare .chosen")
    desk.click("#view-compare [type=submit]")
    assert desk.until("#comparison h2") == ["Variant"]
    assert (desk.shown(".pair ins"), desk.shown(".pair del")) == (["10"], ["11"])
    left, right = (each.rect for each in desk.all(".shared .prose"))
    assert left["y"] == right["y"] and left["x"] < right["x"]
    assert "east quay" in desk.download("#comparison .download", "Comparison.html").read_text("utf-8")


def test_check_a_class(desk, service):
    essays = sorted((EXAMPLES / "class").iterdir())
    desk.visit(service, "class").choose("#essays", *essays)
    desk.paste("#assignment", (EXAMPLES / "assignment.txt").read_text("utf-8"))
    desk.click("#view-class [type=submit]")
    assert all(essay.stem in desk.in_report("main")[0] for essay in essays)
    sheet = desk.download("#view-class .spreadsheet", "Class report.xlsx")
    rows = esdup.read([sheet], esdup.ReadOptions(text_field="essay"))
    assert sorted(row.text for row in rows) == [each.name for each in essays]


def test_review_a_table_overrule_and_download(desk, service):
    texts = [
        "Repair fair on Sunday",
        "REPAIR FAIR ON SUNDAY",
        "市图书馆周末延长开放时间",
        "【转载】市图书馆周末延长开放时间",
    ]
    table = "n,text\n" + "".join(f"{number},{text}\n" for number, text in enumerate([*texts, "Other"], 1))
    desk.visit(service, "table").drop("#view-table file-drop", ["posts.csv", table])
    desk.until("#view-table .chosen")
    desk.click("#view-table [type=submit]")
    assert desk.until("#tally") == ["3 kept, 2 dropped"]
    assert desk.shown(".keep") == [f"Keep no. {number}" for number in (3, 4, 1, 2)]
    assert "转载" in desk.shown(".record ins")[0]
    desk.click(".keep input", 1)
    desk.click(".keep input", 2)  # the last of its group, which must stay
    assert desk.shown("#tally") == ["4 kept, 1 dropped"]
    clean = desk.download("#clean", "posts.clean.csv").read_text("utf-8-sig")
    assert [row["n"] for row in csv.DictReader(clean.splitlines())] == ["1", "3", "4", "5"]


def test_users_text_stays_text(desk, service):
    service(
        "POST",
        "/v1/documents",
        {"id": MARKUP, "title": MARKUP, "text": f"xylophone {DRAFT[:99]}", MARKUP: MARKUP},
    )
    desk.visit(service, "library").all("#search [type=search]")[0].send_keys("xylophone", Keys.ENTER)
    desk.until("#found", "1 document found")
    desk.click("#documents .name")
    desk.until("#reader dl")
    assert desk.shown("#reader h2") == [MARKUP]
    desk.click("#reader .remove")
    desk.click("#reader .yes")
    desk.until("#found", MARKUP)
    desk.drop("#adding", [f"{MARKUP}.docx", "PK\3\4"])
    desk.until("#uploads", MARKUP)
    assert (desk.all("main img, dialog img"), desk.browser.title) == ([], "Library · esdup")


def test_by_keyboard_on_a_phone_in_chinese(desk, service):
    def tab_to(selector):
        for _ in range(20):
            desk.press(Keys.TAB)
            if desk.run("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    desk.resize(*browsers.PHONE)
    desk.visit(service, "check")
    tab_to("#language")
    desk.press(Keys.ENTER)
    tab_to("#draft")
    desk.paste("#draft", DRAFT)
    tab_to("[type=file]")
    tab_to("[type=submit]")
    desk.press(Keys.ENTER)
    assert "部分重合" in desk.in_report(".sources")[0]
    for view in ("library", "compare", "class", "table", "check"):
        desk.click(f"nav [href='#{view}']")
        desk.until(f"#view-{view}")
        for each in desk.all("html, main"):
            assert each.get_property("scrollWidth") <= each.get_property("clientWidth")
    assert desk.shown("#view-check .back") == ["← 返回"]


def test_every_label_is_in_both_languages_and_used():
    folder = files("esdup.service") / "static"
    own = tomllib.loads((folder / "labels.toml").read_text("utf-8"))
    for wordings in own.values():
        assert set(re.findall(r"\{\d", wordings["en"])) == set(re.findall(r"\{\d", wordings["zh"]))
    source = "".join(each.read_text("utf-8") for each in folder.iterdir() if each.name != "labels.toml")
    assert set(re.findall(r'data-say[\w-]*="(\w+)"', source)) <= own.keys() | labels("en").keys()
    composed = re.compile("advice_|count_|hint_|.*_kinds")
    assert [key for key in own if f'"{key}"' not in source and not composed.match(key)] == []
