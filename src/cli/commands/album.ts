import { basename, resolve } from 'node:path'
import type { Command } from 'commander'
import type { AlbumIndex, XmpReport } from '../../album/index.ts'
import type { Album, AlbumFace, WorkflowOptions } from '../../workflows/index.ts'
import { checkOutputs, checkUsage, formatExamples, parseNumber, UsageError } from '../arguments.ts'
import { waitForStopSignal } from '../listening.ts'
import { formatCount, type OutputOptions, printNote, printResult, printSkippedFiles } from '../output.ts'
import {
  createDescriptorOption,
  createDetectorOption,
  createSearchOption,
  printTruncatedList,
  printUnreadableFiles,
} from '../photos.ts'
import { withProgress } from '../progress.ts'

const MAX_LISTED = { groups: 20, files: 3 }

interface AlbumFlags extends WorkflowOptions, OutputOptions {
  readonly out?: string
  readonly index?: string
  readonly writeXmp?: boolean
  readonly serve?: boolean
  readonly port?: number
}

export function addAlbumCommand(program: Command): Command {
  return program
    .command('album')
    .description('group the faces in a folder of photos by person; no photo is moved or changed')
    .argument('[folder...]', 'folders of photos, or photos; optional with an existing --index')
    .option('-o, --out <file.html>', 'write a contact sheet: one page, with the faces inside it')
    .option('--index <file>', 'keep the album in this file, include videos, and read only what has changed')
    .option('--serve', 'with --index: open a page on this computer, to name people and correct the groups')
    .option('--port <n>', 'the port of --serve (default: any free one)', parseNumber)
    .option('--write-xmp', 'with --index: write the names to XMP sidecars')
    .addOption(createSearchOption())
    .addOption(createDetectorOption())
    .addOption(createDescriptorOption())
    .addHelpText(
      'after',
      formatExamples(
        'album holiday/ --out holiday.html',
        'album photos/ --index photos.album --serve',
        'album photos/ --index photos.album --write-xmp',
      ),
    )
    .action(runAlbum)
}

async function checkFlags(paths: string[], { out, index, serve, port, writeXmp }: AlbumFlags): Promise<void> {
  if (index === undefined) {
    if (serve || writeXmp)
      throw new UsageError(`${serve ? '--serve' : '--write-xmp'} needs --index FILE, which holds the names.`)
    if (paths.length === 0) throw new UsageError('Give a folder of photos, or an existing --index.')
  }
  if (port !== undefined) {
    if (!serve) throw new UsageError('--port needs --serve.')
    const { resolveAddress } = await import('../../server/index.ts')
    checkUsage(() => resolveAddress({ port }))
  }
  if (out === undefined) return
  const { hasImageExtension } = await import('../../image/index.ts')
  await checkOutputs([{ path: out, kind: 'album' }], [...paths, index])
  if (index !== undefined && resolve(out) === resolve(index))
    throw new UsageError('--out and --index have the same path. Give each its own.')
  if (hasImageExtension(out))
    throw new UsageError(`The contact sheet is a web page. Give ${out} the ending .html.`)
}

async function runAlbum(paths: string[], flags: AlbumFlags): Promise<void> {
  await checkFlags(paths, flags)
  if (flags.index !== undefined) return runIndexedAlbum(paths, flags.index, flags)
  const { groupPaths } = await import('../../workflows/index.ts')
  const result = await withProgress('Searching', undefined, (onProgress) =>
    groupPaths(paths, { ...flags, thumbnails: flags.out !== undefined, onProgress }),
  )
  await printAlbum(
    paths,
    flags,
    result,
    flags.out === undefined ? ['Add --out album.html to see the faces.'] : [],
  )
}

