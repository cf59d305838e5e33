import pytest

from tests.support.installation import PASSWORD, Installation, migrated
from tests.support.needs import ROOT, chromium_path, missing

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
AXE = ROOT / "frontend/assets/node_modules/axe-core/axe.min.js"
# Swagger UI's widgets are not ours to mend.
RUN_AXE = "async options => (await axe.run({exclude: '#swagger-ui'}, options)).violations"
_MILLISECONDS_TO_WAIT = 30_000  # other tests share the cores


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=_MILLISECONDS_TO_WAIT)
    path = chromium_path()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*OFFLINE, "--disable-gpu"])


def with_the_demo(installation):
    with installation:
        installation.become(migrated)
        installation.add_user("operator", "admin")
        installation.serve("--demo", "--no-worker")


@pytest.fixture(scope="module")
def demo(chromium, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("demo") / "home") as installation:
        installation.become(with_the_demo)
        installation.serve("--demo")
        yield installation


@pytest.fixture
def open_page(chromium, demo):
    """Makes pages, and fails the test if any logged an error or asked another host for anything."""
    complaints = []
    contexts = []

    def make(sign_in=True, **options):
        options.setdefault("viewport", {"width": 1440, "height": 900})
        contexts.append(chromium.new_context(base_url=demo.url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(_MILLISECONDS_TO_WAIT)
        page.on("console", lambda m: m.type in ("error", "warning") and complaints.append(m.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request",
            lambda r: r.url.startswith((demo.url, "data:", "blob:")) or complaints.append(r.url),
        )
        if sign_in:
            page.goto("/")
            page.get_by_label("User name").fill("operator")
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_selector(".topbar")
        return page

    yield make
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def violations():
    if not AXE.exists():
        missing("axe-core (`make assets` installs it)")

    def find(page, rules=None):
        """What axe finds on the page, by all its rules or only by these."""
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text() + ";0")
        options = {"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {})
        found = page.evaluate(RUN_AXE, options)
        return [
            (page.url, v["id"], v["nodes"][0]["html"], v["nodes"][0]["failureSummary"])
            for v in found
        ]

    return find
