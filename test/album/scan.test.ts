import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import sharp from 'sharp'
import { describe, expect, it, onTestFinished } from 'vitest'
import { album, openAlbumIndex } from '../../src/album/album.ts'
import { loadModel } from '../../src/platform/node/model-file.ts'
import { identifyPhoto } from '../../src/workflows/identify.ts'
import { installNetworks } from '../../src/workflows/install-networks.ts'
import { CLI_PATH, runCli } from '../cli/run-cli.ts'
import {
  createTestAlbum,
  describeGroups,
  findFace,
  getNamedPortraitPath,
  nameFace,
  readPortrait,
  SCAN_OPTIONS,
} from '../support/album.ts'
import { noClips } from '../support/clips.ts'
import { createTempDirectory } from '../support/files.ts'
import { useModelsDirectory, WEIGHT_MIRROR } from '../support/networks.ts'
import { noSharedData } from '../support/shared.ts'

describe.skipIf(noSharedData)('scanning into an index', () => {
  it('decodes only new and changed files, and follows moves, copies and deletions', async () => {
    const { index, indexPath, scan, getPath } = await createTestAlbum(['ann1', 'bo1'], {
      'notes.txt': 'a',
      'bad.jpg': 'b',
    })
    expect(await scan()).toMatchObject({
      processed: 2,
      skipped: [{ path: getPath('notes.txt') }],
      unreadable: [{ file: getPath('bad.jpg') }],
    })
    expect(statSync(indexPath).mode & 0o777).toBe(0o600)
    await nameFace(index, 'ann1', 'Ann')
    await nameFace(index, 'bo1', 'Bo')

    // The two files exchange their names.
    for (const [from, to] of [
      ['ann1', 'x'],
      ['bo1', 'ann1'],
      ['x', 'bo1'],
    ])
      renameSync(getPath(`${from}.jpg`), getPath(`${to}.jpg`))
    utimesSync(getPath('bo1.jpg'), 1, 1)
    expect(await scan()).toMatchObject({ processed: 0, moved: 2, removed: 0 })
    expect(await describeGroups(index)).toEqual(['Ann: bo1', 'Bo: ann1'])

    rmSync(getPath('ann1.jpg'))
    writeFileSync(getPath('ann2.jpg'), readPortrait('ann2'))
    expect(await scan()).toMatchObject({ processed: 1, removed: 1 })
    expect(await describeGroups(index)).toEqual(['Ann: ann2 bo1'])

    // A restored file has its decisions again, even after an edit of its metadata.
    writeFileSync(getPath('restored.jpg'), Buffer.concat([readPortrait('bo1'), Buffer.from('trailer')]))
    await scan()
    expect(await describeGroups(index)).toEqual(['Ann: ann2 bo1', 'Bo: restored'])
    copyFileSync(getPath('restored.jpg'), getPath('copy.jpg'))
    await scan()
    expect(await findFace(index, 'copy')).toMatchObject({ status: 'confirmed' })
  })

  it('keeps a decision through a crop, but not when another photo replaces the file', async () => {
    const { index, scan, getPath } = await createTestAlbum(['ann1'])
    await scan()
    await nameFace(index, 'ann1', 'Ann')
    await sharp(readPortrait('ann1'))
      .extract({ left: 130, top: 90, width: 400, height: 500 })
      .toFile(getPath('ann1.jpg'))
    expect(await scan()).toMatchObject({ processed: 1 })
    expect(await findFace(index, 'ann1')).toMatchObject({ status: 'confirmed' })
    await sharp(readPortrait('bo1'))
      .extract({ left: 130, top: 90, width: 400, height: 500 })
      .toFile(getPath('ann1.jpg'))
    await scan()
    expect(await describeGroups(index)).toEqual(['-: ann1'])
  })

  it('loses nothing while a drive is unplugged', async () => {
    const { root, directory, index, scan, getPath } = await createTestAlbum(['ann1'])
    mkdirSync(join(root, 'drive'))
    writeFileSync(join(root, 'drive/ann2.jpg'), readPortrait('ann2'))
    symlinkSync(join(root, 'drive'), getPath('link'))
    await scan()
    renameSync(join(root, 'drive'), join(root, 'unplugged drive'))
    expect(await scan()).toMatchObject({ removed: 0, offline: [expect.stringMatching(/link$/)] })
    renameSync(join(root, 'unplugged drive'), join(root, 'drive'))
    renameSync(directory, join(root, 'unplugged'))
    expect(await scan()).toMatchObject({ removed: 0, offline: [directory] })
    mkdirSync(directory)
    expect(await scan()).toMatchObject({ removed: 0, offline: [directory] })
    expect(await describeGroups(index)).toEqual(['?: ann1 ann2'])
    renameSync(join(root, 'unplugged'), directory)
    expect(await scan()).toMatchObject({ processed: 0, offline: [] })
  })

  it('keeps every decision through a change of network, and groups the other faces again', async () => {
    using _models = useModelsDirectory()
    const { index, scan } = await createTestAlbum(['ann1', 'ann2', 'bo1', 'bo2', 'cy1', 'cy2', 'di1'])
    await scan()
    await nameFace(index, 'ann1', 'Ann')
    const { personId, faceIds } = await findFace(index, 'bo2')
    await index.decide({ action: 'reject', personId, faceIds })
    await index.forget((await findFace(index, 'cy1')).personId)
    await index.decide({ action: 'dismiss', faceIds: (await findFace(index, 'di1')).faceIds })
    await installNetworks(['mbf', 'yunet'], { from: WEIGHT_MIRROR })
    expect(await scan()).toMatchObject({ processed: 0 })
    expect(await scan({ descriptor: 'mbf', detector: 'yunet' })).toMatchObject({ processed: 7 })
    expect(await describeGroups(index)).toEqual(['-: bo2', '?: bo1', 'Ann: ann1 ann2'])
    expect((await index.train()).descriptor).toBe('espressif-mbf@1')
  })

  it('erases a forgotten person from the files, and never reads them in again', async () => {
    const { root, index, indexPath, scan, getPath } = await createTestAlbum(['ann1', 'bo1'])
    await scan()
    await nameFace(index, 'ann1', 'Annabelle')
    const { id } = await findFace(index, 'ann1')
    using database = new DatabaseSync(indexPath)
    const { vector } = database.prepare('select vector from embeddings where face_id = ?').get(id)
    const secrets = [
      'Annabelle',
      'annabelle',
      Buffer.from(vector),
      Buffer.from(await index.getThumbnail(id)).subarray(-300, -200),
    ]
    const findSecrets = () => {
      const files = readdirSync(root).filter((name) => name.startsWith('photos.album'))
      const bytes = execFileSync('cat', files, { cwd: root, maxBuffer: Infinity })
      return secrets.filter((secret) => bytes.includes(secret))
    }
    expect(findSecrets()).toHaveLength(4)
    expect(await index.forget('annabelle')).toBe(1)
    expect(findSecrets()).toEqual([])
    appendFileSync(getPath('ann1.jpg'), 'trailer')
    expect(await scan()).toMatchObject({ processed: 1 })
    expect(findSecrets()).toEqual([])
    expect(await describeGroups(index)).toEqual(['-: bo1'])
    await expect(index.getThumbnail(id)).rejects.toThrow('no face with the id')
    expect(await index.undo()).toBeNull()
  })

  it.skipIf(noClips)('finds each person of a video once', async () => {
    const { index, scan, getPath } = await createTestAlbum(['ann1'])
    const inputs = ['bo1', 'ann2'].flatMap((name) => [
      '-loop',
      '1',
      '-t',
      '2',
      '-r',
      '2',
      '-i',
      getNamedPortraitPath(name),
    ])
    execFileSync('ffmpeg', [
      '-loglevel',
      'error',
      ...inputs,
      '-filter_complex',
      'concat,scale=320:320',
      '-pix_fmt',
      'yuv420p',
      getPath('clip.mp4'),
    ])
    expect(await scan()).toMatchObject({ processed: 2, skipped: [] })
    expect(await describeGroups(index)).toEqual(['-: clip', '?: ann1 clip'])
    const files = await index.listFiles([(await findFace(index, 'ann1')).personId])
    expect(files.find(({ isVideo }) => isVideo).time).toBeGreaterThanOrEqual(2)
  })

  it('resumes after kill -9, and keeps a decision that was made during the scan', async () => {
    const names = ['ann1', 'ann2', 'bo1', 'bo2', 'cy1', 'cy2', 'di1']
    const { directory, index, indexPath, scan } = await createTestAlbum(names)
    const child = spawn(process.execPath, [
      CLI_PATH,
      'album',
      directory,
      '--index',
      indexPath,
      '--search',
      'near',
    ])
    onTestFinished(() => void child.kill('SIGKILL'))
    await expect
      .poll(async () => (await index.getSummary()).faceCount, { interval: 2, timeout: 60_000 })
      .toBeGreaterThan(0)
    await nameFace(index, 'ann1', 'Ann')
    child.kill('SIGKILL')
    await once(child, 'close')
    const { fileCount } = await index.getSummary()
    expect(await scan()).toMatchObject({ processed: names.length - fileCount })
    expect(await describeGroups(index)).toEqual(['-: di1', '?: bo1 bo2', '?: cy1 cy2', 'Ann: ann1 ann2'])
  })

  it('reports names from the command and the library, and trains on them', async () => {
    const { root, directory, index, indexPath } = await createTestAlbum(['ann1', 'bo1', 'bo2'], {
      'notes.txt': 'a',
    })
    expect(await album(directory, { ...SCAN_OPTIONS, index: indexPath })).toMatchObject({
      processed: 3,
      names: [null],
    })
    expect((await runCli(root, 'train photos.album -o a.model')).stderr).toContain('Nobody is named')
    await nameFace(index, 'ann1', 'Ann')
    const [result] = (
      await runCli(root, 'album photos --index photos.album --json --out a.html')
    ).parseJsonLines()
    expect(result).toMatchObject({ processed: 0, photos: 3, names: [null, 'Ann'], ungrouped: [] })
    expect(result.groups[1]).toEqual([{ file: 'photos/ann1.jpg', box: expect.any(Object) }])
    expect(readFileSync(join(root, 'a.html'), 'utf8')).toContain('<h2>Ann ')

    expect(await runCli(root, 'train photos.album -o a.model --method eigenfaces')).toMatchObject({
      status: 2,
    })
    expect(await runCli(root, 'train photos.album -o a.model')).toMatchObject({ status: 0 })
    const model = await loadModel(join(root, 'a.model'))
    expect(await identifyPhoto(model, readPortrait('ann2'), SCAN_OPTIONS)).toMatchObject([{ label: 'Ann' }])
    expect((await runCli(root, 'forget photos.album Ann')).stdout).toBe('Forgot Ann: the name, and 1 face.\n')
    expect((await album(directory, SCAN_OPTIONS)).skipped).toMatchObject([
      { path: join(directory, 'notes.txt') },
    ])
  })
})

it('refuses a file that is not an index, or is from a later version, and leaves it unchanged', async () => {
  const root = createTempDirectory({ 'notes.txt': 'Some notes.', 'x.txt': 'x' })
  new DatabaseSync(join(root, 'other.db')).exec('create table faces (id); create table migrations (version)')
  for (const name of ['notes.txt', 'x.txt', 'other.db']) {
    const before = readFileSync(join(root, name))
    await expect(openAlbumIndex(join(root, name))).rejects.toThrow('another kind of file')
    expect(readFileSync(join(root, name))).toEqual(before)
  }
  await (await openAlbumIndex(join(root, 'new.album'))).close()
  new DatabaseSync(join(root, 'new.album')).exec('insert into migrations values (99)')
  await expect(openAlbumIndex(join(root, 'new.album'))).rejects.toThrow('newer version')
  expect(await runCli(root, 'album . --serve')).toMatchObject({ status: 2 })
  expect((await runCli(root, 'album --index missing.album')).stderr).toContain('There is no album index')
  expect((await runCli(root, 'album missing --index empty.album')).stderr).toContain('Found no photos')
})
