"""What to tell a user who writes a name from R that is spelt otherwise here."""

from __future__ import annotations

from collections.abc import Collection

from pcrpls.errors import did_you_mean

# R's names for the parts of a fit, by ours. The first of ours that a fit has is suggested.
_MEMBERS = {
    "params": "coefficients coef coefs coef_",
    "fittedvalues": "fitted fitted_values fitted.values fittedValues",
    "resid": "residuals",
    "df_resid": "df_residual df.residual",
    "cov_params": "vcov",
    "conf_int": "confint",
    "aic": "AIC extractAIC",
    "bic": "BIC",
    "llf": "logLik loglik",
    "rsquared": "r_squared r.squared R2",
    "rsquared_adj": "adj_r_squared adj.r.squared",
    "fvalue": "fstatistic",
    "bse": "se std_error stderr",
    "scale": "sigma dispersion",
    "ssr": "deviance rss RSS",
    "leverage": "hatvalues hat lev",
    "diagnostics": "cooks_distance rstandard rstudent dffits covratio influence hatvalues",
    "model": "formula terms call",
    "nobs": "n",
    "cv": "validation RMSEP MSEP crossval",
    "select": "selectNcomp",
    "explained_variance": "explvar Xvar",
    "loading_weights": "loading.weights",
    "y_loadings": "Yloadings",
    "y_scores": "Yscores",
    "jackknife": "jack_test var_jack",
    "lam": "lambda lambda_ lambda_min",
    "loadings": "rotation",
}
_NOTES = {"sigma": " Its root is R's sigma."}


def our_spelling(name: str, known: Collection[str]) -> str:
    """A sentence that gives our name for one of R's, or the nearest known; with a leading space."""
    for ours, theirs in _MEMBERS.items():
        if name in theirs.split() and ours in known:
            return f" R's {name} is `{ours}` here.{_NOTES.get(name, '')}"
    if name in {"anova", "drop1", "add1", "step", "save"}:
        return f" It is a function: pcrpls.{name}(fit)."
    return did_you_mean(name, known)
