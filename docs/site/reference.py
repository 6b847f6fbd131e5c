"""Writes the reference pages, from the public names and the classes that they return.

Nothing is listed by hand. A member whose docstring holds ":meta private:" is left out.
"""

import inspect
import re
import shutil
from functools import cache, cached_property
from pathlib import Path

import pcrpls


@cache
def public():
    """Each public function and class, under the name by which users reach it."""
    found = {}
    for name in sorted({*pcrpls.__all__, "estimators"}, key=str.casefold):
        subject = getattr(pcrpls, name)
        if inspect.ismodule(subject):
            found |= {f"pcrpls.{name}.{own}": getattr(subject, own) for own in subject.__all__}
        else:
            found[f"pcrpls.{name}"] = subject
    return found


def is_ours(subject):
    return getattr(subject, "__module__", "").startswith("pcrpls.")


def function_of(member):
    if isinstance(member, property):
        return member.fget
    return member.func if isinstance(member, cached_property) else member


def members(kind):
    """The public methods and properties that are our own, and not pandas' or scikit-learn's."""
    named = {name: function_of(getattr(kind, name, None)) for name in dir(kind) if name[0] != "_"}
    return {
        name: member
        for name, member in named.items()
        if inspect.isroutine(member)
        and is_ours(member)
        and ":meta private:" not in (inspect.getdoc(member) or "")
    }


def named_in(text, owner):
    """Our classes that a type names. It is read as text, so it may name what is not imported."""
    namespace = vars(inspect.getmodule(owner))
    named = [namespace.get(word) for word in dict.fromkeys(re.findall(r"\w+", text))]
    return [kind for kind in named if inspect.isclass(kind) and is_ours(kind)]


def returned_by(function):
    return named_in(str(getattr(function, "__annotations__", {}).get("return")), function)


def held_by(kind):
    """Our classes among the attributes that a class's docstring lists."""
    attributes = (kind.__doc__ or "").partition("Attributes\n")[2]
    return named_in(" ".join(re.findall(r" : (.*)", attributes)), kind)


@cache
def results():
    """The classes that public calls return, directly or through another result."""
    found, waiting = {}, [*public().values()]
    while waiting:
        subject = waiting.pop()
        calls = members(subject).values() if inspect.isclass(subject) else [subject]
        reached = [kind for call in calls for kind in returned_by(call)]
        if subject in found.values():
            reached += held_by(subject)
            # A call may return a subclass of the class that it declares.
            known = members(subject).keys()
            reached += [kind for kind in subject.__subclasses__() if members(kind).keys() - known]
        for kind in reached:
            if kind not in (*found.values(), *public().values()):
                found[f"{kind.__module__}.{kind.__name__}"] = kind
                waiting.append(kind)
    return dict(sorted(found.items(), key=lambda item: title_of(item[0]).casefold()))


def title_of(path):
    """A result's module is private, so it goes by its name alone."""
    return path.removeprefix("pcrpls.") if path in public() else path.rpartition(".")[2].lstrip("_")


def page_of(path):
    """Some file systems cannot tell pcr from PCR, so a class's file is marked."""
    return title_of(path) + ("" if inspect.isroutine(public().get(path)) else "-class")


def heading(text, line="="):
    return f"{text}\n{line * len(text)}\n\n"


def page(path, subject):
    module, _, name = path.rpartition(".")
    text = heading(title_of(path)) + f".. currentmodule:: {module}\n\n"
    if path in public():
        text += f".. code-block:: python\n\n   from {module} import {name}\n\n"
    if not inspect.isclass(subject):
        return text + f".. autofunction:: {name}\n"
    # Users never construct a result, so its signature is left out.
    text += f".. autoclass:: {name}{'' if path in public() else '()'}\n\n"
    for field, annotation in inspect.get_annotations(subject).items():
        if field[0] != "_" and field not in (subject.__doc__ or ""):
            kind = getattr(annotation, "__forward_arg__", annotation)
            text += f"   .. attribute:: {field}\n      :type: {kind}\n\n"
    for member in members(subject):
        is_property = isinstance(getattr(subject, member), property | cached_property)
        text += f"   .. auto{'property' if is_property else 'method'}:: {member}\n"
    return text


def with_plain_bars(text):
    """In a docstring, |b| is an absolute value. Sphinx would take it for a substitution."""
    return re.sub(r"``.*?``|`.*?`|(\|[\w -]+\|)", lambda m: "\\" * bool(m[1]) + m[0], text)


def index():
    functions = {path: s for path, s in public().items() if not inspect.isclass(s)}
    classes = {path: s for path, s in public().items() if inspect.isclass(s)}
    text = heading("Reference")
    for title, subjects in ("Functions", functions), ("Results", results()), ("Classes", classes):
        text += heading(title, "-") + ".. list-table::\n\n"
        for path, subject in subjects.items():
            summary = " ".join((inspect.getdoc(subject) or "").partition("\n\n")[0].split())
            text += f"   * - :doc:`{page_of(path)}`\n     - {with_plain_bars(summary)}\n"
        text += "\n.. toctree::\n   :hidden:\n\n"
        text += "".join(f"   {page_of(path)}\n" for path in subjects) + "\n"
    return text


def write_pages(app):
    folder = Path(app.srcdir) / "reference"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "index.rst").write_text(index(), "utf-8")
    for path, subject in (public() | results()).items():
        (folder / f"{page_of(path)}.rst").write_text(page(path, subject), "utf-8")


def adapt_docstring(app, what, name, subject, options, lines):
    """Say, below a docstring's first paragraph, on which page its result is described."""
    lines[:] = map(with_plain_bars, lines)
    paths = {kind: path for path, kind in (public() | results()).items()}
    kinds = [] if inspect.isclass(subject) else returned_by(function_of(subject))
    links = [f":doc:`{page_of(paths[kind])}`" for kind in kinds if kind in paths]
    if links:
        end = [*lines, ""].index("")
        lines[end:end] = ["", f"Its result is described under {' and '.join(links)}."]


def setup(app):
    app.connect("builder-inited", write_pages)
    app.connect("autodoc-process-docstring", adapt_docstring, priority=400)
    return {"parallel_read_safe": True}
