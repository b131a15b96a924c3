"""Concrete call sequences become JUnit tests whose oracle is the contract, and are compiled and run."""

from jmlanim.junit.clauses import Unchecked
from jmlanim.junit.running import Failure, RunResult, run_suites
from jmlanim.junit.saving import save
from jmlanim.junit.suite import Suite, TestCase, write_suite

__all__ = ["Failure", "RunResult", "Suite", "TestCase", "Unchecked", "run_suites", "save", "write_suite"]
