import json

import pytest

from deepreview.checks.import_graph import Imports
from deepreview.checks.project import Project
from deepreview.code.imports import reading
from deepreview.model.change import Change, FileChange, Scope
from deepreview.system.blob import Blob
from deepreview.system.tree import Tree


def graph_of(tmp_path, files):
    added = (FileChange(path, None, Blob("text", text, len(text), text.encode())) for path, text in files.items())
    empty = Tree(tmp_path, {})
    scope = Scope("branch", "initial")
    change = Change(root=tmp_path, repository=None, scope=scope, files=tuple(added), tree=empty)
    return Imports(Project(change, True, lambda _: None, None)).now


def tsconfig(**options):
    return json.dumps({"compilerOptions": options})


PYTHON = dict.fromkeys(["src/shop/__init__.py", "src/shop/cart.py", "src/shop/json.py", "src/shop/pay/__init__.py"], "")
CRATE = {"Cargo.toml": '[package]\nname = "the-shop"', "src/lib.rs": "", "src/cart.rs": "", "src/pay/mod.rs": ""}
GO = {"svc/go.mod": "module example.invalid/shop\n", "svc/cart/a.go": "package cart", "svc/cart/a_test.go": "package x"}
JAVA = {f"lib/{name}.java": f"package shop.cart; class {name} {{}}" for name in ("Cart", "Item")}

# The other files; the importing file and its text; what it imports, with "?" after what is needed for types alone.
CASES = [
    (PYTHON, "src/shop/pay/card.py", "from ..cart import Cart", ["src/shop/cart.py"]),
    (PYTHON, "src/shop/pay/card.py", "from .. import (cart as c,\n X)", ["src/shop/cart.py", "src/shop/__init__.py"]),
    (PYTHON, "tests/test_a.py", "def f():\n    import shop.cart as c, os", ["src/shop/cart.py"]),
    (PYTHON, "tests/test_a.py", "from shop.pay import *", ["src/shop/pay/__init__.py"]),
    (PYTHON, "src/shop/a.py", "import json, cart\nfrom ..... import cart\n'import shop'  # import shop", []),
    (
        PYTHON,
        "src/shop/a.py",
        "if t.TYPE_CHECKING:\n    from . import cart\nelse:\n    from . import json",
        ["src/shop/cart.py?", "src/shop/json.py"],
    ),
    (PYTHON, "src/shop/a.py", "if not TYPE_CHECKING:\n    from . import cart", ["src/shop/cart.py"]),
    ({"tools/util.py": ""}, "tools/run.py", "\ufeffimport util\r\n", ["tools/util.py"]),
    ({"app/store/db.py": ""}, "app/api/v1.py", "from app.store import db", ["app/store/db.py"]),
    ({"libs/a/src/core/__init__.py": ""}, "apps/b/main.py", "import core", ["libs/a/src/core/__init__.py"]),
    ({"tests/fixtures/requests/__init__.py": ""}, "main.py", "import requests", []),
    ({"b/index.tsx": "", "c.ts": ""}, "a.ts", "import './b'; export * from './c.js';", ["b/index.tsx", "c.ts"]),
    ({"b.js": "", "b/index.js": ""}, "a.js", "require('./b/'); import(`./b`);", ["b/index.js", "b.js"]),
    ({"b.js": ""}, "a.js", "// require('./b')\nx.require('./b'); require(`./${b}`); import 'b'; f('./b');", []),
    ({"b.ts": ""}, "a.ts", "import type B from './b'; import { type C } from './b';", ["b.ts?", "b.ts?"]),
    ({"b.ts": ""}, "a.ts", "import B, { type C } from './b'; import { type D, E } from './b';", ["b.ts", "b.ts"]),
    ({"b.ts": ""}, "a.ts", "export type * from './b'; let c: import('./b').C;", ["b.ts?"]),
    ({"b.ts": ""}, "a.ts", "import b = require('./b');", ["b.ts"]),
    ({"b.ts": ""}, "a.ts", "import { B, C as D } from './b'; let x: B<D>;", ["b.ts?"]),
    ({"b.ts": ""}, "a.ts", "import { B } from './b'; let x: B = new B();", ["b.ts"]),
    ({"b.ts": ""}, "a.ts", "import { B } from './b'; @Service() class A { constructor(b: B) {} }", ["b.ts"]),
    (
        {"b.ts": "", "tsconfig.json": tsconfig(verbatimModuleSyntax=True)},
        "a.ts",
        "import B from './b'; let x: B;",
        ["b.ts"],
    ),
    ({"b.ts": ""}, "a.d.ts", "import { B } from './b';", ["b.ts?"]),
    ({"b.js": ""}, "a.jsx", "import B from './b'; <a href='?x&y'>this & that</a>;", ["b.js"]),
    ({"b.vue": ""}, "a.vue", "<template/>\n<script setup>\nimport B from './b.vue'\n</script>", ["b.vue"]),
    (
        {
            "web/tsconfig.json": '{"extends": "../base", // shared\n}',
            "base.json": tsconfig(paths={"@/*": ["none/*", "lib/*"], "@/deep/*": ["other/*"]}),
            "lib/b.ts": "",
            "other/c.ts": "",
        },
        "web/a.ts",
        "import '@/b'; import '@/deep/c';",
        ["lib/b.ts", "other/c.ts"],
    ),
    ({"jsconfig.json": tsconfig(baseUrl="src"), "src/ui/b.js": ""}, "src/a.js", "import 'ui/b';", ["src/ui/b.js"]),
    (
        {
            "tsconfig.json": '{"references": [{"path": "./tsconfig.app.json"}]}',
            "tsconfig.app.json": tsconfig(paths={"~b": ["./b"]}),
            "b.ts": "",
        },
        "a.ts",
        "import '~b';",
        ["b.ts"],
    ),
    (
        {"p/ui/package.json": '{"name": "@s/ui", "exports": {".": "./dist/all.js"}}', "p/ui/src/all.ts": ""},
        "p/web/a.ts",
        "import '@s/ui';",
        ["p/ui/src/all.ts"],
    ),
    ({"package.json": '{"imports": {"#l/*": "./l/*.js"}}', "l/b.js": ""}, "a.js", "import '#l/b';", ["l/b.js"]),
    (GO, "svc/main.go", 'package main\nimport (\n"fmt"\nc "example.invalid/shop/cart"\n)\n', ["svc/cart/a.go"]),
    (GO, "svc/main.go", 'package main\nimport "example.invalid/shopping/cart"\nvar s = ``\n', []),
    (CRATE, "src/pay/card.rs", "use crate::{cart::{self}, Money};", ["src/lib.rs", "src/cart.rs"]),
    (CRATE, "src/pay/card.rs", 'fn f() { super::charge(r""); std::mem::drop(1); }', ["src/pay/mod.rs"]),
    (CRATE, "src/a.rs", "mod inner { use super::*; use super::super::cart::Cart; }", ["src/cart.rs"]),
    (CRATE, "src/a.rs", "#[cfg(test)]\nmod tests { use crate::cart::Cart; }", ["src/cart.rs?"]),
    (CRATE, "src/main.rs", "mod cart; mod pay; use pay::Card;", ["src/pay/mod.rs"]),
    (CRATE, "tests/all.rs", "use the_shop::cart::Cart;", ["src/cart.rs"]),
    ({**CRATE, "src/x.rs": ""}, "src/main.rs", '#[path = "x.rs"] mod os; use crate::os::Y;', ["src/x.rs"]),
    (JAVA, "A.java", "import static shop.cart.Cart.Inner.of; import java.util.List;", ["lib/Cart.java"]),
    (JAVA, "A.java", "import shop.cart.*; class A { Item item; }", ["lib/Item.java"]),
    (JAVA, "A.java", "class A { shop.cart.Cart cart; }", ["lib/Cart.java"]),
]


