"""Numba's compiler, less the work that rules and kernels have no use for. That saves a quarter."""

import gc
from types import FunctionType

from llvmlite.binding import Linkage, ModuleRef
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: ModuleRef) -> None:
        """The passes over the whole module would repeat these."""
        module.data_layout = self._codegen._data_layout


class _RuleLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        """A rule is optimised where it is inlined, and needs no machine code of its own."""
        self._shared_module = self._final_module.clone()
        pairs = zip(self._final_module.functions, self._shared_module.functions, strict=True)
        for own, shared in pairs:
            if not own.is_declaration:
                own.linkage, shared.linkage = Linkage.available_externally, Linkage.linkonce_odr


class KernelCompiler(Compiler):
    library_class = _KernelLibrary

    def compile_extra(self, function: FunctionType) -> CompileResult:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        collects = gc.isenabled()
        gc.disable()  # A compilation makes many objects, and hardly any garbage.
        try:
            return super().compile_extra(function)
        finally:
            if collects:
                gc.enable()


class RuleCompiler(KernelCompiler):
    library_class = _RuleLibrary
