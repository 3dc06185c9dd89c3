import numpy as np
from harness import measure


def compute_exact_variances(matrix, components):
    """From the singular values of the centered data: no product is formed, so no precision is lost."""
    singular_values = np.linalg.svd(matrix - matrix.mean(axis=0, dtype=np.float64), compute_uv=False)
    return (singular_values[:components] ** 2 / (len(matrix) - 1)).tolist()


def svd(matrix):
    def compute_largest():
        return np.linalg.svd(matrix, full_matrices=False)[1][0]

    return measure(compute_largest) | {"largest": compute_largest()}


def eigh(matrix):
    def compute_largest():
        return np.linalg.eigh(matrix)[0][-1]

    return measure(compute_largest) | {"largest": compute_largest()}
