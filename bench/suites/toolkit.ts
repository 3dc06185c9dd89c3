/**
 * Every feature for cropped faces with its defaults, on ORL and on ten times as many faces. facespace also
 * calibrates thresholds, which no peer does. A floor is a lower bound for any implementation, so its ratio is
 * below 1.
 */
import { closeSync, copyFileSync, fsyncSync, openSync, readFileSync, writeFileSync } from 'node:fs'
import type { MethodName } from '../../src/recognition/methods/registry.ts'
import { cliPath, facespace } from '../built.ts'
import {
  type FaceSet,
  fivePeopleSet,
  memoize,
  orlSet,
  syntheticSet,
  writeFaceDirectory,
} from '../face-sets.ts'
import {
  type Contenders,
  getScratchPath,
  measureAdaptively,
  measureAsync,
  type Measurement,
  runProgram,
  type Suite,
} from '../harness.ts'
import { options } from '../options.ts'
import { getPeerScriptPath, requirePeer, runPythonTask, skipIfQuick } from '../peers.ts'

const PEERS = {
  LBPH: 'OpenCV LBPH',
  Eigen: 'OpenCV Eigen',
  Fisher: 'OpenCV Fisher',
  PCA: 'scikit-learn PCA',
  LDA: 'scikit-learn PCA and LDA',
}
type Peer = keyof typeof PEERS

const PROTOCOLS = { first: ['--first', '5'], folds: [], 'leave-one-out': ['--leave-one-out'] }

/** Which contenders run under `--quick`. */
type QuickContenders = 'all' | 'ours' | 'none'

/** The number of images in the probe directory. */
const PROBE_COUNT = 40

function requireToolkitPeer(peer: Peer): void {
  requirePeer('OpenCV')
  if (peer === 'PCA' || peer === 'LDA') requirePeer('scikit-learn')
}

async function measurePeerLibrary(
  set: FaceSet,
  task: string,
  peer: Peer,
  ...args: unknown[]
): Promise<Measurement> {
  requireToolkitPeer(peer)
  const { matrix, images, labels } = await set.getFaces()
  return runPythonTask('OpenCV', `with_recognizers.${task}`, matrix, images[0].width, labels, peer, ...args)
}

function measurePeerScript(task: string, peer: Peer, ...args: string[]): Measurement {
  requireToolkitPeer(peer)
  return measureAdaptively(() =>
    runProgram(options.python, getPeerScriptPath('toolkit_script'), task, peer, ...args),
  )
}

const runCli = (...args: string[]): string => runProgram(process.execPath, cliPath, ...args)
const createCommandContender = (...args: string[]): Contenders => ({
  facespace: () => measureAdaptively(() => runCli(...args)),
})

/** A lower bound that is measured once, and reported beside each case to which it applies. */
const createFloorContender = (name: string, work: () => unknown): Contenders => ({
  [`floor: ${name}`]: memoize(() => measureAdaptively(work)),
})

function writeAndSync(bytes: Uint8Array): void {
  const file = openSync(getScratchPath('floor'), 'w')
  writeFileSync(file, bytes)
  fsyncSync(file)
  closeSync(file)
}

function createTrainingCases(set: FaceSet, method: MethodName, peers: Peer[]): Suite {
  return {
    [`train ${method}, library, ${set.name}`]: async () => {
      const { faces } = await set.getFaces()
      return {
        facespace: () => measureAdaptively(() => facespace.train(faces, { method })),
        ...Object.fromEntries(
          peers.map((peer) => [PEERS[peer], () => measurePeerLibrary(set, 'train', peer)]),
        ),
      }
    },
  }
}

