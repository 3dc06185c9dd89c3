/** The networks that `facespace models` lists: where their weights come from, and on what terms. */
import { InputError, quote } from '../core/index.ts'

/** One of a publisher's files. */
export interface WeightFile {
  /** The path in the publisher's repository. */
  readonly path: string
  readonly sha256: string
  readonly byteLength: number
  /** The name of the converted file, as it is passed to `InferenceRuntime.getSession`. */
  readonly fileName: string
}

export interface WeightSource {
  /** A GitHub repository, as owner/name. */
  readonly repository: string
  readonly commit: string
  /** The subdirectory that may hold the files in a mirror. */
  readonly mirrorDirectory: string
  readonly files: readonly WeightFile[]
}

export interface CatalogEntry {
  readonly name: string
  readonly task: 'detection' | 'embedding' | 'liveness'
  readonly publisher: string
  readonly license: string
  readonly trainingData: string
  /** Whether `models install` includes it by default. */
  readonly recommended: boolean
  /** Absent for a network that the package contains. */
  readonly source?: WeightSource
}

const createEspressifEntry = (
  name: string,
  sha256: string,
  byteLength: number,
): Omit<CatalogEntry, 'recommended'> => ({
  name,
  task: 'embedding',
  publisher: 'Espressif Systems',
  license: 'MIT',
  trainingData: 'not disclosed by the publisher',
  source: {
    repository: 'espressif/esp-dl',
    commit: '11edaa0007937e5a5173cc5d16f1caf828111c52',
    mirrorDirectory: 'espressif',
    files: [
      {
        path: `models/human_face_recognition/models/s3/human_face_feat_${name}_s8_v1.espdl`,
        sha256,
        byteLength,
        fileName: name,
      },
    ],
  },
})

/** Within a task, the most accurate network is first. */
export const NETWORK_CATALOG: readonly CatalogEntry[] = [
  {
    name: 'yunet',
    task: 'detection',
    publisher: 'Shiqi Yu and contributors',
    license: 'BSD-3-Clause',
    trainingData: 'WIDER FACE',
    recommended: true,
    source: {
      repository: 'ShiqiYu/libfacedetection.train',
      commit: 'dca340aa082c71081a68d17db8e58b33a58a914b',
      mirrorDirectory: 'yunet',
      files: [
        {
          path: 'onnx/yunet_s_dynamic.onnx',
          sha256: 'daede24002cc8590f457998cc5e6c9e8b82f45f6bd969506a8913cd4ed10a2d3',
          byteLength: 237_823,
          fileName: 'yunet',
        },
      ],
    },
  },
  {
    name: 'blazeface',
    task: 'detection',
    publisher: 'Google',
    license: 'Apache-2.0',
    trainingData: "Google's own, not published",
    recommended: false,
  },
  {
    ...createEspressifEntry(
      'mbf',
      '764610814b63924c61ca6029f47c5f775ceb6acaf501bd39591e178d89415c33',
      3_522_784,
    ),
    recommended: true,
  },
  {
    ...createEspressifEntry(
      'mfn',
      '6dbab04ee99124e26ee931c8980595829d9133b043695fbf6ce6ca593c772e95',
      1_295_168,
    ),
    recommended: false,
  },
  {
    name: 'dlib',
    task: 'embedding',
    publisher: 'Davis King',
    license: 'public domain',
    trainingData: 'FaceScrub, VGG Face and photos from the web',
    recommended: false,
  },
  {
    name: 'minifasnet',
    task: 'liveness',
    publisher: 'Minivision',
    license: 'Apache-2.0',
    trainingData: 'not known',
    recommended: true,
    source: {
      repository: 'minivision-ai/Silent-Face-Anti-Spoofing',
      commit: 'b6d5f04ad78778917853b25c778acef6d5626d15',
      mirrorDirectory: 'minifasnet',
      files: [
        {
          path: 'resources/anti_spoof_models/2.7_80x80_MiniFASNetV2.pth',
          sha256: 'a5eb02e1843f19b5386b953cc4c9f011c3f985d0ee2bb9819eea9a142099bec0',
          byteLength: 1_849_453,
          fileName: 'minifasnet-v2',
        },
        {
          path: 'resources/anti_spoof_models/4_0_0_80x80_MiniFASNetV1SE.pth',
          sha256: '84ee1d37d96894d5e82de5a57df044ef80a58be2b218b5ed7cdfd875ec2f5990',
          byteLength: 1_856_130,
          fileName: 'minifasnet-v1se',
        },
      ],
    },
  },
]

/** Throws if `name` is not a network, or not one for `task`. */
export function getCatalogEntry(name: string, task?: CatalogEntry['task']): CatalogEntry {
  const entries = NETWORK_CATALOG.filter((entry) => task === undefined || entry.task === task)
  const entry = entries.find((candidate) => candidate.name === name)
  if (entry) return entry
  const names = entries.map((candidate) => candidate.name).join(', ')
  throw new InputError(
    `There is no ${task ? `${task} ` : ''}network named ${quote(String(name))}. Give one of ${names}.`,
  )
}
