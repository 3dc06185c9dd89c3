"""The Python equivalent of `facespace train`, `identify` and `evaluate`."""

import sys
from pathlib import Path

import cv2
import numpy as np
from recognizers import count_correct, create_recognizer

command, name, path, *rest = sys.argv[1:]
files = sorted(Path(path).rglob("*.pgm")) if Path(path).is_dir() else [Path(path)]
images = np.array([cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files])
label_indices = np.unique([file.parent.name for file in files], return_inverse=True)[1].astype(np.int32)

if command == "train":
    trained = create_recognizer(name).fit(images, label_indices)
    if rest:
        trained.model.write(rest[0])
elif command == "identify":
    loaded = create_recognizer(name)
    loaded.model.read(rest[0])
    print(loaded.predict(images))
else:
    print(count_correct(name, images, label_indices, rest[0]))
