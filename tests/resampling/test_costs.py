"""Where one route is many times cheaper than the others, it is the one chosen."""

import pytest

from pcrpls.resampling.costs import Job, Route, cheapest


def job(rows, columns, ncomp=10, folds=10, **more):
    fewest = rows - (rows // folds if folds else 0)
    usual = {"responses": 1, "finds_axes": False, "center": True, "scale": False}
    return Job(rows, columns, ncomp=ncomp, fewest_rows=fewest, folds=folds, **usual | more)


@pytest.mark.parametrize(
    ("work", "route"),
    [
        (job(3000, 3000), Route.ROWS),
        (job(5000, 5000, folds=0, finds_axes=True), Route.ROWS),
        (job(200, 20_000, 20, folds=200, scale=True), Route.ROWS),
        (job(20_000, 50, folds=0, responses=2000), Route.ROWS),
        (job(100_000, 500, 30), Route.SEGMENT_GRAMS),
        (job(100_000, 200, 30, folds=0), Route.REDUCED),
        (job(2000, 400, 20, folds=2000), Route.REDUCED),
        (job(200, 20_000, 20, folds=200), Route.REDUCED),
        (job(16, 6, 6, folds=0), Route.REDUCED),
    ],
)
def test_the_plainly_cheapest_route_is_chosen(work, route):
    assert cheapest(work) is route


@pytest.mark.parametrize("ncomp", [0, 2700, 4000])
def test_a_count_that_some_fold_cannot_have_needs_the_rank(ncomp):
    assert cheapest(job(3000, 3000, ncomp)) is Route.REDUCED


@pytest.mark.parametrize("more", [{"center": False}, {"relearns": True}, {"folds": 128}])
def test_cross_products_serve_only_few_centred_folds_of_fixed_columns(more):
    assert cheapest(job(100_000, 500, 30, **more)) in (Route.REDUCED, Route.ROWS)
