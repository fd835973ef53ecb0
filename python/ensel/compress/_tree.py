"""A born-again tree: one regression tree, fitted to the teacher's values or probabilities."""

from sklearn.tree import DecisionTreeRegressor

from ensel._inputs.arguments import Floats
from ensel.compress._features import Matrix


def train_tree(
    features: Matrix, targets: Floats, are_probabilities: bool, max_leaves: int, seed: int
) -> DecisionTreeRegressor:
    """Grow the best splits first. Squared error on probabilities is Gini's on soft labels."""
    tree = DecisionTreeRegressor(max_leaf_nodes=max_leaves, random_state=seed)
    if are_probabilities:
        return tree.fit(features, targets)
    # scikit-learn's variances lose their digits to a large offset, and count as 0 when tiny.
    offset, scale = targets.mean(), targets.std()
    tree.fit(features, (targets - offset) / (scale or 1))
    tree.tree_.value[:] = offset + scale * tree.tree_.value
    tree.tree_.impurity[:] *= scale**2
    return tree
