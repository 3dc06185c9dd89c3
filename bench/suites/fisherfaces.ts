/** Fisherfaces against OpenCV's FisherFaceRecognizer, on images in memory. */
import { facespace } from '../built.ts'
import { loadFaces } from '../data.ts'
import { measureSync, type Suite } from '../harness.ts'
import { runPythonTask } from '../peers.ts'

export const fisherfacesSuite: Suite = {
  'train on ORL': async () => {
    const { faces, matrix, labels } = await loadFaces('orl')
    const createTrainingContender = (falseAccept?: number) => () =>
      measureSync(() => facespace.train(faces, { method: 'fisherfaces', falseAccept }))
    return {
      'facespace, no thresholds': createTrainingContender(1),
      'facespace, with thresholds': createTrainingContender(),
      OpenCV: () => runPythonTask('OpenCV', 'with_opencv.train_fisher', matrix, labels),
    }
  },
}
