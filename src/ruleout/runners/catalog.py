"""The runners that ruleout knows."""

from ruleout.runners.cargo import Cargo
from ruleout.runners.go import Go
from ruleout.runners.jest import Jest
from ruleout.runners.node import Node
from ruleout.runners.protocol import Runner
from ruleout.runners.pytest import Pytest
from ruleout.runners.unittest import Unittest
from ruleout.runners.vitest import Vitest

RUNNERS: tuple[type[Runner], ...] = (Pytest, Unittest, Go, Cargo, Jest, Vitest, Node)
