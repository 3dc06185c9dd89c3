import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import sharp from 'sharp'
import { describe, expect, it } from 'vitest'
import { XmpDocument } from '../../src/album/xmp/document.ts'
import { readMetadata } from '../../src/album/xmp/metadata.ts'
import {
  createTestAlbum,
  describeGroups,
  findFace,
  getNamedPortraitPath,
  nameFace,
} from '../support/album.ts'
import { composeSideBySide } from '../support/portraits.ts'
import { findProgram, getSharedDataPath, noSharedData, shouldSkipWithout } from '../support/shared.ts'

const runExiftool = (...args) => execFileSync('exiftool', ['-q', ...args], { encoding: 'utf8' })
const readTags = (...paths) => JSON.parse(runExiftool('-json', '-struct', '-n', ...paths))
const formatRegion = (name, { X, Y, W, H }, type = 'Face') =>
  `{Name=${name},Type=${type},Area={X=${X},Y=${Y},W=${W},H=${H},Unit=normalized}}`
const formatRegionInfo = (regions, { W, H } = { W: 640, H: 640 }) =>
  `-RegionInfo={AppliedToDimensions={W=${W},H=${H},Unit=pixel},RegionList=[${regions.join()}]}`
const PORTRAIT_AREA = { X: 0.5, Y: 0.5, W: 0.4, H: 0.5 }

/** For each Exif orientation, the clockwise rotation and the mirroring that turn the upright image into the stored one. */
const STORAGE_TRANSFORMS = [
  [0, false],
  [0, true],
  [180, false],
  [180, true],
  [90, true],
  [270, false],
  [270, true],
  [90, false],
]

async function toStoredImage(upright, orientation) {
  const [angle, isMirrored] = STORAGE_TRANSFORMS[orientation - 1]
  return sharp(await sharp(upright).rotate(angle).png().toBuffer()).flop(isMirrored)
}

/** Finds where `box` is in the stored pixels by transforming a mask, independently of the code under test. */
async function findStoredArea({ x, y, width, height }, size, orientation) {
  const mask = await sharp({ create: { width, height, channels: 3, background: 'white' } })
    .extend({
      left: x,
      top: y,
      right: size.width - x - width,
      bottom: size.height - y - height,
      background: 'black',
    })
    .png()
    .toBuffer()
  const { data, info } = await (
    await toStoredImage(mask, orientation)
  )
    .extractChannel(0)
    .raw()
    .toBuffer({ resolveWithObject: true })
  const [[left, top], [right, bottom]] = [data.indexOf(255), data.lastIndexOf(255)].map((i) => [
    i % info.width,
    Math.floor(i / info.width),
  ])
  const [W, H] = [(right + 1 - left) / info.width, (bottom + 1 - top) / info.height]
  return {
    area: { X: left / info.width + W / 2, Y: top / info.height + H / 2, W, H },
    dimensions: { W: info.width, H: info.height },
  }
}

