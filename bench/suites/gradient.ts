/**
 * Feature extraction and matching by the gradient method against OpenCV's LBPH, with defaults and one call an
 * image.
 */
import { facespace } from '../built.ts'
import { loadFaces, toFaceData } from '../data.ts'
import { measureSync, type Suite } from '../harness.ts'
import { runPythonTask } from '../peers.ts'

export const gradientSuite: Suite = {
  'extract and match 200 ORL images, with 200 enrolled': async () => {
    const { training, test } = facespace.splitFirst((await loadFaces('orl')).faces, 5)
    const model = facespace.train(training)
    const formatNote = (correct: number): string => `${correct} of ${test.length} right`
    const matchAll = (): number =>
      test.filter(({ picture, label }) => facespace.identify(model, picture).candidates[0].label === label)
        .length
    return {
      facespace: () => ({ ...measureSync(matchAll), note: formatNote(matchAll()) }),
      'OpenCV, LBPH': () => {
        const { matrix, labels, images } = toFaceData([...training, ...test])
        const { times, correct } = runPythonTask<{ times: number[]; correct: number }>(
          'OpenCV',
          'with_opencv.identify_lbph',
          matrix,
          images[0].width,
          labels,
          training.length,
        )
        return { times, note: formatNote(correct) }
      },
    }
  },
}
