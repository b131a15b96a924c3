"""The baseline for open steps: the purse in plain CP-SAT, solved afresh for each step and each check.

One model grows by a step's constraints, and a check runs on a clone. One worker is the quickest here.
"""

import sys

from ortools.sat.python import cp_model

SHORT = -32768, 32767

model, solver = cp_model.CpModel(), cp_model.CpSolver()
solver.parameters.num_workers = 1
balance = model.new_int_var(*SHORT, "opening")
model.add(balance >= 0)
for step in range(int(sys.argv[1])):
    amount, after = model.new_int_var(*SHORT, f"amount{step}"), model.new_int_var(*SHORT, f"balance{step}")
    model.add(amount > 0)
    if step % 2:
        model.add(amount <= balance)
        model.add(after == balance - amount)
    else:
        model.add(balance + amount <= SHORT[1])
        model.add(after == balance + amount)
    balance = after
    assert solver.solve(model) == cp_model.OPTIMAL
    broken = model.clone()
    broken.add(broken.get_int_var_from_proto_index(balance.index) < 0)
    assert solver.solve(broken) == cp_model.INFEASIBLE
