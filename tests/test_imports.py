"""import-linter holds the layers, but its `acyclic_siblings` misses circles through __init__.py."""

from graphlib import TopologicalSorter

import grimp

PACKAGES = "biorig", "biorig_adapters", "biorig_drivers", "biorig_simulators"


def test_no_files_import_each_other_in_a_circle():
    """grimp also sees imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # a CycleError names the circle
    assert order.index("biorig.store.store") < order.index("biorig.store.journal.journal")
