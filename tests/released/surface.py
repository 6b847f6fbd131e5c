"""What a program can see of pcrpls, as plain data. It uses public names and calls alone.

To record a release, put that release on the path and run this file:

    PYTHONPATH=<release> python tests/released/surface.py > tests/released/surface.json
"""

import argparse
import inspect
import json
from functools import cached_property
from typing import get_args

import pandas as pd

import pcrpls
from pcrpls.cli.arguments import parser

LINEAR = "pcr plsr cppls continuum ols ridge lasso subsets".split()


def results():
    """An object of each kind that calls return, under the call that gives it."""
    cement = pcrpls.datasets.load("cement")
    fits = {name: getattr(pcrpls, name)("y ~ .", cement, validation="LOO") for name in LINEAR}
    fits["continuum(delta)"] = pcrpls.continuum("y ~ .", cement, delta=0.5)
    fits["glm"] = pcrpls.glm("y ~ x1", cement, family="gaussian")
    fits["smooth_spline"] = pcrpls.smooth_spline("y ~ x2", cement, df=3)
    found = {f"{name}()": fit for name, fit in fits.items()}
    for name in "pcr", "ols", "glm", "smooth_spline":
        found[f"{name}().model"] = fits[name].model
        found[f"{name}().summary()"] = fits[name].summary()
        found[f"{name}().get_prediction()"] = fits[name].get_prediction()
    jackknife = fits["plsr"].at(2).jackknife()
    return found | {
        "pcr().cv": fits["pcr"].cv,
        "pcr().nested()": fits["pcr"].nested(segments=3),
        "pcr().summary().tables[0]": fits["pcr"].summary().tables[0],
        "plsr().jackknife()": jackknife,
        "plsr().jackknife().summary()": jackknife.summary(),
        "compare()": pcrpls.compare({"PCR": fits["pcr"], "PLS": fits["plsr"]}),
        "datasets.describe()": pcrpls.datasets.describe("cement"),
        "textbook.reproduce()": pcrpls.textbook.reproduce("esl-table-3.2"),
    }


def parameters(function):
    """Each parameter's kind, its position if it has one, and its default if it has one."""
    described = {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            shared = _shared_keywords(function, parameter.annotation)
            described |= dict.fromkeys(shared, "shared keyword") or {"**": "any keywords"}
            continue
        how = parameter.kind.description.replace("keyword-only", "keyword")
        if parameter.kind is not parameter.KEYWORD_ONLY:
            how += f" at {position}"
        if parameter.default is not parameter.empty:
            how += f" = {parameter.default!r}"
        is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        described[parameter.name if is_named else str(position)] = how
    return described


def _shared_keywords(function, annotation):
    """The names behind `**options: Unpack[...]`."""
    if isinstance(annotation, str):
        annotation = eval(annotation, inspect.unwrap(function).__globals__)
    return [name for typed in get_args(annotation) for name in sorted(typed.__annotations__)]


def members(subject):
    """The public members, with the parameters of those that are methods."""
    bases = [base for base in (pd.DataFrame, tuple, str) if isinstance(subject, base)]
    foreign = {name for base in bases for name in dir(base)}
    described = {}
    for name in dir(subject):
        if name.startswith("_") or name in foreign:
            continue
        # A property may refuse on this fit, so it is not read.
        is_property = isinstance(getattr(type(subject), name, None), property | cached_property)
        member = None if is_property else getattr(subject, name)
        described[name] = parameters(member) if inspect.isroutine(member) else "attribute"
    return described


def names():
    found = {name: getattr(pcrpls, name) for name in pcrpls.__all__}
    for module in "datasets", "textbook", "estimators":
        found[module] = inner = getattr(pcrpls, module)
        found |= {f"{module}.{name}": getattr(inner, name) for name in inner.__all__}
    return found


def _described(subject):
    if inspect.ismodule(subject):
        return {}
    if not inspect.isclass(subject):
        return parameters(subject)
    if issubclass(subject, BaseException):
        known = [base.__name__ for base in subject.__mro__[1:-1]]
        return {"is a": dict.fromkeys(known, "base")}
    methods = {
        name: parameters(method)
        for name, method in inspect.getmembers(subject, inspect.isfunction)
        if not name.startswith("_") and method.__module__.startswith("pcrpls")
    }
    return {"()": parameters(subject), **methods}


def commands(command):
    """The command's flags, arguments and subcommands."""
    described, position = {}, 0
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            described |= {name: commands(inner) for name, inner in action.choices.items()}
            continue
        how = f"takes {1 if action.nargs is None else action.nargs}"
        if not action.required:
            how += f" = {None if action.default == argparse.SUPPRESS else action.default!r}"
        position += not action.option_strings
        for flag in action.option_strings or [f"argument {position}"]:
            described[flag] = how
            if action.choices:
                described |= {f"{flag} {choice}": "choice" for choice in action.choices}
    return described


def surface():
    """All that a program may rely on, as nested dictionaries whose leaves are texts."""
    return {
        "names": {name: _described(subject) for name, subject in sorted(names().items())},
        "results": {call: members(result) for call, result in results().items()},
        "commands": commands(parser()),
        "data sets": dict.fromkeys(pcrpls.datasets.names(), "name"),
        "recipes": dict.fromkeys(pcrpls.textbook.names(), "name"),
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
