import type { Command } from 'commander'
import { checkUsage, formatExamples } from '../arguments.ts'
import { type OutputOptions, printNote, printResult, roundSignificant } from '../output.ts'
import { createDetectorOption, printPhotoReport } from '../photos.ts'
import { withProgress } from '../progress.ts'

export function addModelsCommands(program: Command): Command[] {
  const models = program.command('models').description('list, install, remove, export and calibrate networks')
  return [
    models
      .command('list')
      .description('show each network, its terms and whether it is installed')
      .addHelpText('after', formatExamples('models list'))
      .action(runList),
    models
      .command('install')
      .description('download, verify and convert networks')
      .argument('[names...]', 'the networks (default: yunet, mbf and minifasnet)')
      .option('--from <directory-or-url>', "read the publishers' files from here instead")
      .addHelpText(
        'after',
        formatExamples('models install', 'models install mfn', 'models install --from downloads/'),
      )
      .action(runInstall),
    models
      .command('remove')
      .description('delete installed networks')
      .argument('<names...>', 'the networks')
      .addHelpText('after', formatExamples('models remove mfn'))
      .action(runRemove),
    models
      .command('export')
      .description('write the networks and their runtime for an app to serve to browsers')
      .argument('<directory>', 'where to write them; an app serves it at /facespace/')
      .argument(
        '[names...]',
        'networks, or your own .onnx files (default: all that are bundled or installed)',
      )
      .option('--heic', 'add a HEIC decoder (libheif, LGPL)')
      .addHelpText(
        'after',
        formatExamples('models export public/facespace', 'models export public/facespace yunet mbf'),
      )
      .action(runExport),
    models
      .command('calibrate')
      .description('measure the scores of your own ArcFace-style network, to set its thresholds')
      .argument('<file.onnx>', 'the network')
      .argument('<dataset>', 'labelled photos of at least 50 people, as for train')
      .addOption(createDetectorOption())
      .addHelpText('after', formatExamples('models calibrate arcface.onnx photos/'))
      .action(runCalibrate),
  ]
}

const formatTerms = (network: { publisher: string; license: string; trainingData: string }): string =>
  `by ${network.publisher}; licence: ${network.license}; training data: ${network.trainingData}`

async function runList(flags: OutputOptions): Promise<void> {
  const { getModelsDirectory } = await import('../../platform/node/index.ts')
  const { listNetworks } = await import('../../workflows/index.ts')
  const [networks, directory] = [listNetworks(), getModelsDirectory()]
  printResult(flags, { directory, networks }, [
    ...networks.flatMap((network) => {
      const { name, task, status, isDefault, recommended } = network
      const note = isDefault ? ', the default' : recommended ? ', recommended' : ''
      return [
        `${name.padEnd(12)}${task}: ${status.replace('-', ' ')}${note}`,
        `${''.padEnd(12)}${formatTerms(network)}`,
      ]
    }),
    '',
    `Installed networks are kept in ${directory}`,
  ])
}

async function runInstall(names: string[], flags: OutputOptions & { from?: string }): Promise<void> {
  const { getModelsDirectory } = await import('../../platform/node/index.ts')
  const { installNetworks, selectCatalogEntries } = await import('../../workflows/index.ts')
  for (const entry of checkUsage(() => selectCatalogEntries(names)))
    printNote(`${entry.name}, ${formatTerms(entry)}`)
  const networks = await withProgress('Installing (kB)', undefined, (onProgress) =>
    installNetworks(names, {
      from: flags.from,
      onProgress: (done, total) => onProgress(Math.ceil(done / 1000), Math.ceil(total / 1000)),
    }),
  )
  const directory = getModelsDirectory()
  printResult(flags, { directory, networks }, [
    `Installed ${networks.map(({ name }) => name).join(', ')} in ${directory}`,
    'Existing model files keep the network that made them. Train again to use a new one.',
  ])
}

async function runRemove(names: string[], flags: OutputOptions): Promise<void> {
  const { removeNetworks } = await import('../../workflows/index.ts')
  printResult(flags, { networks: await removeNetworks(names) }, [`Removed ${names.join(', ')}`])
}

async function runExport(
  directory: string,
  networks: string[],
  flags: OutputOptions & { heic?: boolean },
): Promise<void> {
  const { exportNetworks } = await import('../../workflows/index.ts')
  const result = await exportNetworks(directory, { networks, heic: flags.heic })
  const megabytes = Math.ceil(result.files.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6)
  printResult(flags, result, [
    `Exported ${result.networks.join(', ')} to ${directory} (${megabytes} MB, of which a page loads only what it uses)`,
    'Serve that directory at /facespace/, or give its URL to configureBrowser as baseUrl.',
  ])
}

async function runCalibrate(
  path: string,
  dataset: string,
  flags: OutputOptions & { detector?: string },
): Promise<void> {
  const { getThreshold } = await import('../../recognition/index.ts')
  const { calibrateNetwork } = await import('../../workflows/index.ts')
  const result = await withProgress('Calibrating', undefined, (onProgress) =>
    calibrateNetwork(path, dataset, { detector: flags.detector, onProgress }),
  )
  printPhotoReport(result)
  const { embeddingModel, people, profilePath } = result
  printResult(flags, result, [
    `Measured    ${people} people`,
    ...[1e-2, 1e-3, 1e-4].map(
      (falseAccept) =>
        `Threshold   ${roundSignificant(getThreshold({ embeddingModel, falseAccept }))} for 1 false match in ${1 / falseAccept}`,
    ),
    `Saved       ${profilePath}`,
  ])
}
