import os

import cv2
import numpy as np
from harness import measure, repeat_timed


def train_eigenfaces(images, labels, components):
    model = cv2.face.EigenFaceRecognizer_create(components)
    model.train(images, labels)
    return model


def to_images(matrix):
    """Eigenfaces flattens each image, so one-row images are equivalent to the originals."""
    return list(matrix[:, np.newaxis, :])


def encode_labels(labels):
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def pca(matrix, components):
    samples = matrix.astype(np.float64)

    def fit():
        return cv2.PCACompute2(samples, None, maxComponents=components)

    # OpenCV divides by n, where the others divide by n - 1.
    variances = fit()[2].ravel() * len(samples) / (len(samples) - 1)
    return measure(fit) | {"variances": variances.tolist()}


def train(matrix, labels, components):
    images, label_indices = to_images(matrix), encode_labels(labels)
    return measure(lambda: train_eigenfaces(images, label_indices, components))


def identify(matrix, labels, components):
    images, label_indices = to_images(matrix), encode_labels(labels)
    model = train_eigenfaces(images, label_indices, components)

    def predict():
        return [model.predict(image)[0] for image in images]

    return measure(predict) | {"correct": int(np.sum(predict() == label_indices))}


def model_size(matrix, labels, components, path):
    train_eigenfaces(to_images(matrix), encode_labels(labels), components).write(path)
    return {"bytes": os.path.getsize(path)}


RECOGNIZERS = {
    "Eigen": cv2.face.EigenFaceRecognizer_create,
    "Fisher": cv2.face.FisherFaceRecognizer_create,
    "LBPH": cv2.face.LBPHFaceRecognizer_create,
}


def train_with_defaults(name, images, label_indices):
    model = RECOGNIZERS[name]()
    model.train(list(images), label_indices)
    return model


def train_fisher(matrix, labels):
    images, label_indices = to_images(matrix), encode_labels(labels)
    return measure(lambda: train_with_defaults("Fisher", images, label_indices))


def identify_lbph(matrix, width, labels, training_count):
    """Trains on the first `training_count` rows, and times the rest."""
    images, label_indices = matrix.reshape(len(matrix), -1, width), encode_labels(labels)
    model = train_with_defaults("LBPH", images[:training_count], label_indices[:training_count])

    def predict():
        return [model.predict(image)[0] for image in images[training_count:]]

    return measure(predict) | {"correct": int(np.sum(predict() == label_indices[training_count:]))}


def predict_labels(matrix, width, name, labels):
    """Trains on the rows that have labels, and returns the predicted label of each later row, or None if it is rejected."""
    images, names = matrix.reshape(len(matrix), -1, width), np.unique(labels).tolist()
    model = train_with_defaults(name, images[: len(labels)], encode_labels(labels))
    predicted = [model.predict(image)[0] for image in images[len(labels) :]]
    return [names[label_index] if label_index >= 0 else None for label_index in predicted]


def detect_faces(_, network, files):
    """One pass at full size."""
    detector = cv2.FaceDetectorYN.create(network, "", (320, 320), 0.7)

    def detect(image):
        detector.setInputSize(image.shape[1::-1])
        detector.detect(image)

    images = [cv2.imread(file) for file in files]
    detect(images[0])
    return {"times": [repeat_timed(lambda: detect(image), 1, 0)[0] for image in images]}