describe.skipIf(noSharedData || shouldSkipWithout(findProgram('exiftool')))(
  'XMP, checked with ExifTool',
  () => {
    it('writes and reads regions in all eight orientations', async () => {
      // The face is in the upper left, so that every wrong transformation misses it.
      const size = { width: 560, height: 440 }
      const upright = await sharp(getNamedPortraitPath('ann1'))
        .resize(300)
        .extend({ right: 260, bottom: 140 })
        .png()
        .toBuffer()
      const orientations = [1, 2, 3, 4, 5, 6, 7, 8]
      const files = {}
      for (const orientation of orientations)
        files[`${orientation}.jpg`] = await (
          await toStoredImage(upright, orientation)
        )
          .withMetadata({ orientation })
          .jpeg()
          .toBuffer()
      const { index, scan, getPath } = await createTestAlbum([], files)
      await scan({ search: 'all' })
      await index.decide({
        action: 'name',
        personId: (await findFace(index, '1')).personId,
        name: 'Zoë <A&B>',
      })
      expect((await index.writeXmp()).written).toHaveLength(8)
      expect((await index.writeXmp()).written).toEqual([])

      const tags = readTags(...orientations.map((orientation) => getPath(`${orientation}.jpg.xmp`)))
      const reader = await createTestAlbum([], files)
      const commands = []
      for (const orientation of orientations) {
        const name = `${orientation}.jpg`
        expect(readFileSync(getPath(name)).equals(files[name])).toBe(true)
        const { box } = await findFace(index, String(orientation))
        expect(Math.hypot(box.x + box.width / 2 - 150, box.y + box.height / 2 - 150)).toBeLessThan(25)
        const { area, dimensions } = await findStoredArea(box, size, orientation)
        const closeArea = Object.fromEntries(
          Object.entries(area).map(([key, value]) => [key, expect.closeTo(value, 4)]),
        )
        expect(tags[orientation - 1].RegionInfo).toEqual({
          AppliedToDimensions: { ...dimensions, Unit: 'pixel' },
          RegionList: [{ Name: 'Zoë <A&B>', Type: 'Face', Area: { ...closeArea, Unit: 'normalized' } }],
        })
        const target = reader.getPath(orientation % 3 === 0 ? `${name}.xmp` : name)
        commands.push(
          formatRegionInfo([formatRegion(`P${orientation}`, area)], dimensions),
          target,
          '-execute',
        )
      }
      runExiftool(...commands.slice(0, -1), '-common_args', '-q', '-overwrite_original')
      await reader.scan({ search: 'all' })
      expect(await describeGroups(reader.index)).toEqual(
        orientations.map((orientation) => `P${orientation}: ${orientation}`),
      )
      expect((await reader.index.getSummary()).faceCount).toBe(8)
    })

    it('keeps what a sidecar holds, and neither side overwrites a later decision of the other', async () => {
      const pair = await composeSideBySide(
        [getNamedPortraitPath('ann2'), 400],
        [getNamedPortraitPath('bo1'), 400],
      )
      const { index, scan, getPath } = await createTestAlbum(['ann1'], { 'pair.jpg': pair })
      const regions = [
        formatRegion('Bo', { X: 0.75, Y: 0.5, W: 0.2, H: 0.5 }),
        formatRegion('Rex', { X: 0.5, Y: 0.9, W: 0.1, H: 0.1 }, 'Pet'),
        formatRegion('Turned away', { X: 0.5, Y: 0.1, W: 0.05, H: 0.1 }),
      ]
      runExiftool(
        '-Rating=4',
        '-Subject=holiday',
        formatRegionInfo(regions, { W: 800, H: 400 }),
        getPath('pair.xmp'),
      )
      runExiftool(formatRegionInfo([formatRegion('Ann', PORTRAIT_AREA)]), getPath('ann1.jpg.xmp'))
      expect(await scan({ search: 'all' })).toMatchObject({ skipped: [] })
      expect(await describeGroups(index)).toEqual(['Ann: ann1 pair', 'Bo: pair', 'Turned away: pair'])
      const [before] = readTags(getPath('pair.xmp'))
      expect((await index.writeXmp()).written).toEqual([getPath('pair.xmp')])
      const [after] = readTags(getPath('pair.xmp'))
      expect(after).toMatchObject({ Rating: 4, Subject: ['holiday'] })
      expect(after.RegionInfo.RegionList).toEqual([
        ...before.RegionInfo.RegionList,
        expect.objectContaining({ Name: 'Ann' }),
      ])

      await nameFace(index, 'ann1', 'Ann')
      runExiftool('-overwrite_original', '-RegionName=Anne-Marie', getPath('ann1.jpg.xmp'))
      await index.forget('Bo')
      expect(await scan({ search: 'all' })).toMatchObject({ processed: 0 })
      expect(await index.writeXmp()).toEqual({
        written: [getPath('pair.xmp')],
        conflicts: [getPath('ann1.jpg')],
        failed: [],
      })
      expect(await describeGroups(index)).toEqual(['Ann: ann1 pair', 'Turned away: pair'])
      expect(
        readTags(getPath('ann1.jpg.xmp'), getPath('pair.xmp')).map(({ RegionInfo }) =>
          RegionInfo.RegionList.map(({ Name }) => Name),
        ),
      ).toEqual([['Anne-Marie'], ['Rex', 'Turned away', 'Ann']])
    })

    it('reports a damaged sidecar, and never replaces it', async () => {
      const { index, scan, getPath } = await createTestAlbum(['ann1'], { 'ann1.jpg.xmp': '<x:xmpmeta' })
      expect((await scan()).unreadable).toMatchObject([
        { error: expect.stringContaining('not well-formed XML') },
      ])
      await nameFace(index, 'ann1', 'Ann')
      expect(await index.writeXmp()).toMatchObject({ written: [], failed: [{ file: getPath('ann1.jpg') }] })
      expect(readFileSync(getPath('ann1.jpg.xmp'), 'utf8')).toBe('<x:xmpmeta')
      rmSync(getPath('ann1.jpg.xmp'))
      await index.writeXmp()
      expect(existsSync(getPath('ann1.jpg.xmp'))).toBe(true)
    })

    it('takes the orientation of a HEIC file from its Exif data', async () => {
      const path = getSharedDataPath('formats/heic/arrow.heic')
      expect((await readMetadata(path, undefined)).orientation).toBe(readTags(path)[0].Orientation)
    })
  },
)

it('reads and edits regions in the attribute form, with any prefixes', () => {
  const document =
    new XmpDocument(`<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <r:Description r:about="" xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:a="http://ns.adobe.com/xmp/sType/Area#">
    <!-- kept --><m:Regions r:parseType="Resource"><m:RegionList><r:Bag>
      <r:li><r:Description m:Name="Ann" m:Type="Face"><m:Area a:x="0,5" a:y="0.25" a:w="0.1" a:h="0.2"/></r:Description></r:li>
      <r:li><r:Description m:Type="Face"><m:Area a:x="0.1" a:y="0.1" a:w="0.1" a:h="0.1"/></r:Description></r:li>
      <r:li><r:Description m:Name="A point"><m:Area a:x="0.1" a:y="0.1"/></r:Description></r:li>
    </r:Bag></m:RegionList></m:Regions></r:Description></r:RDF></x:xmpmeta>`)
  const [named, unnamed, ...others] = document.listFaceRegions()
  expect([named, others]).toMatchObject([{ name: 'Ann', area: { x: 0.5, y: 0.25, w: 0.1, h: 0.2 } }, []])
  const area = { x: 0.3, y: 0.4, w: 0.05, h: 0.06 }
  document.renameRegion(named, 'A "quoted" name')
  document.renameRegion(unnamed, 'Bo')
  document.moveRegion(unnamed, area)
  const text = document.serialize()
  expect(text).toContain('<!-- kept -->')
  expect(new XmpDocument(text).listFaceRegions()).toMatchObject([
    { name: 'A "quoted" name' },
    { name: 'Bo', area },
  ])
})
