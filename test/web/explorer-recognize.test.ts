import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { packModel } from '../../src/recognition/model/serialization.ts'
import { identifyPhoto } from '../../src/workflows/identify.ts'
import { trainOnPhotos } from '../../src/workflows/train.ts'
import { splitHeldOut } from '../../web/explorer/recognize/hold-out.ts'
import { noChromium } from '../support/browser.ts'
import { noClips } from '../support/clips.ts'
import { dropFiles } from '../support/drop.ts'
import { openExplorer } from '../support/explorer.ts'
import { createTempDirectory } from '../support/files.ts'
import { checkAccessibility, clickButton, PHONE, waitForText, waitUntilIdle } from '../support/pages.ts'
import { composeSideBySide, createBlankImage, getPortraitPath } from '../support/portraits.ts'
import { getSharedDataPath, noSharedData } from '../support/shared.ts'

const waitForHeading = (page, name) => page.getByRole('heading', { name }).first().waitFor()
const choosePhoto = (page, file) => page.getByLabel('Choose a photo').setInputFiles(file)

it('holds out an impostor and an image of typical brightness of each person, and trains on neither', () => {
  const levels = [90, 120, 0, 50, 50, 200, 10, 80, 0, 70, 90]
  const faces = [...'aaabbcccddd'].map((label, name) => ({ label, name, picture: { data: [levels[name]] } }))
  const names = Object.entries(splitHeldOut(faces)).map(([part, partFaces]) => [
    part,
    partFaces.map(({ name }) => name),
  ])
  expect(Object.fromEntries(names)).toEqual({
    training: [1, 2, 3, 4, 5, 6],
    enrolled: [0, 7],
    stranger: [9, 10, 8],
  })
})

