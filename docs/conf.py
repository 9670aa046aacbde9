"""Sphinx's settings, and the directive `api`, which documents names from their docstrings."""

import importlib
import inspect
import re
import sys
from collections.abc import Iterator

from myst_parser.mocking import MockRSTParser
from sphinx.ext.napoleon import Config, GoogleDocstring
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.docutils import SphinxDirective, new_document

import bidzoo

project, release = "bidzoo", bidzoo.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme, html_title = "furo", f"bidzoo {release}"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 3
default_role = "code"  # So that docstrings use backticks as Markdown does.
add_module_names, toc_object_entries_show_parents = True, "hide"
autodoc_member_order = "bysource"
autodoc_typehints, autodoc_typehints_description_target = "description", "documented"
autodoc_inherit_docstrings = False
autodoc_mock_imports = ["openenv"]  # It pins what other extras cannot take.


def class_lines(found: type) -> Iterator[str]:
    """A class shows what it inherits from bidzoo, but not from a framework."""
    foreign = (base for base in found.__mro__ if not base.__module__.startswith("bidzoo"))
    yield "   :members:"
    yield f"   :inherited-members: {', '.join(base.__name__ for base in foreign)}"
    yield "   :exclude-members: model_config"


def constant_lines(name: str, found: object, package: str) -> Iterator[str]:
    """Autodoc finds a constant's docstring only in the module that defines it."""
    if isinstance(found, int | float | str) or (isinstance(found, tuple) and len(repr(found)) < 80):
        yield f"   :value: {found!r}"
    for module in [each for each in sys.modules if each.startswith(package)]:
        if lines := ModuleAnalyzer.for_module(module).find_attr_docs().get(("", name)):
            yield from (f"   {line}" for line in ["", *lines])
            return


class Api(SphinxDirective):
    """Its argument is a public module, and its content the names to document from there."""

    required_arguments, has_content = 1, True

    def run(self):
        document = new_document(self.get_source_info()[0], self.state.document.settings)
        document.reporter = self.state.document.reporter  # So that a warning fails the build.
        MockRSTParser().parse("\n".join(self._lines(self.arguments[0])), document)
        return document.children

    def _lines(self, module: str) -> Iterator[str]:
        yield f".. currentmodule:: {module}"
        for name in " ".join(self.content).split():
            mocked = module.rpartition(".")[2] in autodoc_mock_imports
            found = print if mocked else getattr(importlib.import_module(module), name)
            yield ""
            if inspect.isclass(found) and found.__module__.startswith("bidzoo"):
                yield f".. autoclass:: {name}"
                yield from class_lines(found)
            elif inspect.isroutine(inspect.unwrap(found)):
                yield f".. autofunction:: {name}"
            else:
                yield f".. py:data:: {name}"
                yield from constant_lines(name, found, module)


def without_private_arguments(_app, _what, _name, _found, _options, signature, returns):
    """An intrinsic's first argument is Numba's own, and a report's `_background` is bidzoo's."""
    return signature and re.sub(r"\b_\w+(=[^,]*)?, |, _\w+(=\(\))?(?=\))", "", signature), returns


def with_sections(_app, what, _name, _found, _options, lines):
    """Napoleon, but not for fields, where it would take all before a colon for a type."""
    if what not in ("attribute", "property"):
        lines[:] = GoogleDocstring(list(lines), Config(napoleon_use_rtype=False)).lines()


def setup(app):
    app.connect("autodoc-process-docstring", with_sections)
    app.add_directive("api", Api)
    app.connect("autodoc-process-signature", without_private_arguments, priority=900)
