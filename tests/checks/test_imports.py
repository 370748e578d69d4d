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


def package(dependency):
    return json.dumps({"devDependencies": {dependency: "1"}})


B = {"b.ts": ""}
VITE = """export default {resolve: {alias: {
  '@': fileURLToPath(new URL('./src', import.meta.url)), b: path.resolve(__dirname, 'src', 'b.js'), vue: 'vue/dist',
}}}"""
PYTHON = dict.fromkeys(["src/shop/__init__.py", "src/shop/cart.py", "src/shop/json.py", "src/shop/pay/__init__.py"], "")
CRATE = {"Cargo.toml": '[package]\nname = "the-shop"', "src/lib.rs": "", "src/cart.rs": "", "src/pay/mod.rs": ""}
GO = {"svc/go.mod": "module example.invalid/shop\n", "svc/cart/a.go": "package cart", "svc/cart/a_test.go": "package x"}
JAVA = {f"lib/{name}.java": f"package shop.cart; class {name} {{}}" for name in ("Cart", "Item")}

# The other files; the importing file and its text; what it imports, with "?" after what is needed for types alone,
# and "~" after what is put off.
CASES = [
    (PYTHON, "src/shop/pay/card.py", "from ..cart import Cart", ["src/shop/cart.py"]),
    (PYTHON, "src/shop/pay/card.py", "from .. import (cart as c,\n X)", ["src/shop/cart.py", "src/shop/__init__.py"]),
    (PYTHON, "tests/test_a.py", "def f():\n    import shop.cart as c, os", ["src/shop/cart.py~"]),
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
    ({"b.js": "", "b/index.js": ""}, "a.js", "require('./b/'); import(`./b`);", ["b/index.js", "b.js~"]),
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
    (
        PYTHON,
        "a.py",
        "if __name__ == '__main__':\n    import shop\nelse:\n    import shop.cart",
        ["src/shop/__init__.py~", "src/shop/cart.py"],
    ),
    (
        PYTHON,
        "a.py",
        "class A:\n    import shop.cart\ntry:\n    import shop.json\nfinally: 1",
        ["src/shop/cart.py", "src/shop/json.py"],
    ),
    (B, "a.js", "function f() { require('./b') } x = { get y() { return require('./b') } }", ["b.ts~", "b.ts~"]),
    (B, "a.js", "later(() => require('./b')); if (x) { require('./b') }", ["b.ts~", "b.ts"]),
    (B, "a.js", "(() => require('./b'))(); (function () { require('./b') }).call(this);", ["b.ts", "b.ts"]),
    (B, "a.js", "!function () { require('./b') }(); function f() { (() => require('./b'))() }", ["b.ts", "b.ts~"]),
    (B, "a.vue", "<!--\n<script>import './b'</script>\n--><script src='./b.ts' />", ["b.ts"]),
    (B, "a.vue", "<p/><script lang='ts' generic='T extends A<B>'>import './b'</script>", ["b.ts"]),
    (B, "a.vue", "<script setup lang='ts'>import { B } from './b'; let x: B</script>", ["b.ts?"]),
    (B, "a.vue", "<script setup lang='ts'>import MyB from './b'; let x: MyB</script><my-b/>", ["b.ts"]),
    (
        B,
        "a.svelte",
        "<script module>import './b' // x</script>\n<script type='application/ld+json'>{:</script>",
        ["b.ts"],
    ),
    (
        B,
        "a.astro",
        "---\nimport B from './b'\nif (x) return y\n---\n<B/>\n<script>import('./b')</script>",
        ["b.ts", "b.ts~"],
    ),
    ({**B, "package.json": package("@docusaurus/core")}, "src/a.js", "import '@site/b'", ["b.ts"]),
    (
        {"w/src/lib/b.ts": "", "w/package.json": package("@sveltejs/kit")},
        "w/src/a.ts",
        "import '$lib/b'",
        ["w/src/lib/b.ts"],
    ),
    (
        {"src/lib/index.js": "", "svelte.config.js": ""},
        "src/a.svelte",
        "<script>import '$lib'</script>",
        ["src/lib/index.js"],
    ),
    (
        {"src/s/b.js": "", "svelte.config.js": "x = {kit: {alias: {'$s/*': 'src/s/*'}}}"},
        "a.js",
        "import '$s/b'",
        ["src/s/b.js"],
    ),
    (
        {**B, "nuxt.config.ts": "", "app/router.options.ts": ""},
        "pages/a.ts",
        "import '~/b'; import '@@/b'",
        ["b.ts"] * 2,
    ),
    (
        {**B, "app/b.ts": "", "package.json": package("nuxt")},
        "app/a.ts",
        "import '@/b'; import '~~/b'",
        ["app/b.ts", "b.ts"],
    ),
    ({"s/b.ts": "", "nuxt.config.ts": "x({\n// srcDir: 'a',\nsrcDir: 's/'})"}, "s/a.ts", "import '~/b'", ["s/b.ts"]),
    ({"src/b.vue": "", "package.json": package("@vue/cli-service")}, "src/a.js", "import '@/b'", ["src/b.vue"]),
    (
        {"src/b.js": "", "vite.config.js": VITE},
        "a.js",
        "import '@/b'; import 'b'; import '/src/b'; import 'vue'",
        ["src/b.js"] * 3,
    ),
    (
        {"src/b.js": "", "vite.config.js": "x({alias: [{find: '@', replacement: '/src'}]})"},
        "a.js",
        "import '@/b'",
        ["src/b.js"],
    ),
    ({**B, "deno.json": '{"imports": {"@/": "./", "b": "npm:b"}}'}, "s/a.ts", "import '@/b.ts'; import 'b'", ["b.ts"]),
    (
        {"src/b.js": "", "src/lib/b.js": "", "package.json": package("react")},
        "a.js",
        "import '@/b'; import '$lib/b'",
        [],
    ),
    (
        {
            "p/c/package.json": '{"name": "@s/c", "exports": {"./web": "./configs/web.json"}}',
            "p/c/configs/web.json": tsconfig(baseUrl="${configDir}/src", paths={"@/*": ["${configDir}/lib/*"]}),
            "web/tsconfig.json": '{"extends": "@s/c/web"}',
            "web/src/b.ts": "",
            "web/lib/c.ts": "",
        },
        "web/a.ts",
        "import 'b'; import '@/c';",
        ["web/src/b.ts", "web/lib/c.ts"],
    ),
    ({"tsconfig.json": tsconfig(rootDirs=["src", "gen"]), "gen/b.ts": ""}, "src/a.ts", "import './b';", ["gen/b.ts"]),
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
    assert [edge.target + ("?" if edge.type_only else "~" * edge.deferred) for edge in graph.edges(path)] == expected
    assert graph.troubles([path]) == {}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = 1\ndef broken(:\n    pass\n"),
        ("a.ts", "let x = 1;\nfunction broken( {\n"),
        ("a.ts", "let x = 1;\nimport b form './b';\n"),
        ("a.go", 'package a\nimport "fmt\n'),
        ("a.rs", "use a::b;\nfn broken( {\n"),
        ("A.java", "package a;\nclass A { int = ; \n"),
    ],
)
def test_a_syntax_error_is_named_with_its_line(tmp_path, path, text):
    assert graph_of(tmp_path, {path: text}).troubles([path]) == {path: "it does not parse at line 2"}


