from harness import measure_adaptively
from recognizers import create_recognizer
from with_opencv import encode_labels


def prepare_inputs(matrix, width, labels, name):
    create_recognizer(name)  # So that its import is not timed.
    return matrix.reshape(len(matrix), -1, width), encode_labels(labels)


def train(matrix, width, labels, name):
    images, label_indices = prepare_inputs(matrix, width, labels, name)
    return measure_adaptively(lambda: create_recognizer(name).fit(images, label_indices))


def identify(matrix, width, labels, name, count):
    images, label_indices = prepare_inputs(matrix, width, labels, name)
    model = create_recognizer(name).fit(images, label_indices)
    return measure_adaptively(lambda: model.predict(images[:count]))
