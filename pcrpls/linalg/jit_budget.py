"""When to interpret a loop, and when to wait for the compiler."""

from dataclasses import dataclass


@dataclass
class JitBudget:
    """The work that this process may still interpret. More would take longer than compiling."""

    left: float

    def covers(self, work: float, *, at_most: float) -> bool:
        """Spend `work`. A piece above `at_most` needs the compiler, which then does the rest."""
        self.left = self.left - work if work <= at_most else 0
        return self.left > 0
