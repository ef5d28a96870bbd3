"""From a file to a model, in a browser, against the real server."""

import re

from playwright.sync_api import expect

from tests.client import CHURN
from tests.web.samples import as_csv, noise


def choose_file(page, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("[type=file]").set_input_files(file)


def train(page, target, name):
    page.get_by_label("Column to predict").select_option(label=target)
    page.get_by_label("Name of the model").fill(name)
    page.get_by_role("button", name="Train").click()
    expect(page.locator("#sentence")).to_be_visible()


def test_an_empty_service_leads_from_its_example_to_a_tried_row(visit, make_server):
    server = make_server(no_auth=True, web_workers=1)
    page = visit("/", on=server)
    page.get_by_role("button", name="Try the example table").click()
    expect(page.locator("#columns tbody tr")).to_have_count(7)
    expect(page.get_by_label("Name of the model")).to_have_value("churn")
    page.get_by_label("Use region").uncheck()
    train(page, "churned", "churn")

    model = server.get("/v1/models/churn").json
    assert model["request"]["ignore"] == ["region"]
    sentence = page.locator("#sentence").inner_text()
    stated = [float(share) / 100 for share in re.findall(r"([\d.]+)%", sentence)]
    for share, part in zip(stated, ("validation", "baseline"), strict=True):
        assert abs(share - model["metrics"][part]["accuracy"]) < 0.00051
    assert f"{model['leaves']} rules" in sentence and "churned" in sentence

    page.locator("#try").get_by_label("tenure").fill("3")
    page.locator("#try").get_by_label("plan").select_option(label="basic")
    page.get_by_role("button", name="Predict").click()
    [answer] = server.predict("churn", [{"tenure": 3, "plan": "basic"}], absent="missing")
    expect(page.locator(".verdict strong")).to_have_text(answer["prediction"])
    nodes, path = server.get("/v1/models/churn/tree").json["nodes"], [answer["rule"]]
    while path[0]:
        path.insert(0, nodes[path[0]]["parent"])
    expect(page.locator(".node.lit")).to_have_count(len(path))
    assert [int(c.get_attribute("data-node")) for c in page.locator(".node.lit").all()] == path
    expect(page.locator(".bands .lit")).to_have_count(len(path) - 1)

    page.goto("/")
    expect(page.locator("#models")).to_contain_text("churned")
    expect(page.locator("#example")).to_have_count(0)
    page.locator("#datasets a").click()
    expect(page.get_by_label("Name of the model")).to_have_value("")  # churn is in use


def test_a_dropped_file_leads_to_a_tried_row_with_a_key(visit, server):
    assert server.using(None).get("/").status == 401
    page = visit("/")
    dropped = page.evaluate_handle(
        """text => { const data = new DataTransfer();
                     data.items.add(new File([text], "dropped.csv")); return data }""",
        CHURN.read_text(),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("h1")).to_have_text("dropped.csv")
    train(page, "churned", "web-dropped")
    page.get_by_role("button", name="Take a row").click()
    expect(page.locator("#actual")).to_have_text(re.compile("it is (yes|no)"))
    expect(page.locator(".node.rule.lit")).to_have_count(1)
    expect(page.locator("#curl")).to_contain_text("$SECATEUR_KEY")
    assert server.key not in page.content()


def test_a_refused_file_is_read_again_with_an_option_and_with_another_type(visit, server):
    rows = [(f"0{i % 9 + 1}/0{i % 7 + 1}/2024", 100 + i % 3, "ab"[i % 2]) for i in range(40)]
    page = visit("/", refusals=[422])
    choose_file(page, "dates.csv", as_csv(["day", "code", "y"], rows))
    expect(page.locator("#upload .problem")).to_contain_text("date_order")
    page.get_by_label("Date order").select_option("dmy")
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_label("Type of day")).to_have_value("date")

    first = page.locator("#train").get_attribute("data-dataset")
    page.get_by_label("Column to predict").select_option(label="y")
    page.get_by_label("Type of y").select_option("number")
    expect(page.locator("#alert")).to_contain_text("line 2")
    expect(page.get_by_label("Type of y")).to_have_value("category")
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.get_by_label("Type of code").select_option("category")
    expect(page.locator("#columns .target")).to_contain_text("y")
    assert server.get(f"/v1/datasets/{first}").status == 404
    columns = server.get(f"/v1/datasets/{page.url.rpartition('/')[2]}").json["columns"]
    assert [column["type"] for column in columns] == ["date", "category", "category"]
    page.go_back()
    expect(page.locator("#upload")).to_be_visible()


def test_a_job_shows_its_progress_and_can_be_cancelled(visit, make_server):
    server = make_server(web_workers=1, train_workers=0)
    dataset = server.upload(noise(100))
    first, second = (server.submit(dataset, "y").expect(202)["id"] for _ in range(2))
    page = visit(f"/models/{first}", on=server)
    expect(page.get_by_role("progressbar", name="queued")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("h1")).to_have_text("Training was cancelled")

    page.goto(f"/models/{second}")
    expect(page.get_by_role("progressbar")).to_be_visible()
    server.start_worker()
    expect(page.locator("#sentence")).to_be_visible()


def test_names_and_values_that_hold_markup_stay_text(visit, server):
    column, target = '<img src=x onerror="alert(1)">', "</title><i>y</i>"
    values = ["<script>alert(2)</script>", "'\"><i>&amp;", "{{ 7 * 7 }}\r\nx"]
    labels = ["<i>no</i>", "</svg><i>yes"]
    rows = [(values[i % 3], i % 4, labels[i % 3 > 0 and i % 4 > 1]) for i in range(120)]
    page = visit("/")

    def check(*texts):
        expect(page.locator("main :is(img, i, script)")).to_have_count(0)
        assert all(text in page.locator("main").text_content() for text in texts)

    choose_file(page, "<i>table<i>.csv", as_csv([column, "__proto__", target], rows))
    expect(page.locator("h1")).to_have_text("<i>table<i>.csv")
    check(column, target, *values[:2])
    train(page, target, "web-markup")
    page.locator('.node[data-node="0"]').click()
    expect(page.locator(".candidates")).to_contain_text(column)
    check(column, target, *labels, *values[:2])

    for number, value in enumerate(sorted(values), 1):
        page.locator("#try select").select_option(index=number)
        page.locator("#try").get_by_label("__proto__").fill("3")
        page.get_by_role("button", name="Predict").click()
        expect(page.locator(".verdict strong")).to_have_text(labels[value != values[0]])
        expect(page.locator("#answer .remark")).to_have_count(0)  # it was not taken for unseen
        check()
    page.goto("/")
    check(target, "<i>table<i>.csv")


def test_swagger_ui_calls_the_api(visit, server):
    page = visit("/docs")
    operation = page.locator(".opblock-get", has_text="List models")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text('"items"')
