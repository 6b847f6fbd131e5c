"""Sends small data down the routes that only large data would take."""

from unittest.mock import patch

import pytest

from pcrpls.resampling.costs import Route, possible

TOGETHER = [Route.ROWS, Route.ONE_GRAM, Route.SEGMENT_GRAMS]
each_route_together = pytest.mark.parametrize("route", TOGETHER, ids=lambda route: route.name)


def taking(route):
    """Choose this route wherever it can serve at all."""

    def choose(job):
        return next(r for r in (route, Route.ROWS, Route.REDUCED) if r in possible(job))

    return patch("pcrpls.resampling.together.cheapest", choose)
