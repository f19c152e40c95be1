"""Every operator, a module for each family. Importing a module declares its operators."""

from ir.discovery import modules_of
from oracles.spec.definition import EVALUATORS, OPERATORS, Operator
from oracles.spec.signatures import Signature

__all__ = ["EVALUATORS", "OPERATORS", "Operator", "Signature"]

modules_of(__name__)
