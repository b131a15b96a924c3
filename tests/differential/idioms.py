"""Everyday operations on inputs of any size, where brute force is impossible and the answer is known anyway.

`[[a|b]]` is a choice, and T is a type of elements.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Idiom:
    """Real code meets `core`, all `facts` and `extra`, so a contract with any of them has no defect.

    `extra` does not follow from the others, and `wrong` contradicts `core` for some input. Without the
    precondition `guard`, `core` has the defect `unguarded`.
    """

    members: str
    head: str
    frame: str
    core: str
    facts: list
    extra: str
    wrong: str
    requires: str = "true"
    guard: str = "true"
    unguarded: str = ""


_ALL = "(\\forall int i; 0 <= i && i < {}; {})".format
_SOME = "(\\exists int i; 0 <= i && i < {}; {})".format
_LIST = "[[List|ArrayList|LinkedList|Stack|Vector]]<T> xs;"
_CONTENTS = "[[xs.values|xs.objectState|xs]]"
_NODES = "static class Node { T item; /*@ nullable @*/ Node next; } /*@ nullable @*/ Node head; int count;"
_OLD_SIZE = "\\old(xs.size())"

IDIOMS = [
    Idiom(
        _LIST + " int cap; /*@ invariant xs.size() <= cap; */",
        "void m(T e)",
        _CONTENTS,
        f"xs.size() == {_OLD_SIZE} + 1",
        [
            "xs.contains(e)",
            "xs.indexOf(e) >= 0",
            "!xs.isEmpty()",
            _ALL(_OLD_SIZE, "xs.get(i) == \\old(xs.get(i))"),
        ],
        "xs.get(xs.size() - 1) == e",
        "xs.size() <= 2",
        "cap < 1000",
        "xs.size() < cap",
        "breaks-invariant",
    ),
    Idiom(
        _LIST,
        "/*@ nullable @*/ T m(int k)",
        _CONTENTS,
        f"xs.size() == {_OLD_SIZE} - 1",
        [
            _ALL("k", "xs.get(i) == \\old(xs.get(i))"),
            _ALL("xs.size()", "i < k || xs.get(i) == \\old(xs.get(i + 1))"),
        ],
        "\\result == \\old(xs.get(k))",
        "!xs.isEmpty()",
        "0 <= k && k < xs.size()",
    ),
    Idiom(
        _LIST,
        "List<T> m()",
        "\\nothing",
        "\\result.size() == xs.size()",
        [_ALL("xs.size()", "\\result.get(i) == xs.get(i)"), "\\result.isEmpty() == xs.isEmpty()"],
        "\\fresh(\\result)",
        "\\result.isEmpty()",
    ),
    Idiom(
        "[[Set|HashSet|LinkedHashSet]]<T> xs; boolean seen;",
        "boolean m(T e)",
        _CONTENTS + ", seen",
        "xs.contains(e)",
        ["\\result == !\\old(xs.contains(e))", f"xs.size() >= {_OLD_SIZE}", f"xs.size() <= {_OLD_SIZE} + 1"],
        "seen",
        "xs.isEmpty()",
        "xs.size() < 1000",
    ),
    Idiom(
        "[[Map|HashMap]]<T, Integer> map;",
        "boolean m(T key, int value)",
        "[[map.objectState|map]]",
        "map.containsKey(key)",
        [
            "map.get(key) != null && map.get(key) == value",
            "!map.isEmpty()",
            "map.size() <= \\old(map.size()) + 1",
        ],
        "\\result == \\old(map.containsKey(key))",
        "map.size() == 0",
        "map.size() < 1000",
    ),
    Idiom(
        "/*@ nullable @*/ T[] a; int top; /*@ invariant a != null && 0 <= top && top <= a.length; */",
        "void m(T e)",
        "top, [[a[top]|a[*]|a[top .. top + 1]]]",
        "top == \\old(top) + 1",
        [_ALL("\\old(top)", "a[i] == \\old(a[i])"), "top > 0"],
        "a[top - 1] == e",
        "top < 3",
        "a.length < 1000",
        "top < a.length",
        "breaks-invariant",
    ),
    Idiom(
        "[[int|long|char]][] a;",
        "void m()",
        "a",
        "a.length == 2 * \\old(a.length)",
        [_ALL("\\old(a.length)", "a[i] == \\old(a[i])"), "a.length >= \\old(a.length)"],
        "\\fresh(a)",
        "a == \\old(a)",
        "a.length < 1000",
    ),
    Idiom(
        "[[int|long|byte]][] a;",
        "void m(int j, int k)",
        "[[a[j], a[k]|a[*]]]",
        "a[j] == \\old(a[k])",
        [_ALL("a.length", "i == j || i == k || a[i] == \\old(a[i])")],
        "a[k] == \\old(a[j])",
        "a[k] != a[j]",
        "0 <= j && j < a.length && 0 <= k && k < a.length",
    ),
    Idiom(
        "[[int|long|short]][] a;",
        "void m()",
        "a[*]",
        _ALL("a.length", "a[i] == \\old(a[i]) + 1"),
        [_ALL("a.length", "a[i] > \\old(a[i])")],
        "",
        "a.length == 0 || a[0] != 7",
        guard=_ALL("a.length", "a[i] < 100"),
        unguarded="overflow",
    ),
    Idiom(
        "int[] a;",
        "int m()",
        "\\nothing",
        _SOME("a.length", "a[i] == \\result"),
        ["\\result >= a[0]", "\\result >= a[a.length - 1]"],
        _ALL("a.length", "a[i] <= \\result"),
        "\\result > a[0]",
        "a.length > 0",
    ),
    Idiom(
        "T[] a;",
        "int m(T e)",
        "\\nothing",
        "-1 <= \\result && \\result < a.length && (\\result < 0 || a[\\result] == e)",
        [f"\\result == -1 ==> {_ALL('a.length', 'a[i] != e')}"],
        _ALL("\\result", "a[i] != e"),
        "\\result >= 0",
    ),
    Idiom(
        "int[][] grid;",
        "void m(int r, int c)",
        "[[grid[r][c]|grid[r][*]]]",
        "grid[r][c] >= \\old(grid[r][c])",
        ["grid[r].length == \\old(grid[r].length)", "grid[r][c] >= 0"],
        "grid[r][c] == Math.max(0, \\old(grid[r][c]))",
        "grid[r][c] == 0",
        "0 <= r && r < grid.length && 0 <= c && c < grid[r].length",
    ),
    Idiom(
        _NODES,
        "void m(T e)",
        "head, count",
        "head != null && count == \\old(count) + 1",
        ["\\fresh(head)", "head.next == \\old(head)", "head != \\old(head)"],
        "head.item == e",
        "head == \\old(head)",
        guard="count < 1000",
        unguarded="overflow",
    ),
    Idiom(
        _NODES,
        "T m()",
        "head",
        "head == \\old(head.next)",
        ["head == null || head.item == \\old(head.next.item)"],
        "\\result == \\old(head.item)",
        "head != null",
        guard="head != null",
        unguarded="undefined",
    ),
    Idiom(
        "[[int|long]] balance; boolean used; /*@ invariant 0 <= balance && balance <= 1000000; */",
        "void m(Box to, int sum)",
        "balance, to.balance, used",
        "balance == \\old(balance) - sum && to.balance == \\old(to.balance) + sum",
        ["balance + to.balance == \\old(balance + to.balance)"],
        "used",
        "balance > 0",
        "0 < sum && sum <= balance && to.balance + sum <= 1000000",
        "to != this",
        "no-outcome",
    ),
    Idiom(
        "",
        "int m(int a, int b)",
        "\\nothing",
        "\\result == a - b || \\result == b - a",
        ["a != b || \\result == 0"],
        "\\result >= 0",
        "\\result != 0",
        guard="0 <= a && 0 <= b",
        unguarded="overflow",
    ),
    Idiom(
        "",
        "long m(long a, long b)",
        "\\nothing",
        "a <= \\result && \\result <= b",
        ["\\result - a <= b - \\result", "a == b || \\result < b"],
        "\\result == a + (b - a) / 2",
        "\\result != a",
        guard="a <= b",
        unguarded="no-outcome",
    ),
    Idiom(
        "String name;",
        "String m(String more)",
        "\\nothing",
        "\\result.length() == name.length() + more.length()",
        ["\\result.startsWith(name)", "\\result.isEmpty() == (name.isEmpty() && more.isEmpty())"],
        "\\result.equals(name + more)",
        "\\result.length() > name.length()",
        "name.length() < 1000 && more.length() < 1000",
    ),
    Idiom(
        "int last; /*@ normal_behavior ensures \\result >= 0; pure @*/ int score(T e) { ... }",
        "int m(T e, T other)",
        "\\nothing",
        "\\result >= score(e)",
        ["\\result >= score(other)", "\\result >= 0"],
        "\\result == score(e) || \\result == score(other)",
        "\\result <= score(other)",
    ),
    Idiom(
        "T held; /*@ nullable @*/ T spare;",
        "Box m()",
        "\\nothing",
        "\\fresh(\\result) && \\result.held == held",
        ["\\result != this", "\\result.held.equals(held) == held.equals(held)"],
        "\\result.spare == spare",
        "\\result.held != spare",
    ),
    Idiom(
        "enum Mode { OFF, LOW, HIGH } Mode mode; Optional<T> owner;",
        "void m(T e)",
        "mode, owner",
        "mode.ordinal() == \\old(mode.ordinal()) + 1",
        ["mode != Mode.OFF", "owner.isPresent()"],
        "owner.isPresent() && owner.get() == e",
        "mode == Mode.LOW",
        guard="mode != Mode.HIGH",
        unguarded="no-outcome",
    ),
]

ELEMENT_TYPES = ["Card", "Card", "Coin", "String", "Integer", "Object", "Shape"]
ELEMENT_CLASSES = """
class Card {}
interface Shape {}
final class Coin {
  int value;
  //@ also normal_behavior ensures \\result == (o instanceof Coin && ((Coin) o).value == value);
  public /*@ pure @*/ boolean equals(/*@ nullable @*/ Object o) { ... }
}
"""
