/** Stores the measured profiles of users' own networks beside the installed networks. */
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { InputError, quote } from '../../core/index.ts'
import type { MeasuredProfile } from '../../face/index.ts'
import { writeAtomic } from './atomic-write.ts'
import { getModelsDirectory } from './network-files.ts'

const profilesByPath: Map<string, MeasuredProfile | undefined> = new Map()

const getProfilePath = (id: string): string =>
  join(getModelsDirectory(), `${id.replaceAll(/\W/g, '-')}.profile.json`)

function parseProfile(path: string): MeasuredProfile {
  try {
    const { impostorDistribution, genuineDistribution, sessionDistance } = JSON.parse(
      readFileSync(path, 'utf8'),
    )
    const { distance, rate, steepness, bend } = impostorDistribution
    const values = [
      distance,
      rate,
      steepness,
      genuineDistribution.median,
      genuineDistribution.steepness,
      sessionDistance,
    ]
    if (!(values.every((value) => value > 0) && bend >= 0)) throw new RangeError('a value is out of range')
    return { impostorDistribution, genuineDistribution, sessionDistance }
  } catch (cause) {
    throw new InputError(`The profile ${quote(path)} is damaged. Run facespace models calibrate again.`, {
      cause,
    })
  }
}

/** The profile of the embedding model `id`, if it has been calibrated. The file is read once. */
export const readMeasuredProfile = (id: string): MeasuredProfile | undefined =>
  profilesByPath.getOrInsertComputed(getProfilePath(id), (path) =>
    existsSync(path) ? parseProfile(path) : undefined,
  )

/** Returns the file's path. */
export async function writeMeasuredProfile(id: string, profile: MeasuredProfile): Promise<string> {
  const path = getProfilePath(id)
  await writeAtomic(path, `${JSON.stringify(profile, null, 2)}\n`)
  profilesByPath.set(path, profile)
  return path
}
