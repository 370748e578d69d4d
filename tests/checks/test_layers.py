import pytest

RULES = ".deep-review/rules.yaml"
SHOP = {
    RULES: "architecture: {layers: [api, service, store], cross_cutting: [config]}\n",
    **dict.fromkeys(["shop/api/routes.py", "shop/service.py", "shop/store/db.py", "shop/config.py"], "x = 1\n"),
}
UPWARD = "from shop.api import routes\n"


@pytest.mark.parametrize(
    ("path", "text", "places"),
    [
        ("shop/store/db.py", "import os\n" + UPWARD, ["shop/store/db.py:2"]),
        ("shop/service.py", "if TYPE_CHECKING:\n    " + UPWARD, ["shop/service.py:2"]),
        ("shop/store/config.py", "from .. import service\n", ["shop/store/config.py:1"]),
        ("shop/api/more.py", "from shop import service, config\nfrom shop.store import db\n" + UPWARD, []),
        ("shop/store/db.py", "from shop import config\n", []),
        ("shop/main.py", UPWARD, []),
        ("tests/store/test_db.py", UPWARD, []),
    ],
)
def test_imports_may_only_go_down(repo, check, path, text, places):
    repo.land(SHOP)
    repo.write({path: text})
    findings = check().findings
    assert [finding.place for finding in findings] == places
    assert {(finding.rule, finding.severity) for finding in findings} <= {("architecture:layers", "warning")}


def test_bottom_up_lists_the_lowest_layer_first(repo, check):
    repo.land({**SHOP, RULES: "architecture: {layers: [store, api], direction: bottom-up}\n"})
    repo.write({"shop/store/db.py": UPWARD, "shop/api/routes.py": "import shop.store.db\n"})
    assert [finding.path for finding in check().findings] == ["shop/store/db.py"]


def test_an_old_violation_may_move_within_its_layer_but_not_multiply(repo, check):
    repo.land({**SHOP, "shop/store/db.py": UPWARD + "x = 1\n"})
    repo.write({"shop/store/cache.py": UPWARD})
    assert [finding.path for finding in check().findings] == ["shop/store/cache.py"]
    repo.write({"shop/store/db.py": "x = 1\n"})
    assert check().findings == ()


def test_moving_a_file_into_a_layer_can_break_the_rule(repo, check):
    repo.land({**SHOP, "shop/main.py": UPWARD})
    repo.git("mv", "shop/main.py", "shop/store/main.py")
    assert [finding.path for finding in check().findings] == ["shop/store/main.py"]


def test_moving_the_imported_file_up_a_layer_breaks_it_too(repo, check):
    repo.land({**SHOP, "shop/store/util.py": "a = 1\nb = 2\n", "shop/service.py": "import shop.store.util\n"})
    repo.git("mv", "shop/store/util.py", "shop/api/util.py")
    repo.write({"shop/service.py": "import shop.api.util\n"})
    assert [finding.path for finding in check().findings] == ["shop/service.py"]


def test_a_misspelt_layer_is_pointed_out(repo, check):
    repo.land({**SHOP, RULES: "architecture: {layers: [api, stor]}\n"})
    [problem] = check(whole=True).problems
    assert "'stor'" in problem.message


def test_an_unreadable_language_inside_a_required_layer_is_an_error(repo, check):
    repo.land(SHOP)
    repo.write({"shop/store/Db.kt": "import shop.api.Routes\n"})
    rule = {"type": "dependency", "check": "layer-violation", "layers": ["api", "store"]}
    assert [problem.level for problem in check(rule).problems] == ["error"]
