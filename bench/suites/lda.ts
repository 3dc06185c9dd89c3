/**
 * Fitting an LDA with each library's defaults. An untimed fit to the even rows reports the accuracy of those
 * defaults.
 */
import { facespace } from '../built.ts'
import { type DatasetName, loadFaces } from '../data.ts'
import { type Contenders, measureSync, type Suite } from '../harness.ts'
import { runPythonTask } from '../peers.ts'

const isEvenIndex = (_: unknown, index: number): boolean => index % 2 === 0
const isOddIndex = (_: unknown, index: number): boolean => index % 2 === 1

async function createContenders(dataset: DatasetName): Promise<Contenders> {
  const { matrix, images, labels } = await loadFaces(dataset)
  const rows = images.map((image) => image.data)
  const expected = labels.filter(isOddIndex)
  const formatNote = (correct: number): string =>
    `fitted to even rows, ${correct} of ${expected.length} odd rows right`
  return {
    facespace: () => {
      const predicted = facespace
        .lda(rows.filter(isEvenIndex), labels.filter(isEvenIndex))
        .predict(rows.filter(isOddIndex))
      const correct = expected.filter((label, i) => label === predicted[i]).length
      return { ...measureSync(() => facespace.lda(matrix, labels)), note: formatNote(correct) }
    },
    'scikit-learn, default': () => {
      const { times, correct } = runPythonTask<{ times: number[]; correct: number }>(
        'scikit-learn',
        'with_sklearn.lda',
        matrix,
        labels,
      )
      return { times, note: formatNote(correct) }
    },
  }
}

export const ldaSuite: Suite = {
  'ORL, 400×10304, 40 classes': () => createContenders('orl'),
  'YaleB_32x32, 2414×1024, 38 classes': () => createContenders('mat/YaleB_32x32.mat'),
}
