"""The bootstrap of least squares, against R's boot with lm."""

from collections.abc import Iterator

from benchmarks.harness import Ratio, agree, benchmark, timed, timed_in_r
from benchmarks.workloads import latent_table
from pcrpls import ols


@benchmark
def bootstrap() -> Iterator[Ratio]:
    table = latent_table(400, 10)
    ours, errors = timed(lambda: ols("y ~ .", table).bootstrap(1000).bse)
    work = "set.seed(1); boot::boot(data, function(d, rows) coef(lm(y ~ ., d[rows, ])), R = 1000)"
    theirs, expected = timed_in_r(work, "apply(fit$t, 2, sd)", data=table)
    agree(errors, expected)
    yield Ratio(
        "Bootstrap of least squares, 400 x 10, 1,000 samples",
        ours,
        "boot with lm",
        theirs,
        faster=30,
    )
