"""The Python equivalent of `facespace train`: read a directory of faces and fit a PCA."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.decomposition import PCA

directory, components = sys.argv[1:]
faces = [np.asarray(Image.open(path)).ravel() for path in sorted(Path(directory).glob("*/*.pgm"))]
PCA(int(components)).fit(np.array(faces, dtype=np.float64))
print(len(faces))