async function runIndexedAlbum(paths: string[], indexPath: string, flags: AlbumFlags): Promise<void> {
  const { openAlbumIndex } = await import('../../album/index.ts')
  await using index = await openAlbumIndex(indexPath, { create: paths.length > 0 })
  const report = await withProgress('Scanning', undefined, (onProgress) =>
    index.scan(paths, { ...flags, onProgress }),
  )
  printTruncatedList(
    'Missing or empty, as on an unplugged drive. The index keeps their faces:',
    report.offline,
  )
  const xmp = flags.writeXmp ? await writeSidecars(index) : undefined
  const album = await index.getAlbum({ thumbnails: flags.out !== undefined })
  const lines = [
    `Read ${formatCount(report.processed, 'new or changed file')}; ${report.moved} moved, ${report.removed} removed.`,
    ...(await formatNetworkAdvice(index, flags)),
  ]
  const result = { ...album, ...report, xmp }
  if (!flags.serve)
    return printAlbum(paths, flags, result, [...lines, 'Add --serve to name people and correct the groups.'])

  const { serveAlbum } = await import('../../server/index.ts')
  const stopped = waitForStopSignal()
  const { url, close } = await serveAlbum(index, { port: flags.port })
  try {
    await printAlbum(paths, flags, { ...result, url }, [
      ...lines,
      '',
      'Open this link, which works once. Press Ctrl-C to stop.',
      url,
    ])
    await stopped
  } finally {
    await close()
  }
  if (flags.writeXmp) await writeSidecars(index)
}

async function writeSidecars(index: AlbumIndex): Promise<XmpReport> {
  const report = await index.writeXmp()
  printUnreadableFiles(report.failed)
  printTruncatedList(
    'Another program changed a name in these photos after your decision here, so both were kept:',
    report.conflicts,
  )
  printNote(`Wrote ${formatCount(report.written.length, 'sidecar')}.`)
  return report
}

/** An index keeps its networks, so the user must be told when better ones are installed. */
async function formatNetworkAdvice(index: AlbumIndex, { descriptor }: AlbumFlags): Promise<string[]> {
  const { bundledEmbeddingModel, listAvailableNetworks } = await import('../../workflows/index.ts')
  if (descriptor !== undefined || (await index.getSummary()).embeddingModel !== bundledEmbeddingModel.id)
    return []
  const install = listAvailableNetworks('embedding').includes('mbf')
    ? ''
    : 'run "facespace models install", then '
  return [
    `For better groups, ${install}scan once with --descriptor mbf --detector yunet. Your decisions are kept.`,
  ]
}

async function printAlbum<Result extends Album>(
  paths: readonly string[],
  flags: AlbumFlags,
  result: Result,
  closingLines: readonly string[],
): Promise<void> {
  const { groups, names, ungrouped, noFace, photos } = result
  printSkippedFiles(result.skipped)
  printUnreadableFiles(result.unreadable)
  if (flags.out !== undefined) {
    const { writeAlbum } = await import('../../workflows/index.ts')
    await writeAlbum(
      flags.out,
      result,
      `People in ${paths.length === 1 ? basename(resolve(paths[0])) : 'these photos'}`,
    )
    printNote(`Wrote ${flags.out}`)
  }
  printResult(
    flags,
    { ...result, groups: groups.map(omitThumbnails), ungrouped: omitThumbnails(ungrouped) },
    [
      `${formatCount(photos, 'photo')}: ${formatCount(groups.length, 'group')}, ${formatCount(ungrouped.length, 'face')} in no group, and ${formatCount(noFace.length, 'photo')} with no face.`,
      ...groups
        .slice(0, MAX_LISTED.groups)
        .map((faces, i) => formatGroup(names?.[i] ?? `Person ${i + 1}`, faces)),
      ...(groups.length > MAX_LISTED.groups
        ? [`… and ${groups.length - MAX_LISTED.groups} more groups`]
        : []),
      ...closingLines,
    ],
  )
}

const omitThumbnails = (faces: readonly AlbumFace[]): AlbumFace[] =>
  faces.map(({ file, box, time }) => ({ file, box, time }))

function formatGroup(name: string, faces: readonly AlbumFace[]): string {
  const files = faces.slice(0, MAX_LISTED.files).map(({ file }) => file)
  return `${name}, ${formatCount(faces.length, 'face')}: ${files.join(', ')}${faces.length > files.length ? ', …' : ''}`
}
