/** The files that the examples in the manual refer to, and functions that run the command on them. */
import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'
import { expect, onTestFinished } from 'vitest'
import { syntheticFaces } from '../../src/datasets/synthetic/faces.ts'
import { encodePng } from '../../src/index.ts'
import { createMatFile } from '../support/files.ts'
import { composeSideBySide, createBlankImage, getPortraitPath } from '../support/portraits.ts'
import { createClient, getSetupToken, PASSWORD } from '../support/server.ts'
import { noSharedData } from '../support/shared.ts'
import { repositoryRoot } from '../support/user-project.ts'

const CLI_PATH = join(repositoryRoot, 'dist/cli.js')

/** Matches the examples that need real photographs. */
export const PHOTO_PATTERN = /photos|party\.jpg|people\.model|lfw|^models/

function createSurveyCsv() {
  const rows = Array.from({ length: 60 }, (_, i) => {
    const size = 10 * Math.sin(1.7 * i)
    const measures = [
      172 + size + 2 * Math.cos(5 * i),
      72 + size + 2 * Math.sin(11 * i),
      86 + size + 2 * Math.cos(3 * i),
    ]
    const cells = measures.map((value, j) =>
      i % 13 === j ? ['', 'NA', '-'][j] : value.toFixed(1).replace('.', ','),
    )
    return [
      `P${i + 1}`,
      ...cells,
      25000 + ((i * 7300) % 31000),
      i % 3 ? 'no' : 'yes',
      i % 2 ? 'south' : 'north',
    ].join(';')
  })
  return ['Health survey', 'name;height;weight;waist;income;smoker;site', ...rows].join('\n')
}

export async function writeExampleFiles(directory: string) {
  const writeFile = (path: string, content: string | Uint8Array) => {
    mkdirSync(dirname(join(directory, path)), { recursive: true })
    writeFileSync(join(directory, path), content)
  }
  symlinkSync(
    join(repositoryRoot, 'node_modules/@electric-sql'),
    join(directory, 'node_modules/@electric-sql'),
    'junction',
  )
  const faces = syntheticFaces({ people: 7, pictures: 8, seed: 1, width: 32, height: 32 })
  for (const [i, { label, expression, picture }] of faces.entries())
    writeFile(`faces/${label}/${i}-${expression}.png`, await encodePng(picture))
  writeFile('face.png', await encodePng(faces[0].picture))
  const fea = faces.map(({ picture }) => [...picture.data])
  writeFile(
    'YaleB_32x32.mat',
    createMatFile({ fea, gnd: faces.map(({ label }) => [Number(label.slice(-2))]) }),
  )
  const rows = fea.map((pixels, i) => [...pixels.slice(500, 504), faces[i].label])
  writeFile('iris.csv', ['a,b,c,d,species', ...rows].join('\n'))
  writeFile('survey.csv', createSurveyCsv())
  writeFile(
    'new-rows.csv',
    'smoker,income,waist,weight,height,name\nno,30000,,71,171,Q1\nyes,45000,88,165,174,Q2\n',
  )
  const opensslArgs =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=doors ' +
    '-keyout doors.key -out doors.crt -addext subjectAltName=DNS:doors.example.org'
  execFileSync('openssl', opensslArgs.split(' '), { cwd: directory, stdio: 'ignore' })
  if (noSharedData) return

  for (const [label, person] of Object.entries({ ann: '001', bo: '004' })) {
    cpSync(getPortraitPath(person), join(directory, 'photos', label, '1.jpg'))
    cpSync(getPortraitPath(person, 'smiling'), join(directory, 'photos', label, '2.jpg'))
  }
  cpSync(getPortraitPath('030'), join(directory, 'cy.jpg'))
  cpSync(join(directory, 'photos'), join(directory, 'lfw'), { recursive: true })
  writeFile('pairs.txt', '2 1\nann 1 2\nann 1 bo 1\nbo 1 2\nann 2 bo 2\n')
  writeFile(
    'party.jpg',
    await composeSideBySide([getPortraitPath('001'), 640], [getPortraitPath('030'), 400]),
  )
  writeFile('wall.png', await createBlankImage(640))
}

/** Returns the standard output of `facespace args`. Rejects if the exit status is not 0. */
export const runCli = async (args: string[], cwd = repositoryRoot) =>
  (await promisify(execFile)(process.execPath, [CLI_PATH, ...args], { cwd })).stdout

/** Starts a server on a free loopback port, creates its administrator if it has none, and stops it. */
export async function startAndStopServer(args: string[], cwd: string) {
  const loopbackArgs = [...(args[0] === 'album' ? [] : ['--host', '127.0.0.1']), '--port', '0', '--json']
  const child = spawn(process.execPath, [CLI_PATH, ...args, ...loopbackArgs], { cwd })
  onTestFinished(() => void child.kill('SIGKILL'))
  const errors = child.stderr.toArray()
  const exit = once(child, 'exit')
  const { value } = await createInterface(child.stdout)[Symbol.asyncIterator]().next()
  if (!value) throw new Error((await errors).join(''))
  const { url, setupUrl } = JSON.parse(value)
  if (setupUrl)
    await createClient(url)('POST /api/setup', {
      token: getSetupToken(setupUrl),
      username: 'admin',
      password: PASSWORD,
    })
  child.kill('SIGTERM')
  expect((await exit)[0]).toBe(0)
}
