"""The Python equivalent of each method. Each library is imported only when it is used."""

import numpy as np


class OpenCv:
    def __init__(self, name):
        import cv2

        self.model = getattr(cv2.face, f"{name}FaceRecognizer_create")(*([200] if name == "Eigen" else []))

    def fit(self, images, label_indices):
        self.model.train(list(images), label_indices)
        return self

    def predict(self, images):
        return np.array([self.model.predict(image)[0] for image in images])


class Sklearn:
    def __init__(self, name):
        from sklearn.decomposition import PCA
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.pipeline import make_pipeline

        def create_pipeline(count):
            if name == "PCA":
                return make_pipeline(PCA(min(200, count - 1)), KNeighborsClassifier(1))
            return make_pipeline(PCA(min(600, count - 1)), LinearDiscriminantAnalysis(), KNeighborsClassifier(1))

        self.create_pipeline = create_pipeline

    def fit(self, images, label_indices):
        self.model = self.create_pipeline(len(images)).fit(images.reshape(len(images), -1), label_indices)
        return self

    def predict(self, images):
        return self.model.predict(images.reshape(len(images), -1))


def create_recognizer(name):
    """Eigen, Fisher and LBPH are OpenCV's. PCA and LDA are scikit-learn's, with as many components as ours."""
    return Sklearn(name) if name in ("PCA", "LDA") else OpenCv(name)


def count_correct(name, images, label_indices, protocol):
    """`protocol` is first, folds or leave-one-out. Each person's images must be contiguous."""
    indices = np.arange(len(label_indices))
    index_in_class = indices - np.array([np.argmax(label_indices == label_index) for label_index in label_indices])
    tests = {"first": [index_in_class >= 5], "folds": (index_in_class % 5 == k for k in range(5)), "leave-one-out": (indices == k for k in indices)}
    return sum(
        int(np.sum(create_recognizer(name).fit(images[~test], label_indices[~test]).predict(images[test]) == label_indices[test]))
        for test in tests[protocol]
    )
