"""The report: whole, self-contained, and with users' text as text."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import pcrpls
from pcrpls import PcrplsError
from tests.plots.reading import load


class Report(HTMLParser):
    def __init__(self, fit, folder, **options):
        super().__init__()
        self.tags, self.text, self.images = set(), "", {}
        fit.report(folder / "fit.html", **options)
        self.source = (folder / "fit.html").read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            kind, _, data = dict(attributes)["src"].partition(",")
            assert kind == "data:image/svg+xml;base64"
            self.images[dict(attributes)["alt"]] = ElementTree.fromstring(base64.b64decode(data))

    def handle_data(self, data):
        self.text += data


def test_it_has_the_call_summary_plots_seed_and_versions(tmp_path):
    fit = pcrpls.lasso("y ~ .", load("cement"), seed=7)
    report = Report(fit, tmp_path)
    assert "lasso('y ~ .', data, seed=7)" in report.text
    assert fit.summary().as_html() in report.source
    assert "Seed: 7\n" in report.text
    assert f"pcrpls {pcrpls.__version__}, numpy {np.__version__}" in report.text
    subjects = [title.split()[0] for title in report.images]
    assert subjects == ["Validation:", "Coefficient", "Predicted", "Residuals", "Coefficients"]


@pytest.mark.parametrize(
    ("options", "seed"),
    [({"validation": "CV"}, "1\n"), ({"validation": "LOO"}, "none"), ({}, "none")],
)
def test_without_rows_it_leaves_their_plots_out(tmp_path, options, seed):
    report = Report(pcrpls.ols("y ~ .", load("cement"), **options)._without_rows(), tmp_path)
    assert list(report.images) == ["Coefficients"]
    assert "does not hold its training rows" in report.text
    assert f"Seed: {seed}" in report.text


def test_each_response_has_its_plots(tmp_path):
    fit = pcrpls.ols("cbind(y, x4) ~ x1 + x2", load("cement"))._without_rows()
    assert list(Report(fit, tmp_path).images) == ["Coefficients for y", "Coefficients for x4"]


def test_a_plot_that_is_not_defined_is_explained(tmp_path):
    report = Report(pcrpls.pcr("y ~ x1 + x2", load("cement")).at(0)._without_rows(), tmp_path)
    assert "There is no vip plot: at ncomp = 0 the fit explains nothing" in report.text


def test_users_text_stays_text(tmp_path):
    x, y = "<script>수율</script>", '"><i>&amp; $y$\x07'
    table = pd.DataFrame({x: [1, 2, 4, 5], y: [2, 1, 5, 7]}, [f"<u>{i}" for i in range(4)])
    report = Report(pcrpls.ols(f"`{y}` ~ `{x}`", table), tmp_path)
    assert not report.tags & {"script", "i", "u", "link", "a"}
    assert x in report.text
    words = {text for image in report.images.values() for text in image.itertext()}
    assert {x, '"><i>&amp; $y$\\x07', "<u>1"} <= words


def test_a_file_that_cannot_be_written(tmp_path):
    with pytest.raises(PcrplsError, match=r"cannot write .*fit\.html"):
        pcrpls.ols("y ~ 1", load("cement"))._without_rows().report(tmp_path / "no" / "fit.html")


def test_a_calibration_is_told_to_its_customer(tmp_path):
    data = load("gasoline").iloc[:, ::8].assign(octane=load("gasoline")["octane"])
    data = data.set_axis([f"G{k}" for k in range(60)])
    data.loc["G7", "octane"] += 5
    data.loc["G9", "octane"] = np.nan
    fit = pcrpls.plsr("octane ~ snv(NIR)", data[:50], ncomp=3, segments=5).update(exclude=["G2"])
    report = Report(fit, tmp_path, title="Octane", notes="One.\nTwo <b>", test=data[50:])
    assert "<h1>Octane</h1>\n<p>One.</p>\n<p>Two &lt;b&gt;</p>" in report.source
    assert "on request1 row: G2" in report.text
    assert "for a missing value1 row: G9" in report.text
    assert "standard normal variate" in report.text.lower()
    for rmse in fit.performance(data[50:])["rmse"]:
        assert f"{rmse:.4f}" in report.text
    outliers = report.text.split("Outliers")[1]
    assert outliers.split("Extreme")[1].split()[0].startswith("G7")
    assert f"{fit.diagnostics()['flag'].sum()} of 48 rows flagged" in outliers
    assert "about 7 flags are expected" in outliers
    assert "Test set: Predicted against measured at ncomp = 3" in report.images
