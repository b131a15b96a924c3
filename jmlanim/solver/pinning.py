"""Two rewrites that sub-queries need: spelling a model out in a formula, and when a subterm is evaluated."""

from collections.abc import Callable, Iterator

from jmlanim.solver.layers import Layers
from jmlanim.solver.term import Function, Term, Value, Visit, outside_folds, subterms, walk
from jmlanim.solver.terms import Terms


class Pinning:
    """Replaces every function by its finite table, leaving `variable` as the only unknown."""

    def __init__(
        self,
        terms: Terms,
        table: Layers[Term, Value],
        value_of: Callable[[Term], Value],
        default: Callable[[Function], Value],
        variable: Term,
    ) -> None:
        self._terms = terms
        self._default = default
        self._value_of = value_of
        self._memo = {variable: variable}
        self._twins: dict[Function, Function] = {}
        self._rows: dict[Function, list[tuple[Term, Value]]] = {}
        for cell, value in table.items():
            if cell.function:
                self._rows.setdefault(cell.function, []).append((cell, value))
        self.functions: set[Function] = set()

    def pin(self, term: Term) -> Term:
        return walk(term, self._visit, self._memo)

    def _visit(self, term: Term) -> Visit[Term]:
        terms, function = self._terms, term.function
        args = []
        for arg in term.args:
            args.append((yield arg))
        if function is None:
            return terms.rebuild(term, args)
        if all(arg.is_constant for arg in args) and function.definition is None:
            return terms.constant(self._value_of(terms.apply(function, *args)), term.sort)
        if function.definition:
            return terms.apply(self._twin(function), *args)
        self.functions.add(function)
        result = fallback = terms.constant(self._default(function), term.sort)
        for cell, value in self._rows.get(function, ()):
            constant = terms.constant(value, term.sort)
            if constant is not fallback and [arg.sort for arg in cell.args] == [arg.sort for arg in args]:
                result = terms.ite(terms.and_(*map(terms.eq, args, cell.args)), constant, result)
        return result

    def _twin(self, function: Function) -> Function:
        """A defined function whose definition is pinned in turn."""

        def definition(*args: Term) -> Term:
            self._memo.update(zip(args, args, strict=True))
            return self.pin(self._terms.definition(self._terms.apply(function, *args)))

        if function not in self._twins:
            self._twins[function] = Function(
                function.name, function.sort, function.low, function.high, definition=definition
            )
        return self._twins[function]


def reach_conditions(
    terms: Terms, root: Term, guard: Term, wanted: Callable[[Term], bool]
) -> Iterator[tuple[Term, Term]]:
    """Each wanted subterm outside fold bodies, with the condition under which evaluation reaches it.

    `guard` is the condition for the root. `wanted` must hold of all terms around a wanted one.
    """
    if not wanted(root):
        return
    paths: dict[Term, list[Term]] = {root: [guard]}
    for term in reversed(list(subterms([root], lambda part: filter(wanted, outside_folds(part))))):
        reached = terms.or_(*paths[term])
        yield term, reached
        passed: list[Term] = []
        for index, arg in enumerate(outside_folds(term)):
            if term.op == "ite" and index:
                passed = [term.args[0] if index == 1 else terms.not_(term.args[0])]
            if wanted(arg):
                paths.setdefault(arg, []).append(terms.and_(reached, *passed))
            if term.op in ("and", "or"):
                passed.append(arg if term.op == "and" else terms.not_(arg))
