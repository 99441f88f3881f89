"""The page in a real Chromium, against the real server."""

import asyncio
import base64
import contextlib
import json
import os
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from support.command import thinkact
from support.served import TOKEN, hosted
from thinkact import Agent, Image, Limits, tool
from thinkact.server import create_app
from thinkact.testing import ScriptedModel, call
from thinkact.web import standalone

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
MARKUP = "</script><!--<script><img src=x onerror=\"document.title='ran'\"><b id=made>bold</b>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A page on which a script's error or a breach of its content policy fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        expect.set_options(timeout=10_000)
        yield page
    assert not faults


@pytest.fixture
def visit(page):
    """`visit(agent)` serves it and follows the sign-in link."""
    with contextlib.ExitStack() as servers:

        def follow_link(agent, fragment=f"token={TOKEN}"):
            client = servers.enter_context(hosted(create_app(agent, token=TOKEN)))
            page.goto(f"{client.base_url}/#{fragment}")

        yield follow_link
        page.close()


def ask(page, task):
    page.get_by_label("Task").fill(task)
    page.keyboard.press("Enter")


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def card(page, name):
    return page.get_by_role("region", name=name)


def open_file(page, folder, html, fragment=""):
    (folder / "run.html").write_text(html, encoding="utf-8")
    page.goto((folder / "run.html").as_uri() + fragment)


def balance(owner: str) -> str:
    """Look a balance up."""
    return "731"


@tool(approve=True)
def pay(account: int) -> str:
    """Pay into an account."""
    return f"paid {account}"


def calling(*calls):
    """A model that makes these calls, and then answers with what came of them."""

    def reply(request):
        seen = [message.content for message in request.messages if message.role == "tool"]
        return f"Saw {' and '.join(seen)}" if seen else calls

    return ScriptedModel(reply)


def test_ask_inspect_by_keyboard_then_fork_and_compare(page, visit):
    visit(Agent(calling(call("balance", owner="Ada")), [balance], instructions="Be brief."))
    ask(page, "What has Ada got?")
    expect(card(page, "Answer")).to_contain_text("Saw 731")
    assert TOKEN not in page.url

    page.get_by_role("treeitem").first.focus()
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    step = page.get_by_role("dialog", name="Step 2")
    expect(step).to_contain_text("Be brief.")
    press(step, "Fork from step 2…")
    step.get_by_label("Observation of balance").fill("5")
    press(step, "Fork")
    expect(card(page, "Answer")).to_contain_text(["Saw 731", "Saw 5"])
    expect(page.locator(".differs")).to_have_count(4)


def test_calls_are_approved_edited_and_refused(page, visit):
    long = 2**63 + 1  # more digits than a JavaScript number holds
    visit(Agent(calling(*(call("pay", account=n) for n in (long, 2, 3))), [pay]))
    ask(page, "Pay them.")
    waiting = card(page, "pay needs approval")
    expect(waiting).to_have_count(3)
    assert str(long) in waiting.first.get_by_label("Arguments").input_value()
    waiting.last.get_by_label("Reason").fill("Too dear.")
    page.keyboard.press("Enter")  # which must not approve
    press(waiting.first, "Approve")
    expect(waiting).to_have_count(2)

    for edit, complaint in ("{", "not valid JSON"), ('{"account": "x"}', "valid integer"):
        waiting.first.get_by_label("Arguments").fill(edit)
        press(waiting.first, "Approve")
        expect(page.get_by_text(complaint)).to_be_visible()
    waiting.first.get_by_label("Arguments").fill(f'{{"account": {long + 2}}}')
    press(waiting.first, "Approve")
    expect(waiting).to_have_count(1)
    press(waiting, "Refuse")
    for words in f"paid {long}", f"paid {long + 2}", "Too dear.":
        expect(card(page, "Answer")).to_contain_text(words)


def test_a_run_is_cancelled_and_resumed_and_its_interrupted_call_settled(page, visit):
    started = threading.Event()

    async def send() -> None:
        """Send it."""
        started.set()
        await asyncio.Event().wait()

    visit(Agent(calling(call("send")), [send]))
    ask(page, "Send it.")
    expect(page.get_by_role("treeitem")).to_have_count(2)
    assert started.wait(20)
    press(page, "Cancel")
    press(page, "Resume")
    page.get_by_label("Its result").fill("receipt 9")
    press(card(page, "send was interrupted"), "It happened")
    expect(card(page, "Answer")).to_contain_text("receipt 9")


