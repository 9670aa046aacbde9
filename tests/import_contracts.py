"""Two contracts that `lint-imports` lacks. pyproject.toml applies them."""

import graphlib

from importlinter import Contract, ContractCheck, output


class _Listing(Contract):
    def check(self, graph, verbose):
        imports = {
            module: graph.find_modules_directly_imported_by(module) for module in graph.modules
        }
        faults = sorted(self.faults(imports))
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)


class PrivateModules(_Listing):
    """`a.b._c`, and all that is in it, may be imported only from within `a.b`."""

    def faults(self, imports):
        for importer, modules in imports.items():
            for module in modules:
                owner, private, _ = module.rpartition("._")
                if private and not f"{importer}.".startswith(f"{owner}."):
                    yield f"{importer} imports {module}, which is private to {owner}."


class NoCircles(_Listing):
    """No module reaches itself, through its package, a function or a type annotation either."""

    def faults(self, imports):
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            yield " imports ".join(reversed(error.args[1]))
