"""How a view of a study was made, in sentences for a report."""

from stook.core.model.studies.operations import Operations

from .sentences import listed


def of_operations(operations: Operations) -> list[str]:
    """A sentence for each of the three operations that was applied, in their order."""
    sentences = []
    if operations.baseline:
        sentences.append(
            "Values are changes from the same model's mean where "
            f"{operations.baseline.in_words}, with the other factors the same; where that "
            "baseline lacked a run's year, we took its mean over its own years."
        )
    if operations.where:
        conditions = " and ".join(condition.in_words for condition in operations.where)
        sentences.append(f"We kept only the runs where {conditions}.")
    if operations.members_over:
        factors = listed(operations.members_over, 12)
        sentences.append(f"The levels of {factors} were taken as members of each model.")
    return sentences
