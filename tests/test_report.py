"""The report, in a real browser."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support import configure, run, summary, table, toy, write_toy

MARKUP = "</script><img src=x onerror=alert(1)>$^$"
FORMULA = '=HYPERLINK("x")'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    matrix, samples = toy()
    matrix["s7"] += 30 * np.random.default_rng(1).normal(size=len(matrix))
    matrix += np.outer(np.linspace(-9, 9, len(matrix)), samples["site"] == "b")
    ids = {"s7": MARKUP, "s8": FORMULA}
    matrix = matrix.rename(index={"g0": MARKUP, "g1": FORMULA}, columns=ids)
    samples = samples.rename(index=ids, columns={"site": MARKUP}).replace({"treated": f"z{MARKUP}"})
    places = {"chr": np.arange(300) % 3 + 1, "pos": np.arange(300), "strand": "-", "@x": "+cmd|x"}
    pd.DataFrame(places, matrix.index).to_csv(folder / "features.csv")
    study = write_toy(
        folder, frames=(matrix, samples), features="features.csv", exports=["covariates", "cleaned"]
    )
    configure(folder, {"toy": study, "plain": write_toy(folder, "plain", toy(k=0))})
    run(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.mark.parametrize("name", ["toy/report.html", "plain/report.html", "index.html"])
@pytest.mark.parametrize("width", [1200, 380])
def test_a_page_is_whole_and_quiet(folder, browser, name, width):
    page, heard = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in "console", "pageerror", "dialog", "request":
        page.on(event, lambda thing: heard.append(getattr(thing, "url", thing)))
    address = (folder / "results" / name).as_uri()
    page.goto(address)
    assert [thing for thing in heard if not str(thing).startswith("data:")] == [address]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_table_searches_and_sorts(folder, browser):
    page = browser.new_page()
    page.goto((folder / "results" / "toy" / "report.html").as_uri())
    rows = page.locator(".top tbody tr:visible")
    page.get_by_role("searchbox").fill("ONERROR")
    assert rows.locator("td:first-child").all_inner_texts() == [MARKUP]
    page.get_by_role("searchbox").fill("")
    place = page.locator(".top th").all_inner_texts().index("effect") + 1
    for descending in False, True:
        page.locator(f".top th:nth-child({place}) button").click()
        effects = [float(cell) for cell in rows.locator(f"td:nth-child({place})").all_inner_texts()]
        assert len(effects) == 300 and effects == sorted(effects, reverse=descending)
    assert MARKUP in page.locator("#lookalikes-1").inner_text()
    assert MARKUP in page.inner_text("#suspects")


def test_names_stay_text_in_figures_and_tables(folder):
    results = folder / "results" / "toy"
    figures = {
        path.stem: ElementTree.parse(path).getroot() for path in results.glob("figures/*.svg")
    }
    assert len(figures) == 8
    assert MARKUP[:20] in "".join(figures["sheet-1"].itertext())
    rows = table(results / "associations.tsv")
    assert list(rows["feature"][:2]) == [MARKUP, f"'{FORMULA}"]
    assert (rows["strand"][0], rows["'@x"][0]) == ("-", "'+cmd|x")
    for name in "factors.tsv", "exports/covariates.tsv":
        assert table(results / name)["sample"][8] == f"'{FORMULA}"


def test_the_sensitivity_curve_passes_through_the_result(folder):
    (term,) = summary(folder)["terms"].values()
    page = (folder / "results/toy/report.html").read_text()
    assert f"{term['hits']} at K = {term['k']};" in page


def test_no_factors_is_an_ordinary_result(folder):
    assert summary(folder, "plain")["k"] == 0
    assert table(folder / "results/plain/factors.tsv").shape == (30, 1)
    assert "no hidden factors" in (folder / "results/plain/report.html").read_text()