function createModelCases(set: FaceSet): Suite {
  const isLarge = set === syntheticSet
  const peerFile = getScratchPath('peer.yml')
  const prepareFiles = memoize(async () => {
    const path = await set.getModelFile()
    const createNodeRunner = (code: string) => (): string =>
      runProgram(process.execPath, '-e', code, path, getScratchPath('floor'))
    const { faces } = await set.getFaces()
    return {
      path,
      probeDirectory: writeFaceDirectory(`probes of ${set.name}`, faces.slice(0, PROBE_COUNT)),
      imagePath: `${await set.getDirectory()}/${faces[0].label}/0.pgm`,
      readFloor: createFloorContender(
        'Node reads the file',
        createNodeRunner('fs.readFileSync(process.argv[1])'),
      ),
      rewriteFloor: createFloorContender(
        'Node reads and writes the file',
        createNodeRunner(
          'fs.writeFileSync(process.argv[2], fs.readFileSync(process.argv[1]), { flush: true })',
        ),
      ),
    }
  })
  const trainPeer = memoize(async () =>
    measurePeerScript('train', 'LBPH', await set.getDirectory(), ...(isLarge ? [] : [peerFile])),
  )
  const createUpdateCase =
    (name: string, args: (imagePath: string) => string[]) => async (): Promise<Contenders> => {
      const { path, imagePath, rewriteFloor } = await prepareFiles()
      const updateModel = (): string => {
        copyFileSync(path, getScratchPath('changed'))
        return runCli(name, getScratchPath('changed'), ...args(imagePath))
      }
      return {
        facespace: () => ({ ...measureAdaptively(updateModel), note: 'with a copy of the file first' }),
        ...rewriteFloor,
      }
    }
  const createIdentifyCase = (input: 'imagePath' | 'probeDirectory') => async (): Promise<Contenders> => {
    const files = await prepareFiles()
    const peer = async (): Promise<Measurement> => {
      await trainPeer()
      return measurePeerScript('identify', 'LBPH', files[input], peerFile)
    }
    return {
      ...createCommandContender('identify', files.path, files[input]),
      ...(isLarge ? files.readFloor : { [PEERS.LBPH]: peer }),
    }
  }
  const cases: Suite = {
    'train gradient, command': async () => ({
      ...createCommandContender(
        'train',
        await set.getDirectory(),
        '--cropped',
        '-o',
        getScratchPath('trained'),
      ),
      [isLarge ? `${PEERS.LBPH}, saving nothing` : PEERS.LBPH]: trainPeer,
    }),
    'save, library': async () => {
      const model = await set.getModel()
      const bytes = facespace.packModel(model)
      return {
        facespace: () => measureAsync(() => facespace.saveModel(getScratchPath('saved'), model)),
        ...createFloorContender('writing the bytes', () => writeAndSync(bytes)),
      }
    },
    'load, library': async () => {
      const path = await set.getModelFile()
      return {
        facespace: () => measureAsync(() => facespace.loadModel(path)),
        ...createFloorContender('reading the bytes', () => readFileSync(path)),
      }
    },
    [`identify ${PROBE_COUNT}, library`]: async () => {
      const [model, { images }] = [await set.getModel(), await set.getFaces()]
      const probes = images.slice(0, PROBE_COUNT)
      return {
        facespace: () => measureAdaptively(() => facespace.identify(model, probes)),
        'facespace, one at a time': () =>
          measureAdaptively(() => probes.map((probe) => facespace.identify(model, probe))),
        [PEERS.LBPH]: () => measurePeerLibrary(set, 'identify', 'LBPH', PROBE_COUNT),
      }
    },
    'enroll and forget, library': async () => {
      const [model, { images }] = [await set.getModel(), await set.getFaces()]
      const newcomer = [{ label: 'newcomer', picture: images[0] }]
      return {
        facespace: () =>
          measureAdaptively(() => facespace.forget(facespace.enroll(model, newcomer), 'newcomer')),
        ...createFloorContender('copying the gallery twice', () => model.gallery.points.data.slice().slice()),
      }
    },
    'identify one, command': createIdentifyCase('imagePath'),
    [`identify ${PROBE_COUNT}, command`]: createIdentifyCase('probeDirectory'),
    'enroll, command': createUpdateCase('enroll', (imagePath) => ['newcomer', imagePath]),
    'forget, command': createUpdateCase('forget', (imagePath) => [imagePath.split('/').at(-2)!]),
    'inspect with images, command': async () => {
      const { path, readFloor } = await prepareFiles()
      return {
        ...createCommandContender('inspect', path, '--out', getScratchPath('inspected')),
        ...readFloor,
      }
    },
    'reconstruct, command': async () => {
      const { path, imagePath, readFloor } = await prepareFiles()
      return {
        ...createCommandContender('reconstruct', path, imagePath, '-o', getScratchPath('strip.png')),
        ...readFloor,
      }
    },
  }
  return Object.fromEntries(Object.entries(cases).map(([name, load]) => [`${name}, ${set.name}`, load]))
}

function createEvaluateCase(
  set: FaceSet,
  method: MethodName,
  protocol: keyof typeof PROTOCOLS,
  peer: Peer,
  quick: QuickContenders,
): Suite {
  return {
    [`evaluate ${method} by ${protocol}, command, ${set.name}`]: async () => {
      if (quick === 'none') skipIfQuick(`${protocol} on ${set.name}`)
      const directory = await set.getDirectory()
      const args = ['evaluate', directory, '--cropped', '--method', method, ...PROTOCOLS[protocol]]
      return {
        ...createCommandContender(...args),
        ...(protocol !== 'leave-one-out' && method === 'gradient' && (quick === 'all' || !options.quick)
          ? {
              'facespace, with a report': createCommandContender(
                ...args,
                '--report',
                getScratchPath('report.html'),
              ).facespace,
            }
          : {}),
        [PEERS[peer]]: () => {
          if (quick === 'ours') skipIfQuick(`${PEERS[peer]} by ${protocol} on ${set.name}`)
          return measurePeerScript('evaluate', peer, directory, protocol)
        },
      }
    },
  }
}

const emptyProgram = createFloorContender('an empty Node program', () =>
  runProgram(process.execPath, '-e', ''),
)

export const toolkitSuite: Suite = {
  '--version, command': async () => ({ ...createCommandContender('--version'), ...emptyProgram }),
  '--help, command': async () => ({ ...createCommandContender('--help'), ...emptyProgram }),
  ...createTrainingCases(orlSet, 'eigenfaces', ['Eigen', 'PCA']),
  ...createTrainingCases(orlSet, 'fisherfaces', ['Fisher']),
  ...createTrainingCases(orlSet, 'gradient', ['LBPH']),
  ...createModelCases(orlSet),
  ...createEvaluateCase(orlSet, 'gradient', 'first', 'LBPH', 'all'),
  ...createEvaluateCase(orlSet, 'gradient', 'folds', 'LBPH', 'all'),
  ...createEvaluateCase(orlSet, 'eigenfaces', 'folds', 'Eigen', 'none'),
  ...createEvaluateCase(fivePeopleSet, 'eigenfaces', 'leave-one-out', 'Eigen', 'all'),
  ...createEvaluateCase(orlSet, 'gradient', 'leave-one-out', 'LBPH', 'none'),
  // OpenCV's Eigen and Fisher recognizers decompose the whole Gram matrix, which at this size takes many minutes.
  ...createTrainingCases(syntheticSet, 'eigenfaces', ['PCA']),
  ...createTrainingCases(syntheticSet, 'fisherfaces', ['LDA']),
  ...createModelCases(syntheticSet),
  ...createEvaluateCase(syntheticSet, 'gradient', 'first', 'LBPH', 'ours'),
  ...createEvaluateCase(syntheticSet, 'eigenfaces', 'folds', 'PCA', 'none'),
}
