/** The Worker's entry point, which exposes the jobs of every view. */
import { expose } from 'comlink'
import * as compare from './jobs/compare.ts'
import { getDataset, setDataset } from './jobs/context.ts'
import * as data from './jobs/data.ts'
import * as faceSpace from './jobs/face-space.ts'
import * as projections from './jobs/projections.ts'
import * as recognise from './jobs/recognize.ts'

const jobs = {
  setDataset,
  getDatasetId: (): string | undefined => getDataset()?.id,
  ...data,
  ...faceSpace,
  ...projections,
  ...recognise,
  ...compare,
}

export type Jobs = typeof jobs

expose(jobs)