def test_a_broken_stream_is_taken_up_where_it_stopped(page, visit):
    agent = Agent(calling(call("balance", owner="Ada")), [balance])
    asked_after = []

    def cut_the_first_short(route):
        asked_after.append(route.request.headers.get("last-event-id"))
        if len(asked_after) > 1:
            return route.continue_()
        return route.fulfill(body=route.fetch().text().partition("id: 3")[0] + 'data: {"ty')

    page.route("**/events", cut_the_first_short)
    visit(agent, f"token={TOKEN}&run={agent.run('Ada?').id}")
    expect(card(page, "Answer")).to_contain_text("Saw 731")
    expect(page.get_by_role("treeitem")).to_have_count(3)
    assert asked_after == [None, "2"]


def test_sign_in_then_page_and_search_the_runs_on_a_phone(page, visit):
    agent = Agent(ScriptedModel(lambda _: "Yes."))
    for number in range(32):
        agent.run(f"Question {number}?")
    page.set_viewport_size({"width": 360, "height": 700})
    visit(agent, "token=wrong")
    expect(page.get_by_text("did not accept the token")).to_be_visible()
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Sign in")
    press(page, "Runs")
    listed = page.get_by_role("navigation").get_by_role("link")
    expect(listed).to_have_count(30)
    press(page, "Older")
    expect(listed).to_have_count(2)
    page.get_by_label("Search runs").fill("question 17")
    expect(listed).to_have_count(1)
    listed.click()
    expect(page.get_by_role("heading", name="Question 17?")).to_be_visible()
    assert page.locator("main").evaluate("main => main.scrollWidth") <= 360


@pytest.mark.parametrize("where", ["served", "file"])
def test_text_stays_text_and_no_remote_image_is_loaded(page, visit, serve, tmp_path, where):
    fetched = []
    remote = f"{serve(fetched.append).url}/a.png"

    def look(note: str) -> list:
        """Look."""
        return [f"{MARKUP} ![]({remote})", Image(remote), Image.from_bytes(PIXEL, "image/gif")]

    agent = Agent(calling(call("look", note=MARKUP)), [look])
    result = agent.run(MARKUP)
    if where == "served":
        visit(agent, f"token={TOKEN}&run={result.id}")
    else:
        open_file(page, tmp_path, standalone(result.events))
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(card(page, "Answer")).to_contain_text(MARKUP)
    page.get_by_role("treeitem").last.click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Image not loaded: {remote}")
    expect(page.locator("main img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator("#made")).to_have_count(0)
    assert not fetched


def test_show_html_has_exactly_what_the_model_was_sent(page, tmp_path):
    model = ScriptedModel("Hello.", call("balance", owner="Ada"), "731")
    agent = Agent(model, [balance], store=tmp_path / "runs.db")
    agent.run("Hi.", session="s")
    agent.run("And Ada?", session="s", labels={"file": "/home/private"})
    html = thinkact("show", "--html", "last", "--store", tmp_path / "runs.db").stdout
    assert "/home/private" not in html
    open_file(page, tmp_path, html)
    page.get_by_role("treeitem").last.click()
    page.get_by_text("The whole request").click()
    request = json.loads(page.locator("details pre").nth(1).inner_text())
    shown = [(message["role"], message.get("content", "")) for message in request["messages"]]
    assert shown == [(message.role, message.content) for message in model.requests[-1].messages]
    assert request["tools"][0]["name"] == "balance"


def test_one_file_holds_a_team_and_a_best_effort(page, tmp_path):
    clerk = Agent(calling(call("balance", owner="Ada")), [balance], name="clerk")
    team = Agent(calling(call("clerk", task="Ada?")), [clerk]).run("Ask the clerk.")
    guessing = ScriptedModel(
        lambda request: "Perhaps 731." if len(request.messages) > 2 else call("balance", owner="A")
    )
    stopped = Agent(guessing, [balance], limits=Limits(steps=1)).run("Guess.")
    open_file(page, tmp_path, standalone(team.events, stopped.events), f"#run={stopped.id}")
    expect(card(page, "Best effort")).to_contain_text("Perhaps 731.")
    page.get_by_role("link", name="All runs").click()
    page.get_by_role("link", name="Ask the clerk.").click()
    nested = page.get_by_role("group").get_by_role("treeitem")
    expect(nested).to_have_count(3)
    page.get_by_role("treeitem", expanded=True).press("ArrowLeft")
    expect(nested).to_have_count(0)
