/** Administrative operations at both site sizes, each beside a lower bound. */
import { createHmac } from 'node:crypto'
import { once } from 'node:events'
import { copyFile, rm, writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import Papa from 'papaparse'
import sharp from 'sharp'
import { hashPassword } from '../../src/access-control/accounts/passwords.ts'
import { SqliteConnection } from '../../src/database/sqlite-connection.ts'
import { syncPath } from '../../src/platform/node/sync-path.ts'
import {
  formatSiteSize,
  measureMs,
  measurePinAttemptsDuring,
  readFrames,
  runRounds,
  SITE_SIZES,
} from '../access-control/attempts.ts'
import { getCardNumber, GROUP_ID, type SeededSite } from '../access-control/seed-site.ts'
import {
  ACCOUNT,
  type AdminSession,
  closeAdminSession,
  getAdminSession,
  getSeededSite,
  spawnServer,
} from '../access-control/server-process.ts'
import { cliPath, facespace } from '../built.ts'
import { type Contenders, getScratchPath, type Measurement, runProgram, type Suite } from '../harness.ts'
import { computeMedian } from '../report.ts'

const createTimedContender =
  (count: number, work: (round: number) => unknown, note?: string) => async (): Promise<Measurement> => ({
    times: await runRounds(count, (round) => measureMs(() => work(round))),
    note,
  })

const formatLogSize = ({ events }: SeededSite): string => `${events.toLocaleString('en')} events`

/** A roster that changes everyone's end date to one in `year`. */
function createRoster({ people }: SeededSite, year: number): Buffer {
  const rows = people.map((_, i) => `${i},Person ${i},Everyone,${getCardNumber(i)},${year}-06-30`)
  return Buffer.from(['reference,name,groups,card,valid until', ...rows].join('\n'))
}

async function measureBareRoundTrip(): Promise<Measurement> {
  const server = createServer((_, response) => response.end('{}'))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return createTimedContender(200, async () => (await fetch(url)).text())().finally(() =>
    server.close().closeAllConnections(),
  )
}

async function measureSlowestPage({ call, doors: [first, second] }: AdminSession): Promise<Measurement> {
  const pages = {
    people: 'people',
    'people by name': 'people?search=person+2999',
    'a group of everyone': `people?groupId=${GROUP_ID}`,
    'the enrolled of that group': `people?groupId=${GROUP_ID}&only=enrolled`,
    doors: 'doors',
    groups: 'groups',
    'who can open': `doors/${first.id}/access`,
    log: 'audit',
    'log by time': 'audit?from=1',
    'log by door': `audit?doorId=${first.id}`,
    'log by kind and outcome, no match': 'audit?kind=lock&outcome=granted',
    'log by door and outcome, no match': `audit?doorId=${first.id}&outcome=refused`,
    'log by door and kiosk, no match': `audit?doorId=${first.id}&actor=kiosk:${second.id}`,
  }
  const results: { name: string; times: number[] }[] = []
  for (const [name, path] of Object.entries(pages))
    results.push({ name, times: await runRounds(15, () => measureMs(() => call(`GET /${path}`))) })
  results.sort((a, b) => computeMedian(b.times) - computeMedian(a.times))
  const slowest = results.slice(0, 3).map((page) => `${page.name} ${computeMedian(page.times).toFixed(0)} ms`)
  return { times: results[0].times, note: `the slowest of ${results.length}: ${slowest.join(', ')}` }
}

function readAuditRows({ data, events }: SeededSite): void {
  using database = new SqliteConnection(join(data, 'site.db'))
  for (let seq = 0; seq < events; seq += 1000)
    database.query('select * from audit where seq > ? limit 1000', [seq])
}

const createCopyContender = ({ data }: SeededSite): Contenders => ({
  'copying the file': createTimedContender(3, async () => {
    await copyFile(join(data, 'site.db'), getScratchPath('copy.db'))
    await syncPath(getScratchPath('copy.db'), 'file')
  }),
})

async function runBackup({ data }: SeededSite): Promise<void> {
  await rm(getScratchPath('backup.db'), { force: true })
  runProgram(process.execPath, cliPath, 'backup', getScratchPath('backup.db'), '--data', data)
}

const ONLINE_CASES: Record<string, (session: AdminSession) => Contenders | Promise<Contenders>> = {
  'sign-in': ({ call }) => ({
    facespace: createTimedContender(15, () => call('POST /session', ACCOUNT)),
    'the password hash alone': createTimedContender(15, () => hashPassword(ACCOUNT.password)),
  }),
  'lists and searches': (session) => ({
    facespace: () => measureSlowestPage(session),
    'a bare HTTP round trip': measureBareRoundTrip,
  }),
  'roster preview': (session) => {
    const roster = createRoster(session, 2099)
    return {
      facespace: createTimedContender(5, () => session.call('POST /people/import/preview', roster)),
      'parsing the CSV alone': createTimedContender(15, () => Papa.parse(roster.toString())),
    }
  },
  'roster import that changes everyone': (session) => ({
    async facespace() {
      let maxAttemptMs = 0
      const importTimes = await runRounds(5, async (round) => {
        const roster = createRoster(session, 2100 + round)
        const importing = measureMs(() => session.call('POST /people/import', roster))
        maxAttemptMs = Math.max(maxAttemptMs, ...(await measurePinAttemptsDuring(session, importing)))
        return importing
      })
      return {
        times: importTimes,
        note: `the slowest attempt by card and PIN meanwhile took ${maxAttemptMs.toFixed(0)} ms`,
      }
    },
  }),
  'a card decision during an import of 100,000 rows': (session) => ({
    async facespace() {
      const rows = Array.from(
        { length: 100_000 },
        (_, i) => `new-${i},New ${i},Newcomers,${5e9 + i},2099-06-30`,
      )
      const roster = Buffer.from(['reference,name,groups,card,valid until', ...rows].join('\n'))
      const idleMs = computeMedian(await measurePinAttemptsDuring(session, sleep(1000)))
      const importing = measureMs(() => session.call('POST /people/import', roster))
      const times = await measurePinAttemptsDuring(session, importing)
      const [slowest, idle, seconds] = [Math.max(...times), idleMs, (await importing) / 1000].map((value) =>
        value.toFixed(0),
      )
      return {
        times,
        note: `whole attempts by card and PIN: the slowest ${slowest} ms, and ${idle} ms when idle; the import took ${seconds} s`,
      }
    },
  }),
  'enrolment from three photos': async ({ call, people: [woman] }) => {
    const [frontal] = await readFrames()
    const files = await Promise.all(
      [80, 85, 90].map((quality) => sharp(frontal).jpeg({ quality }).toBuffer()),
    )
    const photos = files.map((file) => file.toString('base64'))
    await call(`PUT /people/${woman}/consent`, { version: '1' })
    return {
      facespace: createTimedContender(10, () => call(`POST /people/${woman}/enrolment`, { photos })),
      'reading the photos alone': createTimedContender(10, async () => {
        for (const file of files) await facespace.readPhoto(file, { describe: true })
      }),
    }
  },
  'erasing a person': ({ call, people }) => ({
    facespace: createTimedContender(15, (round) => call(`DELETE /people/${people[round + 1]}`)),
    'one write to disk': createTimedContender(15, () =>
      writeFile(getScratchPath('page'), Buffer.alloc(4096), { flush: true }),
    ),
  }),
  'audit export': (session) => ({
    facespace: createTimedContender(3, () => session.call('GET /audit/export'), formatLogSize(session)),
    'reading the rows alone': createTimedContender(3, () => readAuditRows(session)),
  }),
  'audit verify': (session) => ({
    facespace: createTimedContender(3, () => session.call('GET /audit/verify'), formatLogSize(session)),
    'the signatures alone': createTimedContender(3, () => {
      const [key, text] = [Buffer.alloc(32), 'x'.repeat(280)]
      for (let i = 0; i < session.events; i++) createHmac('sha256', key).update(text).digest()
    }),
  }),
  'backup, with its check': (session) => ({
    facespace: createTimedContender(3, () => runBackup(session), formatLogSize(session)),
    ...createCopyContender(session),
  }),
}

const OFFLINE_CASES: Record<string, (site: SeededSite) => Contenders | Promise<Contenders>> = {
  'start-up': (site) => ({
    facespace: async () => ({
      times: await runRounds(5, async () => {
        const starting = spawnServer(site)
        return measureMs(() => starting).finally(async () => (await starting).stop())
      }),
    }),
    'Node alone': createTimedContender(10, () => runProgram(process.execPath, '-e', '')),
  }),
  'restore, with its check': async (site) => {
    await runBackup(site)
    const restore = (): string =>
      runProgram(process.execPath, cliPath, 'restore', getScratchPath('backup.db'), '--data', site.data)
    return { facespace: createTimedContender(3, restore, formatLogSize(site)), ...createCopyContender(site) }
  },
}

export const administrationSuite: Suite = {}
for (const personCount of SITE_SIZES) {
  for (const [name, createContenders] of Object.entries(ONLINE_CASES))
    administrationSuite[`features: ${name}, ${formatSiteSize(personCount)}`] = async () =>
      createContenders(await getAdminSession(personCount))
  for (const [name, createContenders] of Object.entries(OFFLINE_CASES))
    administrationSuite[`features: ${name}, ${formatSiteSize(personCount)}`] = () =>
      closeAdminSession().then(async () => createContenders(await getSeededSite(personCount)))
}
