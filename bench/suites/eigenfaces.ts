/** Eigenfaces against OpenCV's EigenFaceRecognizer, on images in memory. */
import { statSync } from 'node:fs'
import type { Identification } from '../../src/recognition/matching/verdict.ts'
import type { Model } from '../../src/recognition/model/model.ts'
import { facespace } from '../built.ts'
import { type FaceData, loadFaces } from '../data.ts'
import { type Contenders, getScratchPath, type Measurement, measureSync, type Suite } from '../harness.ts'
import { runPythonTask } from '../peers.ts'

const COMPONENT_COUNT = 50

/** A `falseAccept` of 1 skips calibration, which matches the work that OpenCV does. */
const trainModel = ({ faces }: FaceData, falseAccept?: number): Model =>
  facespace.train(faces, { method: 'eigenfaces', components: COMPONENT_COUNT, falseAccept })

function runOpenCvTask<Result = Measurement>(
  task: string,
  { matrix, labels }: FaceData,
  ...args: unknown[]
): Result {
  return runPythonTask('OpenCV', `with_opencv.${task}`, matrix, labels, COMPONENT_COUNT, ...args)
}

/** The probes are the training images, so the count is a sanity check and not an accuracy. */
async function createIdentifyContenders(
  identifyAll: (model: Model, orl: FaceData) => Identification[],
): Promise<Contenders> {
  const orl = await loadFaces('orl')
  const model = trainModel(orl)
  const formatNote = (correct: number): string => `${correct} of ${orl.labels.length} matched to themselves`
  return {
    facespace: () => ({
      ...measureSync(() => identifyAll(model, orl)),
      note: formatNote(
        identifyAll(model, orl).filter((result, i) => result.candidates[0].label === orl.labels[i]).length,
      ),
    }),
    OpenCV: () => {
      const { times, correct } = runOpenCvTask<{ times: number[]; correct: number }>('identify', orl)
      return { times, note: `${formatNote(correct)}; one call an image, as it has no other` }
    },
  }
}

export const eigenfacesSuite: Suite = {
  'train on ORL, 50 components': async () => {
    const orl = await loadFaces('orl')
    return {
      'facespace, no thresholds': () => measureSync(() => trainModel(orl, 1)),
      'facespace, with thresholds': () => measureSync(() => trainModel(orl)),
      OpenCV: () => runOpenCvTask('train', orl),
    }
  },
  'identify 400 ORL images as a batch': () =>
    createIdentifyContenders((model, { images }) => facespace.identify(model, images)),
  'identify 400 ORL images one at a time': () =>
    createIdentifyContenders((model, { images }) =>
      images.map((picture) => facespace.identify(model, picture)),
    ),
  'size of the ORL model file': async () => {
    const orl = await loadFaces('orl')
    return {
      facespace: async () => {
        const path = getScratchPath('orl.model')
        await facespace.saveModel(path, trainModel(orl))
        return { bytes: statSync(path).size }
      },
      'OpenCV, .yml': () => runOpenCvTask('model_size', orl, getScratchPath('orl.yml')),
      'OpenCV, .yml.gz': () => runOpenCvTask('model_size', orl, getScratchPath('orl.yml.gz')),
    }
  },
}
