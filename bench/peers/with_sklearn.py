import numpy as np
from harness import measure, measure_adaptively
from scipy.sparse import csr_array
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def pca(matrix, components, solver):
    samples = matrix.astype(np.float64)
    model = PCA(components, svd_solver=solver, random_state=0)
    return measure(lambda: model.fit(samples)) | {"variances": model.explained_variance_.tolist()}


def sparse_pca(values, indices_file, indptr_file, shape, components):
    indices, indptr = np.fromfile(indices_file, np.int32), np.fromfile(indptr_file, np.int32)
    samples = csr_array((values.ravel(), indices, indptr), shape=tuple(shape))
    model = PCA(components, random_state=0)
    return measure_adaptively(lambda: model.fit(samples)) | {"variances": model.explained_variance_.tolist()}


def incremental(matrix, components, batch_rows):
    samples = matrix.astype(np.float64)
    model = IncrementalPCA(components, batch_size=batch_rows)
    return measure(lambda: model.fit(samples)) | {"variances": model.explained_variance_.tolist()}


def truncated_svd(matrix, rank):
    model = TruncatedSVD(rank, random_state=0)
    return measure(lambda: model.fit_transform(matrix)) | {"largest": float(model.singular_values_[0])}


def lda(matrix, labels):
    samples, classes = matrix.astype(np.float64), np.array(labels)
    model = LinearDiscriminantAnalysis()
    result = measure(lambda: model.fit(samples, classes))
    model.fit(samples[::2], classes[::2])
    return result | {"correct": int(np.sum(model.predict(samples[1::2]) == classes[1::2]))}
