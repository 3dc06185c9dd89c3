/** `npm run bench`. To add a suite, write one file in `suites/` and register it here. */
import { setTimeout as sleep } from 'node:timers/promises'
import {
  type Contenders,
  type Measurement,
  missingDependencies,
  runUnlessMissing,
  type Suite,
} from './harness.ts'
import { options } from './options.ts'
import { peerVersions } from './peers.ts'
import { formatFooter, formatTableRow, TABLE_HEADER } from './report.ts'
import { accessControlSuite } from './suites/access-control.ts'
import { alarmsSuite } from './suites/alarms.ts'
import { albumSuite } from './suites/album.ts'
import { browserSuite } from './suites/browser.ts'
import { commandSuite } from './suites/command.ts'
import { controllerSuite } from './suites/controller.ts'
import { decompositionsSuite } from './suites/decompositions.ts'
import { eigenfacesSuite } from './suites/eigenfaces.ts'
import { explorerSuite } from './suites/explorer.ts'
import { fisherfacesSuite } from './suites/fisherfaces.ts'
import { footprintSuite } from './suites/footprint.ts'
import { gradientSuite } from './suites/gradient.ts'
import { incrementalSuite } from './suites/incremental.ts'
import { ldaSuite } from './suites/lda.ts'
import { onboardingSuite } from './suites/onboarding.ts'
import { pcaSuite } from './suites/pca.ts'
import { photoFilesSuite } from './suites/photo-files.ts'
import { photosSuite } from './suites/photos.ts'
import { recognitionServiceSuite } from './suites/recognition-service.ts'
import { shapesSuite } from './suites/shapes.ts'
import { sparseSuite } from './suites/sparse.ts'
import { tablesSuite } from './suites/tables.ts'
import { templatesSuite } from './suites/templates.ts'
import { toolkitSuite } from './suites/toolkit.ts'
import { videoSuite } from './suites/video.ts'

const suites: Record<string, Suite> = {
  pca: pcaSuite,
  shapes: shapesSuite,
  sparse: sparseSuite,
  lda: ldaSuite,
  incremental: incrementalSuite,
  decompositions: decompositionsSuite,
  footprint: footprintSuite,
  eigenfaces: eigenfacesSuite,
  fisherfaces: fisherfacesSuite,
  gradient: gradientSuite,
  photos: photosSuite,
  'photos, from files': photoFilesSuite,
  'photos, as templates': templatesSuite,
  video: videoSuite,
  'recognition service': recognitionServiceSuite,
  album: albumSuite,
  command: commandSuite,
  toolkit: toolkitSuite,
  tables: tablesSuite,
  entry: accessControlSuite,
  controller: controllerSuite,
  onboarding: onboardingSuite,
  alarms: alarmsSuite,
  explorer: explorerSuite,
  browser: browserSuite,
}

/** Lets the previous contender's threads and garbage collection become idle. */
const COOL_DOWN_MS = 200

async function runCase(caseName: string, contenders: Contenders): Promise<void> {
  let baseline: Measurement | undefined
  for (const [library, measure] of Object.entries(contenders)) {
    await sleep(COOL_DOWN_MS)
    const result = await runUnlessMissing(measure)
    baseline ??= result
    if (!baseline) return
    if (result) console.log(formatTableRow(result === baseline ? caseName : '', library, result, baseline))
  }
}

const cases = Object.entries(suites)
  .flatMap(([suite, jobs]) => Object.entries(jobs).map(([job, load]) => ({ name: `${suite}: ${job}`, load })))
  .filter(({ name }) => options.words.every((word) => name.toLowerCase().includes(word)))

if (cases.length === 0) {
  console.error(`No case matches "${options.words.join(' ')}". \`npm run bench -- --list\` names them all.`)
  process.exitCode = 2
} else if (options.list) {
  console.log(cases.map(({ name }) => name).join('\n'))
} else {
  console.log(TABLE_HEADER)
  for (const { name, load } of cases) await runCase(name, (await runUnlessMissing(load)) ?? {})
  console.log(`\n${formatFooter(peerVersions, missingDependencies)}`)
}
