"""The package's layout, as far as import-linter does not hold it."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

from tests.support import ROOT

TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text("utf-8")
    )
    for path in (ROOT / "pcrpls").rglob("*.py")
}


def nodes(kind):
    return [
        (m, node) for m, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, kind)
    ]


def repeated(items, most=1):
    return sorted(item for item, count in Counter(items).items() if count > most)


def test_one_class_to_a_name():
    assert repeated(node.name for _, node in nodes(ast.ClassDef)) == []


def test_no_folder_has_more_than_20_modules():
    assert repeated((str(path.parent) for path in (ROOT / "pcrpls").rglob("*.py")), 20) == []


def test_no_modules_import_each_other():
    """Imports inside functions, and those for type checkers, count too."""
    imports = {module: set() for module in TREES}
    for module, node in nodes(ast.ImportFrom):
        for name in (f"{node.module}.{alias.name}" for alias in node.names):
            imports[module] |= {name if name in TREES else node.module} & TREES.keys()
    assert len(list(TopologicalSorter(imports).static_order())) == len(TREES)


def test_no_package_reads_the_private_members_of_another():
    def package(module):
        return module.partition(".")[2].partition(".")[0]

    def is_private(name):
        return name.startswith("_") and not name.endswith("_")

    defined = {(package(m), node.name) for m, node in nodes(ast.FunctionDef)}
    stores = [(m, n) for m, n in nodes(ast.Attribute | ast.Name) if isinstance(n.ctx, ast.Store)]
    defined |= {(package(m), getattr(n, "attr", None) or n.id) for m, n in stores}
    ours = {name for _, name in defined}
    reads = [
        f"{module}: {ast.unparse(node)}"
        for module, node in nodes(ast.Attribute)
        if is_private(node.attr) and ast.unparse(node.value) not in {"self", "cls", "super()"}
        if node.attr in ours and (package(module), node.attr) not in defined
    ]
    imported = [
        f"{module}: {alias.name}"
        for module, node in nodes(ast.ImportFrom)
        for alias in node.names
        if node.module.startswith("pcrpls") and is_private(alias.name)
    ]
    assert reads + imported == []
