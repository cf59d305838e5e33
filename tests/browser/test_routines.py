from playwright.sync_api import expect

from tests.browser.test_explorer import card, open_graph


def test_pii_is_followed_through_a_function_a_procedure_and_a_trigger(page, violations):
    open_graph(page, "claimants.iban", "hops=all")
    for table in ("payouts", "payout_log"):
        expect(card(page, table)).to_contain_text("Payment details")
    page.get_by_label("payouts.account to payout_log.paid_to").press("Enter")
    page.locator(".g-panel").get_by_role("link", name="line").click()
    expect(page.locator(":target")).to_contain_text("NEW.account")
    found = violations(page)

    page.locator(".tabs").get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="payout_made").click()
    expect(page.locator(".card", has_text="Fires on")).to_contain_text("payouts")

    page.goto("/search?q=payee")
    page.get_by_role("link", name="pay_claims", exact=True).click()
    expect(page.locator(".card", has_text="Writes")).to_contain_text("account")
    found += violations(page)
    page.get_by_role("link", name="account_of").click()
    expect(page.locator(".card", has_text="Results")).to_contain_text("Payment details")

    open_graph(page, "payout_log")
    page.get_by_role("link", name="Gaps of payout_log").click()
    expect(page.locator(".gap")).to_contain_text("archive_log")
    found += violations(page)
    page.locator(".tabs").get_by_role("link", name="Impact").click()
    expect(page.locator(".gaps")).to_contain_text("1 gap")
    expect(page.locator(".group", has_text="log_payout")).to_contain_text("writes")
    assert found + violations(page) == []