@pytest.mark.parametrize(("others", "path", "text", "expected"), CASES, ids=[case[2][:50] for case in CASES])
def test_imports_resolve_as_the_language_does(tmp_path, others, path, text, expected):
    graph = graph_of(tmp_path, {**others, path: text})
    assert [edge.target + "?" * edge.type_only for edge in graph.edges(path)] == expected
    assert graph.troubles([path]) == {}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = 1\ndef broken(:\n    pass\n"),
        ("a.ts", "let x = 1;\nfunction broken( {\n"),
        ("a.go", 'package a\nimport "fmt\n'),
        ("a.rs", "use a::b;\nfn broken( {\n"),
        ("A.java", "package a;\nclass A { int = ; \n"),
    ],
)
def test_a_syntax_error_is_named_with_its_line(tmp_path, path, text):
    assert graph_of(tmp_path, {path: text}).troubles([path]) == {path: "it does not parse at line 2"}


def test_a_broken_tsconfig_matters_only_to_files_that_may_use_its_aliases(tmp_path):
    graph = graph_of(tmp_path, {"tsconfig.json": "{ nope", "a.ts": "import './b';", "b.ts": "import '@/a';"})
    assert graph.troubles(["a.ts"]) == {}
    assert list(graph.troubles(["b.ts"])) == ["tsconfig.json"]


@pytest.mark.parametrize(
    "config", ['{"extends": "./tsconfig.json"}', "[]", '{"compilerOptions": {"paths": 3, "baseUrl": {}}, "extends": 1}']
)
def test_an_odd_tsconfig_maps_nothing(tmp_path, config):
    assert graph_of(tmp_path, {"tsconfig.json": config, "a.ts": "import 'b';", "b.ts": ""}).edges("a.ts") == []


def test_a_file_that_stalls_the_parser_is_named_and_the_rest_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CPU_SECONDS_PER_FILE", 0.3)
    graph = graph_of(tmp_path, {"a.tsx": "[{(" * 90_000, "b.ts": "import './a';"})
    assert graph.troubles(["a.tsx", "b.ts"]) == {"a.tsx": "parsing it takes over 0.3 s"}
    assert [edge.target for edge in graph.edges("b.ts")] == ["a.tsx"]


def test_a_file_that_crashes_the_parser_is_named_and_the_rest_are_read(tmp_path):
    graph = graph_of(tmp_path, {"A.java": "a: " * 99_000, "B.java": "class B {}"})
    assert list(graph.troubles(["A.java", "B.java"])) == ["A.java"]


def test_a_parser_that_cannot_start_leaves_the_files_unchecked(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.executable", str(tmp_path / "gone"))
    assert "did not run" in graph_of(tmp_path, {"a.py": ""}).troubles(["a.py"])["a.py"]
