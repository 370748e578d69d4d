from hypothesis import given
from hypothesis import strategies as st

from deepreview.setup.layers import Layers, find_layers


def layers_of(*imports, others=()):
    pairs = [tuple(text.split(" > ")) for text in imports]
    return find_layers(sorted({*others, *(path for pair in pairs for path in pair)}), pairs)


@given(st.permutations("abcdefg"), st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=40))
def test_imports_with_no_cycle_all_follow_the_order(names, ranks):
    parts = [(names[min(pair)], names[max(pair)]) for pair in ranks if pair[0] != pair[1]]
    found = layers_of(*(f"src/{upper}/x.py > src/{lower}/y.py" for upper, lower in parts))
    assert (found.tangled, found.imports_along) == ((), len(parts))
    assert all(found.order.index(upper) < found.order.index(lower) for upper, lower in parts)


def test_a_stray_import_does_not_hide_the_order():
    assert layers_of(*["web/a.py > db/b.py"] * 20, "db/b.py > web/c.py").order == ("web", "db")
    assert layers_of(*["web/a.py > db/b.py"] * 12, "db/b.py > web/c.py").order == ()


def test_a_part_that_imports_nothing_goes_to_the_bottom():
    found = layers_of("cli/a.py > version/v.py", "cli/a.py > web/w.py", "web/w.py > http/h.py", "http/h.py > net/n.py")
    assert found.order[:3] == ("cli", "web", "http")


def test_a_part_that_goes_both_ways_is_left_out():
    both_ways = ["web/a.py > mess/m.py", "mess/m.py > web/a.py", "db/b.py > mess/m.py", "mess/m.py > db/b.py"]
    found = layers_of("web/a.py > db/b.py", *both_ways)
    assert (found.order, found.tangled) == (("web", "db"), ("mess",))
    assert layers_of(*both_ways[:2]) == Layers()


def test_an_entry_script_does_not_hide_the_layers_within():
    inner = ["app/web/a.py > app/db/b.py"] * 5
    found = layers_of("main.py > app/web/a.py", *inner, "app/__init__.py > app/web/a.py", "app/db/b.py > app/utils.py")
    assert (found.order, found.cross_cutting) == (("web", "db"), ("utils",))


def test_a_name_that_is_also_used_elsewhere_is_written_as_a_path():
    assert layers_of("app/web/a.py > app/db/b.py", others=["tools/db.py"]).order == ("app/web", "app/db")
    assert layers_of("web/web/a.py > web/db/b.py").order == ("web/web", "web/db")
