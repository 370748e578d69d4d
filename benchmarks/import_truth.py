"""Our imports beside those that other tools find, on code that nobody here wrote.

    python benchmarks/import_truth.py python REPOSITORY PACKAGE --grimp PYTHON_WITH_GRIMP
    python benchmarks/import_truth.py typescript REPOSITORY FOLDER... --depcruise PROGRAM

REPOSITORY is a git repository. A Python PACKAGE lies at its root; a TypeScript project has a tsconfig.json there.
Agreement is what both find, as a share of what either finds. Every difference is printed.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from deepreview.change import collect
from deepreview.checks.cycles import tangles
from deepreview.checks.import_graph import Imports
from deepreview.checks.project import Project
from deepreview.model.options import Options

GRIMP = """
import grimp, json, sys
graph = grimp.build_graph(sys.argv[1], cache_dir=None, exclude_type_checking_imports=sys.argv[2] == "True")
edges = [[a, b] for a in graph.modules for b in graph.find_modules_directly_imported_by(a)]
print(json.dumps([sorted(graph.modules), edges]))
"""
SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")


def our_edges(repository):
    change = collect.Project(Options(folder=repository)).collect(None, needs_change=False)
    project = Project(change, True, lambda _: None, None)
    graph = Imports(project).now
    troubles = graph.troubles(project.subjects)
    print(f"Files that we could not read: {len(troubles)}", *(f"\n  {path}: {why}" for path, why in troubles.items()))
    return [edge for path in project.subjects for edge in graph.edges(path)]


def compare(what, ours, theirs):
    agreement = len(ours & theirs) / len(ours | theirs) if ours or theirs else 1
    print(f"{what}: ours {len(ours):,}, theirs {len(theirs):,}, both {len(ours & theirs):,}, agreement {agreement:.2%}")
    for side, only in (("ours", ours - theirs), ("theirs", theirs - ours)):
        for edge in sorted(only):
            print(f"  only {side}:", " -> ".join(edge))


def module_of(path):
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def python(arguments):
    edges = [edge for edge in our_edges(arguments.repository) if edge.source.endswith(".py")]
    for run_time in (False, True):
        command = [arguments.grimp, "-c", GRIMP, arguments.package, str(run_time)]
        modules, theirs = json.loads(subprocess.check_output(command, cwd=arguments.repository))
        ours = {(module_of(e.source), module_of(e.target)) for e in edges if not (run_time and e.type_only)}
        compare("Run-time imports" if run_time else "All imports", ours, set(map(tuple, theirs)))
        unseen = {edge for edge in ours if not set(edge) <= set(modules)}
        print(f"  {len(unseen)} of ours start or end in a file that grimp does not list")


def on_cycles(edges):
    successors = {}
    for source, target in edges:
        successors.setdefault(source, []).append(target)
    tangle_of = tangles(successors, lambda path: successors.get(path, ()))
    return {(source, target) for source, target in edges if tangle_of[source] == tangle_of[target]}


def typescript(arguments):
    def is_inside(path):
        return path.endswith(SCRIPTS) and any(path.startswith(f"{folder}/") for folder in arguments.folders)

    edges = [edge for edge in our_edges(arguments.repository) if is_inside(edge.source) and is_inside(edge.target)]
    for with_types in (True, False):
        options = {"tsConfig": {"fileName": "tsconfig.json"}, "tsPreCompilationDeps": with_types}
        with tempfile.TemporaryDirectory() as scratch:
            config = Path(scratch, "config.json")
            config.write_text(json.dumps({"forbidden": [{"from": {}, "to": {"circular": True}}], "options": options}))
            command = [arguments.depcruise, "--config", config, "--output-type", "json", *arguments.folders]
            modules = json.loads(subprocess.check_output(command, cwd=arguments.repository))["modules"]
        theirs = {
            (module["source"], wanted["resolved"]): wanted["circular"]
            for module in modules
            for wanted in module["dependencies"]
            if is_inside(module["source"]) and is_inside(wanted["resolved"])
        }
        ours = {(edge.source, edge.target) for edge in edges if with_types or not edge.type_only}
        circular, marked = on_cycles(ours), {edge for edge in theirs if theirs[edge]}
        print("With type-only imports" if with_types else "At run time")
        compare("Imports", ours, set(theirs))
        compare("Files on a cycle", {edge[:1] for edge in circular}, {edge[:1] for edge in marked})
        compare("Imports on a cycle, as it marks them", circular, marked)
        compare("Imports on a cycle of its own graph", circular, on_cycles(set(theirs)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    languages = parser.add_subparsers(required=True)
    for run, subject, peer in ((python, "package", "--grimp"), (typescript, "folders", "--depcruise")):
        language = languages.add_parser(run.__name__)
        language.add_argument("repository", type=Path)
        language.add_argument(subject, nargs="+" if subject == "folders" else None)
        language.add_argument(peer, required=True, type=lambda path: Path(path).absolute())
        language.set_defaults(run=run)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
