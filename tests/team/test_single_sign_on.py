import json
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from playwright.sync_api import sync_playwright

from tests.support.estate import manta_rows, write_bundle
from tests.support.installation import Installation, migrated
from tests.support.needs import chromium_path
from tests.support.servers import free_port, is_listening, wait_until


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sso")
    port = free_port()
    providers_port = free_port()
    settings = {
        "ISSUER": f"http://127.0.0.1:{providers_port}",
        "CLIENT_ID": "headwater",
        "CLIENT_SECRET": "shared-secret",
        "ADMINS": "platform",
        "STEWARDS": "governance",
        "VIEWERS": "staff, finance",
    }
    environment = {f"HEADWATER_OIDC_{name}": value for name, value in settings.items()}
    with Installation(folder / "home", environment | {"no_proxy": "127.0.0.1"}) as site:
        site.become(migrated)
        script = Path(__file__).with_name("identity_provider.py")
        callback = f"http://127.0.0.1:{port}/accounts/oidc/callback/"
        provider = site.enter_context(
            subprocess.Popen([sys.executable, script, folder, str(providers_port), callback])
        )
        site.callback(provider.terminate)
        site.run("import", write_bundle(folder / "scan", manta_rows("a.x > b.x")))
        site.token = site.admin_token()
        site.serve("--no-worker", port=port)
        wait_until(lambda: is_listening(providers_port))
        yield site


def visit(site, account, follow=True, **claims):
    (site.home.parent / "visitor.json").write_text(
        json.dumps({"account": account, "preferred_username": account} | claims)
    )
    browser = requests.Session()
    browser.trust_env = False
    return browser, browser.get(f"{site.url}/accounts/oidc/?next=/tags", allow_redirects=follow)


def user(site, name):
    users = site.request("/api/v1/users", site.token)[1]["results"]
    return next(
        ((u["role"], u["groups"], u["email"]) for u in users if u["username"] == name), None
    )


def test_groups_decide_the_role_and_the_grants_at_each_sign_in(site):
    _, page = visit(
        site, "first", groups=["staff", "platform"], email="f@x.example", email_verified=True
    )
    assert (page.url, user(site, "first")) == (
        f"{site.url}/tags",
        ("admin", ["platform", "staff"], "f@x.example"),
    )
    site.run("group", "finance")
    site.run("grant", "finance", "/P/a")
    browser, _ = visit(site, "first", groups=["finance"], email="owner@x.example")
    assert user(site, "first") == ("viewer", ["finance"], "")
    assert browser.get(f"{site.url}/api/v1/impact?entity=a.x").json()["hidden"] == 1


def test_someone_in_no_named_group_is_refused(site):
    assert "may not use Headwater" in visit(site, "outsider", groups=["guests"])[1].text
    assert user(site, "outsider") is None


def test_a_name_takes_over_no_local_account(site):
    visit(site, "operator", groups=["staff"])
    assert (user(site, "operator")[0], user(site, "operator-2")[0]) == ("admin", "viewer")


def test_a_code_works_only_in_the_browser_that_asked(site):
    browser, sent = visit(site, "second", follow=False, groups=["staff"])
    callback = browser.get(sent.headers["Location"], allow_redirects=False).headers["Location"]
    other = requests.Session()
    other.trust_env = False
    assert "Single sign-on failed" in other.get(callback).text
    assert browser.get(callback).url.endswith("/tags")


def requests_to_provider(site):
    """The paths and statuses since the last call."""
    log = site.home.parent / "requests.log"
    lines = log.read_text().splitlines() if log.exists() else []
    log.write_text("")
    return lines


def test_an_admin_whose_groups_are_left_out_is_refused_and_not_demoted(site):
    visit(site, "third", groups=["platform"])
    browser, page = visit(site, "third", hasgroups=True)
    assert "more groups than the provider will list" in page.text
    assert browser.get(f"{site.url}/api/v1/tags").status_code == 401
    assert user(site, "third") == ("admin", ["platform"], "")


def test_userinfo_is_asked_only_if_the_id_token_is_not_enough(site):
    requests_to_provider(site)
    address = {"email": "fourth@x.example", "email_verified": True}
    visit(site, "fourth", groups=["staff"], **address)
    assert "/userinfo/ 200" not in requests_to_provider(site)
    visit(site, "fourth", groups=["governance"], only_in_userinfo=["groups"], **address)
    assert "/userinfo/ 200" in requests_to_provider(site)
    assert user(site, "fourth")[0] == "steward"
    visit(site, "fourth", groups=["staff"], only_in_userinfo=list(address), **address)
    assert user(site, "fourth")[2] == "fourth@x.example"


def test_signing_out_in_a_browser_ends_the_providers_session(site):
    visit(site, "fifth", follow=False, groups=["staff"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        page = browser.new_page()
        page.goto(f"{site.url}/accounts/oidc/")
        requests_to_provider(site)
        with page.expect_navigation():
            page.locator("form[action$='/logout/']").evaluate("form => form.submit()")
        assert "/logout/ 302" in requests_to_provider(site)
        page.goto(f"{site.url}/tags")
        assert "/accounts/login/" in page.url