@pytest.mark.parametrize("ending", ["ts", "tsx"])
@pytest.mark.parametrize(
    "valid",
    [
        "const rows = sql<{ id: number }>`select ${id} from carts`;",
        "const Box = styled.div<{ wide: boolean }>`\n  width: ${(p) => (p.wide ? `${2}px` : '1px')};\n`;",
        "const rows = sql<number[]>`import './c'`; // import './c'",
        "class A { static accessor x = 1; declare readonly y: 1; static { z(); } }",
        "interface A { <T>(x: T): T\n <T>(y: T): T }\nconst r = /[({'\"]/;",
        "let a: import('./b').A<string>[]; await using r = open();",
        "type A = { get?: 1; abstract: 2 }; for (using x of y) {}",
        "const make = Map<string, number>; export default abstract class B<const T> {}",
    ],
)
def test_valid_typescript_hides_no_import(tmp_path, valid, ending):
    text = f"import './b';\n{valid}\nimport {{\n  a, // one\n}} from './d';\n"
    text += "export * as e from './e';\nf(a, import('./f'));"
    graph = graph_of(tmp_path, {f"a.{ending}": text, **{f"{name}.ts": "" for name in "bcdef"}})
    edges = [edge for edge in graph.edges(f"a.{ending}") if not edge.type_only and edge.line != 2]
    lines = valid.count("\n")
    expected = [("b.ts", 1, False), ("d.ts", lines + 3, False), ("e.ts", lines + 6, False), ("f.ts", lines + 7, True)]
    assert [(edge.target, edge.line, edge.deferred) for edge in edges] == expected
    assert graph.troubles([f"a.{ending}"]) == {}
    assert all(edge.target != "c.ts" for edge in graph.edges(f"a.{ending}"))


def test_an_import_in_a_component_keeps_its_line(tmp_path):
    files = {"a.vue": "<p/>\n<script\n>import './b'</script>\n<script>\nimport './b'\n</script>", **B}
    graph = graph_of(tmp_path, {**files, "a.astro": "---\nimport './b' // x\n---\n\n<script>import './b'</script>"})
    assert [edge.line for path in ("a.vue", "a.astro") for edge in graph.edges(path)] == [3, 5, 2, 5]


def test_a_script_in_another_language_is_unchecked(tmp_path):
    assert "coffee" in graph_of(tmp_path, {"a.vue": "<script lang='coffee'>x</script>"}).troubles(["a.vue"])["a.vue"]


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
