/** `npm run accuracy`. To add a group of rows, write one file in `accuracy/` and register it here. */
import { accessControlGroup } from './accuracy/access-control.ts'
import { albumsGroup } from './accuracy/albums.ts'
import { blurGroup } from './accuracy/blur.ts'
import { browserGroup } from './accuracy/browser.ts'
import { closedSetGroup } from './accuracy/closed-set.ts'
import { dengCaiGroup } from './accuracy/deng-cai.ts'
import { detectionGroup } from './accuracy/detection.ts'
import { fewPeopleGroup } from './accuracy/few-people.ts'
import { galleriesGroup } from './accuracy/galleries.ts'
import { livenessGroup } from './accuracy/liveness.ts'
import { missingValuesGroup } from './accuracy/missing-values.ts'
import { notAFaceGroup } from './accuracy/not-a-face.ts'
import { openSetGroup } from './accuracy/open-set.ts'
import { photosGroup } from './accuracy/photos.ts'
import { recognitionServiceGroup } from './accuracy/recognition-service.ts'
import { type AccuracyGroup, RECOGNIZERS } from './accuracy/rows.ts'
import { missingDependencies, runUnlessMissing } from './harness.ts'
import { options } from './options.ts'
import { peerVersions } from './peers.ts'

const groups: Record<string, AccuracyGroup> = {
  'closed set': closedSetGroup,
  'open set': openSetGroup,
  'few people': fewPeopleGroup,
  'not a face': notAFaceGroup,
  'Deng Cai': dengCaiGroup,
  photos: photosGroup,
  albums: albumsGroup,
  galleries: galleriesGroup,
  browser: browserGroup,
  detection: detectionGroup,
  blur: blurGroup,
  'recognition service': recognitionServiceGroup,
  liveness: livenessGroup,
  'missing values': missingValuesGroup,
  entry: accessControlGroup,
}

const cases = Object.entries(groups)
  .flatMap(([group, jobs]) =>
    Object.entries(jobs).map(([job, measure]) => ({ name: `${group}: ${job}`, measure })),
  )
  .filter(({ name }) => options.words.every((word) => name.toLowerCase().includes(word)))

const printRow = (cells: readonly string[]): void => console.log(`| ${cells.join(' | ')} |`)

if (cases.length === 0) {
  console.error(
    `No case matches "${options.words.join(' ')}". \`npm run accuracy -- --list\` names them all.`,
  )
  process.exitCode = 2
} else if (options.list) {
  console.log(cases.map(({ name }) => name).join('\n'))
} else {
  printRow(['Test', 'facespace', ...RECOGNIZERS.map((name) => `OpenCV ${name}`)])
  printRow(['---', '--:', ...RECOGNIZERS.map(() => '--:')])
  for (const { measure } of cases) {
    for (const { test, ours, peers } of (await runUnlessMissing(measure)) ?? []) {
      printRow([test, ours, ...RECOGNIZERS.map((_, i) => peers?.[i] ?? '')])
    }
  }
  const software = [['Node', process.versions.node], ...peerVersions].map((pair) => pair.join(' ')).join(', ')
  console.log(
    `\n${software}. Each library has its defaults unless the row says otherwise. OpenCV's set no threshold.`,
  )
  if (missingDependencies.size > 0) console.log(['\nMissing:\n', ...missingDependencies].join('\n- '))
}