describe.skipIf(noChromium)('Recognise', { timeout: 300_000 }, () => {
  it('gives each of the three verdicts on the sample, and explains a blocked camera', async () => {
    const { page } = await openExplorer('recognise')
    await waitForText(page, 'in a picture that was kept out of training')
    await waitForHeading(page, 'Known: synthetic-01')
    await waitForText(page, 'This verdict is right')
    expect(await page.getByRole('option').allTextContents()).not.toContain('Neural descriptor')
    expect(await page.locator('.nearest canvas').count()).toBe(5)
    await checkAccessibility(page, 'explorer-recognise')
    await clickButton(page, 'Stranger')
    await waitForHeading(page, 'Unknown')
    await clickButton(page, 'Noise')
    await waitForHeading(page, 'Not a face')
    await page.setViewportSize(PHONE)
    await page.emulateMedia({ colorScheme: 'dark' })
    await checkAccessibility(page, 'explorer-recognise-phone')
    await choosePhoto(page, { name: 'broken.png', mimeType: 'image/png', buffer: Buffer.from('no picture') })
    await page.getByRole('alert').getByText('broken.png').waitFor()
    await clickButton(page, 'Use the webcam')
    await waitForText(page, 'The camera is blocked. Allow it')
  })

  it.skipIf(noSharedData)(
    'identifies a cropped probe as the library does, and detects faces in a photograph',
    async () => {
      const directory = join(createTempDirectory({}), 'orl')
      for (const person of ['s1', 's2', 's3', 's4'])
        cpSync(getSharedDataPath('orl', person), join(directory, person), { recursive: true })
      const { page, navigate } = await openExplorer('data')
      await dropFiles(page, directory)
      await waitForText(page, /\bs4\b/)
      await navigate('Recognise')
      await waitUntilIdle(page)
      await page.getByLabel('Method').selectOption('eigenfaces')
      const probe = getSharedDataPath('orl', 's5', '1.pgm')
      await dropFiles(page, probe)
      const { model } = await trainOnPhotos(directory, { method: 'eigenfaces', cropped: true })
      await waitForText(page, (await identifyPhoto(model, probe))[0].reason)
      await dropFiles(page, getPortraitPath('001'))
      await page.getByRole('img', { name: 'The photo, with its faces marked' }).waitFor()

      await navigate('Data')
      const file = join(directory, '..', 'orl.model')
      writeFileSync(file, packModel(model))
      await dropFiles(page, file)
      await waitForText(page, 'A model holds no pictures')
      await navigate('Recognise')
      await choosePhoto(page, probe)
      await waitForText(page, (await identifyPhoto(model, probe))[0].reason)
    },
  )

  it.skipIf(noSharedData)('trains on photographs, and identifies each face in a photo', async () => {
    const directory = join(createTempDirectory({}), 'friends')
    for (const person of ['001', '002', '003']) {
      mkdirSync(join(directory, person), { recursive: true })
      writeFileSync(join(directory, person, 'neutral.jpg'), readFileSync(getPortraitPath(person)))
    }
    writeFileSync(join(directory, '001', 'wall.png'), await createBlankImage(400))
    const { page, navigate } = await openExplorer('data')
    await waitUntilIdle(page)
    const methods = new Set()
    page.context().on('request', (request) => methods.add(request.method()))
    // Holds back the networks, so that there is time to cancel.
    const release = Promise.withResolvers<void>()
    await page.context().route('**/facespace.json', (route) => release.promise.then(() => route.continue()))
    await dropFiles(page, directory)
    await clickButton(page, 'Cancel')
    await waitUntilIdle(page)
    await waitForHeading(page, 'The drawn sample')
    release.resolve()
    await dropFiles(page, directory)
    await page.getByText('no face was found in it').waitFor({ state: 'attached' })
    await checkAccessibility(page, 'explorer-photographs')
    await navigate('Recognise')
    const buffer = await composeSideBySide(
      [getPortraitPath('002', 'smiling'), 640],
      [getPortraitPath('004'), 480],
    )
    await choosePhoto(page, { name: 'two.jpg', mimeType: 'image/jpeg', buffer })
    await waitForHeading(page, 'Known: 002')
    await waitForHeading(page, 'Unknown')
    const { model } = await trainOnPhotos(directory)
    // The two inference runtimes round differently, which can change the last digit that is shown.
    const [{ distance, threshold }] = await identifyPhoto(model, buffer)
    const shown = (await page.getByText('The nearest is 002').first().textContent())
      .match(/0\.\d+/g)
      .map(Number)
    expect(shown).toEqual([expect.closeTo(distance, 3), expect.closeTo(threshold, 3)])
    await checkAccessibility(page, 'explorer-recognise-photo')
    await clickButton(page, 'Noise')
    await waitForText(page, 'No face was found')
    expect([...methods]).toEqual(['GET'])
  })
})

it.skipIf(noChromium || noClips)(
  'captures a person from the webcam, and then recognizes them live',
  { timeout: 300_000 },
  async () => {
    const { page, navigate } = await openExplorer('data', { permissions: ['camera'] })
    await page.getByLabel('Name', { exact: true }).fill('<b>Visitor')
    await clickButton(page, 'Start the camera')
    await waitForText(page, /[2-7] of 8 pictures|People from the webcam/)
    await checkAccessibility(page, 'explorer-webcam')
    await waitForText(page, 'People from the webcam')
    const dialogTypes: string[] = []
    page.on('dialog', (dialog) => {
      dialogTypes.push(dialog.type())
      void dialog.dismiss()
    })
    await clickButton(page, 'Load the drawn sample')
    await page.evaluate(() => location.reload())
    await expect.poll(() => dialogTypes).toEqual(['confirm', 'beforeunload'])
    await navigate('Recognise')
    await clickButton(page, 'Use the webcam')
    await page.getByText('kept out of training').waitFor({ state: 'detached' })
    await waitForHeading(page, 'Known: <b>Visitor')
    await checkAccessibility(page, 'explorer-recognise-live')
    await clickButton(page, 'Stop the camera')
    await waitForText(page, 'Nothing to recognise yet')
  },
)
