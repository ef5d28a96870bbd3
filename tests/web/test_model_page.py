"""What a reader can do on a model's page, in a browser, against the real server."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from secateur.exports import EXPORT_FORMATS, RULE_FORMATS
from tests.client import CHURN, ROOT
from tests.web.samples import UNPRUNED, noise, prices

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


@pytest.fixture(scope="module")
def churn(server):
    return server.train(CHURN, "churned")


@pytest.fixture(scope="module")
def tennis(server):
    return server.train(ROOT / "tests/textbook/tennis.csv", "play", params={"algorithm": "id3"})


@pytest.fixture(scope="module")
def large(server):
    params = UNPRUNED | {"max_leaves": 500}
    model = server.train(noise(3000, 19), "y", params=params, validation={"method": "none"})
    assert model["leaves"] > 450
    return model


def card(page, node):
    return page.locator(f'.node[data-node="{node}"]')


def expect_in_view(page, target):
    box, inner = page.locator(".viewport").bounding_box(), target.bounding_box()
    assert box["x"] <= inner["x"] <= box["x"] + box["width"] - inner["width"]
    assert box["y"] <= inner["y"] <= box["y"] + box["height"] - inner["height"]


def test_a_node_shows_its_rule_and_the_textbooks_gains(visit, tennis):
    page = visit(f"/models/{tennis['id']}")
    expect(page.locator("#sentence")).to_contain_text("not validated")
    card(page, 0).click()
    names, gains = (
        page.locator(f".candidates tr:first-child > {c}") for c in ("th button", "th + td")
    )
    expect(names).to_have_text(["outlook", "humidity", "wind", "temperature"])
    expect(gains).to_have_text(["0.247", "0.152", "0.048", "0.029"])
    names.nth(1).click()
    expect(page.locator(".branches:visible")).to_contain_text("humidity = high")

    page.get_by_role("treeitem", name="wind = strong").click()
    expect(page.locator("#node .steps li")).to_contain_text(
        ["outlook = rain", "wind = strong", "no"]
    )

    page.locator("#try").get_by_label("outlook").select_option(label="(a new value)")
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#answer")).to_contain_text("never saw this value of outlook")
    expect(page.locator('.node[data-otherwise="0"]')).to_have_attribute("aria-selected", "true")


def test_the_page_works_by_keyboard(visit, tennis):
    page = visit(f"/models/{tennis['id']}")
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.locator(".node:focus").count():
            break
    expect(card(page, 0)).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    rain = page.get_by_role("treeitem", name="outlook = rain")
    expect(rain).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(rain).to_have_attribute("aria-expanded", "false")
    expect(page.get_by_role("treeitem", name="wind = ")).to_have_count(0)
    expect(rain).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(rain).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#node")).to_contain_text("wind = strong")
    page.keyboard.press("Escape")
    expect(page.locator("#node")).to_be_hidden()

    page.get_by_label("Most rules").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#sentence")).to_contain_text("With 1 rule,")


def test_a_tree_of_500_leaves_folds_pans_and_zooms(visit, server, large):
    page = visit(f"/models/{large['id']}")
    cards, viewport = page.locator(".node"), page.locator(".viewport")
    n_first = cards.count()
    assert n_first < 60
    folded = [int(text.split()[0]) for text in page.locator(".knob text").all_text_contents()]
    assert sum(folded) + page.locator(".node.rule").count() == large["leaves"]

    page.locator('[aria-expanded="false"] .knob').first.click()
    expect(cards).to_have_count(n_first + 2)

    nodes = server.get(f"/v1/models/{large['id']}/tree").json["nodes"]
    page.get_by_label(f"Show rule {nodes[-1]['id']} in").click()
    expect(card(page, nodes[-1]["id"])).to_have_attribute("aria-selected", "true")
    expect(page.locator(".node.lit")).to_have_count(large["depth"] + 1)
    expect_in_view(page, card(page, nodes[-1]["id"]).locator(".card"))
    page.locator('.overview [data-node="1"]').dispatch_event("click")
    expect(page.locator("#node h2")).to_contain_text(" 1")

    page.get_by_role("button", name="Open all").click()
    expect(cards).to_have_count(len(nodes))
    before = card(page, 0).bounding_box()
    box = viewport.bounding_box()
    page.mouse.move(box["x"] + 500, box["y"] + 300)
    page.mouse.down()
    page.mouse.move(box["x"] + 380, box["y"] + 300, steps=2)
    page.mouse.up()
    assert card(page, 0).bounding_box()["x"] == pytest.approx(before["x"] - 120, abs=2)
    page.get_by_label("Zoom in").click()
    assert card(page, 0).bounding_box()["width"] == pytest.approx(1.25 * before["width"], 0.02)
    page.get_by_role("button", name="Fit").click()
    expect_in_view(page, page.locator(".tree"))
    page.get_by_role("button", name="Reset").click()
    expect(cards).to_have_count(n_first)


def test_a_step_of_the_curve_is_shown_then_saved_then_promoted(visit, server):
    model = server.train(CHURN, "churned", name="web-steps")
    steps = server.get("/v1/models/web-steps/pruning").json["steps"]
    leaves = next(step["leaves"] for step in steps if 1 < step["leaves"] < model["leaves"])
    page = visit("/models/web-steps")
    page.locator(f'.step[data-leaves="{leaves}"] rect').click()
    expect(page.locator("#sentence")).to_contain_text(f"With {leaves} rules")
    expect(page.locator(".node.rule")).to_have_count(leaves)
    expect(page.locator("#downloads")).to_have_count(0)  # they would be of the saved tree
    page.locator(".node.rule").last.click()
    expect(page.locator("#node h2")).to_contain_text("Rule")
    previewed = page.locator("#sentence").inner_text()
    assert len(server.get("/v1/models", name="web-steps").json["items"]) == 1

    page.get_by_role("button", name="Save as a new version").click()
    expect(page).to_have_url("/models/web-steps:2")
    assert page.locator("#sentence").inner_text() == previewed
    assert server.get("/v1/models/web-steps:2").json["leaves"] == leaves
    page.get_by_role("button", name="Promote").click()
    expect(page.locator(".identity > .tag")).to_have_text("prod")
    assert server.get("/v1/models/web-steps/aliases/prod").json["version"] == 2


def test_the_rules_sort_and_filter(visit, server, large):
    page = visit(f"/models/{large['id']}")
    rules = {r["id"]: r for r in server.get(f"/v1/models/{large['id']}/rules").json["rules"]}

    def listed(field):
        ids = page.locator("#rules tbody tr:not(.filtered) .link").all_text_contents()
        return [rules[int(rule)][field] for rule in ids]

    rows = sorted(rule["rows"] for rule in rules.values())
    assert listed("rows") == rows[::-1]
    page.locator(".sort", has_text="Rows").click()
    assert listed("rows") == rows
    page.locator(".sort", has_text="Right in training").click()
    assert listed("rate") == sorted(listed("rate"), reverse=True)
    page.get_by_label("Filter the rules").fill("K17")
    assert set(listed("prediction")) == {"k17"}


def test_every_format_downloads_and_the_command_runs(visit, server, churn):
    page = visit(f"/models/{churn['id']}")
    sent = {}
    for control in page.locator("#downloads :is(a, button)").all():
        with page.expect_download() as download, page.expect_request("**/v1/**") as request:
            control.click(delay=120)  # Chromium drops the eleventh download within a second
        sent[request.value.url.removeprefix(server.url)] = download.value
    assert len(sent) == len(RULE_FORMATS) + len(EXPORT_FORMATS)
    for path, download in sent.items():
        assert download.suggested_filename.startswith(f"{churn['name']}-1.")
        assert download.path().read_bytes() == server.get(path).body

    command = page.locator("#curl").text_content()
    env = os.environ | {"SECATEUR_KEY": server.key, "no_proxy": "127.0.0.1"}
    ran = subprocess.run(command, shell=True, env=env, capture_output=True, check=True)
    assert json.loads(ran.stdout)["model"] == churn["id"]


def test_a_number_is_plotted_and_tried_with_a_date(visit, server):
    model = server.train(prices(), "price")
    page = visit(f"/models/{model['id']}")
    expect(page.locator("#plot .dots circle")).to_have_count(400)
    row = {"area": 120, "sold": "2021-06-01", "lift": "yes"}
    for name in ("area", "sold"):
        page.locator("#try").get_by_label(name).fill(str(row[name]))
    page.locator("#try").get_by_label("lift").select_option(label="yes")
    page.get_by_role("button", name="Predict").click()
    [answer] = server.predict(model, [row])
    expect(page.locator(".verdict strong")).to_have_text(f"{answer['prediction']:,.0f}")


def test_no_page_is_wider_than_a_phone(visit, churn, large):
    page = visit("/", **PHONE)
    models = [f"/models/{model['id']}" for model in (large, churn)]
    for path in ("/", f"/datasets/{large['dataset']}", *models):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    card(page, 0).tap()
    expect(page.locator("#node h2")).to_be_in_viewport()
    expect(page.locator(".candidates")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desk", "phone"])
def test_a_columns_name_is_not_broken_within_a_word(visit, server, screen):
    values = [f"a rather long description, number {i}" for i in range(4)]
    table = "id;PaperlessBilling\n" + "".join(f"{i};{values[i % 4]}\n" for i in range(40))
    page = visit(f"/datasets/{server.upload(table)['id']}", **screen)
    n_lines = """(cell) => {
      const name = new Range();
      name.selectNode(cell.firstChild);
      return name.getClientRects().length;
    }"""
    assert page.locator("#columns tbody th").last.evaluate(n_lines) == 1


def test_a_cards_words_stay_within_it(visit, server):
    model = server.train(prices(), "price")
    page = visit(f"/models/{model['id']}")
    margins = page.locator(".node:not(.rule)").evaluate_all("""(nodes) => nodes.flatMap((node) => {
      const { width } = node.querySelector(".card").getBBox();
      const boxes = [...node.querySelectorAll(":scope > text")].map((text) => text.getBBox());
      return boxes.map((box) => width - box.x - box.width);
    })""")
    assert min(margins) >= 4


# The least WCAG contrast between any visible text and what lies behind it.
LEAST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const contrasts = [...document.querySelectorAll("main *")]
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
    .map((e) => {
      const behind = [];
      for (let at = e; at; at = at.parentElement)
        behind.unshift(getComputedStyle(at).backgroundColor);
      const card = e.closest(".node")?.querySelector(".card");
      if (card) behind.push(getComputedStyle(card).fill);
      const ink = getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"];
      const [a, b] = [luminance(["white", ...behind]), luminance([ink])];
      return [Math.max(a / b, b / a), e.outerHTML.slice(0, 200)];
    });
  return contrasts.sort((a, b) => a[0] - b[0])[0];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_can_be_read_in_light_and_in_dark(visit, churn, scheme):
    page = visit(f"/models/{churn['id']}", color_scheme=scheme)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")
    contrast, element = page.evaluate(LEAST_CONTRAST)
    assert contrast >= 4.5, element


def test_no_answer_is_told_by_colour_alone(visit, server, churn):
    page = visit(f"/models/{churn['id']}")
    for node in server.get(f"/v1/models/{churn['id']}/tree").json["nodes"]:
        words = " ".join(card(page, node["id"]).locator("text").all_text_contents()).split()
        assert node["prediction"] in words
    dashes = "e => getComputedStyle(e).strokeDasharray"
    lines = [page.locator(f"polyline.{name}").evaluate(dashes) for name in ("train", "validation")]
    assert lines[0] != lines[1]


def test_it_prints_as_a_report_with_every_rule_and_no_control(visit, large):
    page = visit(
        f"/models/{large['id']}", color_scheme="dark", viewport={"width": 690, "height": 990}
    )
    page.get_by_label("Filter the rules").fill("k17")
    page.emulate_media(media="print")
    expect(page.locator("#rules tbody tr:visible")).to_have_count(large["leaves"])
    expect(page.locator("main :is(input, select, .buttons):visible")).to_have_count(0)
    expect(page.locator(".signoff")).to_be_visible()
    expect(page.locator("#record")).to_contain_text(large["id"])
    expect(page.locator("#sentence")).to_have_css("color", "rgb(27, 36, 48)")
    assert page.evaluate("document.documentElement.scrollWidth") == 690
