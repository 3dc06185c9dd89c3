import { describe, expect, it, vi } from 'vitest'
import { submitFrame } from '../../src/access-control/attempts/index.ts'
import * as enrollment from '../../src/access-control/enrollment/index.ts'
import { estimateErrorRates, GalleryCache, getModelStatus } from '../../src/access-control/faces/index.ts'
import { runMaintenance } from '../../src/access-control/lifecycle/maintenance.ts'
import { deletePerson, withdrawConsent } from '../../src/access-control/people/erasure.ts'
import { listPeople } from '../../src/access-control/people/queries.ts'
import { createFakeImage, createFakePhotos, createTestDoor, PIN, YAW } from '../support/door.ts'
import { administrator, operator } from '../support/site.ts'

// Synthetic faces have no pixels, so parallax is mocked.
vi.mock('../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))

const [DLIB, MBF] = ['dlib-resnet@1', 'espressif-mbf@1']

/** Person 1 enrolled before `MBF` was installed, and person 2 after. */
async function createMixedSite() {
  const fixture = await createTestDoor()
  const { site, services } = fixture
  let descriptors = [DLIB]
  services.galleries = new GalleryCache(site, () => descriptors)
  const ids = [await fixture.addPerson(1)]
  descriptors = [MBF, DLIB]
  ids.push(await fixture.addPerson(2))
  return {
    ...fixture,
    ids,
    setModels: (...installed) => (descriptors = installed),
    enroll: (id, photos, allowDuplicate?) =>
      enrollment.enrollPerson(site, services, administrator, id, { photos, allowDuplicate }),
    submit: async (id, who) => {
      const { secret } = await enrollment.createInvitation(site, operator, id)
      const invitee = await enrollment.authenticateInvitee(site, secret)
      await enrollment.enrollByInvitation(site, services, invitee, {
        consent: true,
        photos: createFakePhotos(who),
      })
      return (await enrollment.listPendingEnrollments(site)).items
    },
    attemptAs: async (face, card?) =>
      fixture.perform(await fixture.start(card), ({ prompt }) =>
        createFakeImage({ ...face, yaw: YAW[prompt] }),
      ),
    countTemplates: async () => (await site.db.selectFrom('templates').select('id').execute()).length,
  }
}

describe('a site with templates of two embedding models', () => {
  it('admits everyone by card and by search, also after the new model is removed', async () => {
    const t = await createMixedSite()
    for (const installed of [[MBF, DLIB], [DLIB]]) {
      t.setModels(...installed)
      for (const who of [1, 2]) {
        await t.attempt(who, `C${who}`)
        await t.confirm(await t.attempt(who), { pin: PIN })
      }
      await t.attempt(1, 'C2')
    }
    const expected = ['card-and-face', 'face-and-pin', 'card-and-face', 'face-and-pin', 'wrong-face']
    expect(await t.reasons()).toEqual([...expected, ...expected])
    expect(await getModelStatus(t.site, t.services)).toEqual({
      embeddingModel: DLIB,
      isBundled: true,
      outdated: 0,
      missingModels: [{ embeddingModel: MBF, people: 1 }],
    })
    expect(await t.countTemplates()).toBe(3)
  })

  it('gives an impostor no second chance with the older template', async () => {
    const t = await createMixedSite()
    const impostor = { who: 9, bundledWho: 2 }
    await t.attemptAs(impostor, 'C2')
    expect(await t.attemptAs(impostor)).toMatchObject({ state: 'card' })
    expect(await t.reasons()).toEqual(['wrong-face'])
  })

  it('finds duplicates across models, and identifies neither of two twins', async () => {
    const t = await createMixedSite()
    const id = await t.addPerson(3, { face: false })
    await expect(t.enroll(id, createFakePhotos(1))).rejects.toThrow(/as Person 1/)
    await expect(t.enroll(id, createFakePhotos(2))).rejects.toThrow(/as Person 2/)
    await t.enroll(id, createFakePhotos(1), true)
    expect(await t.attempt(1)).toMatchObject({ state: 'card' })
    // The new model overrules the bundled one about a look-alike.
    const lookAlike = [1, 2, 3].map((take) => createFakeImage({ who: 3, bundledWho: 2, take }).toBase64())
    expect(await t.enroll(id, lookAlike)).toMatchObject({ status: 'active' })
  })

  it('checks photos submitted before the install against people enrolled after it', async () => {
    const t = await createMixedSite()
    t.setModels(DLIB)
    const [pending] = await t.submit(await t.addPerson(3, { face: false }), 4)
    t.setModels(MBF, DLIB)
    await t.addPerson(4)
    await expect(enrollment.approveEnrollment(t.site, t.services, operator, pending.id)).rejects.toThrow(
      /as Person 4/,
    )
  })

  it('lists and invites whoever is outdated, who can enter until the new enrollment is approved', async () => {
    const t = await createMixedSite()
    const snapshot = await t.services.galleries.getCurrent()
    const invite = (query) => enrollment.createBulkInvitations(t.site, operator, '/enrol/', query, snapshot)
    const estimate = async () =>
      (await estimateErrorRates(t.site, t.services, t.door.id)).faceFirst.peopleRecognised
    expect((await listPeople(t.site, {}, snapshot)).items.map(({ outdated }) => outdated)).toEqual([
      true,
      false,
    ])
    expect(await getModelStatus(t.site, t.services)).toMatchObject({ isBundled: false, outdated: 1 })
    expect(await invite({})).toMatchObject({ invited: 0 })
    expect(await invite({ only: 'outdated' })).toMatchObject({
      invited: 1,
      csv: expect.stringContaining('Person 1'),
    })

    const [pending, ...others] = await t.submit(t.ids[0], 1)
    expect(others).toEqual([])
    expect(await invite({ only: 'outdated' })).toMatchObject({ invited: 0 })
    expect((await t.attempt(1, 'C1')).state).toBe('granted')
    const mixedRate = await estimate()
    await enrollment.approveEnrollment(t.site, t.services, operator, pending.id)
    expect(await getModelStatus(t.site, t.services)).toMatchObject({ outdated: 0 })
    expect(await estimate()).toBeGreaterThan(mixedRate)

    const evaluateFrame = vi.spyOn(t.services.frames, 'evaluateFrame')
    expect((await t.attempt(1, 'C1')).state).toBe('granted')
    expect(new Set(evaluateFrame.mock.calls.flatMap(([, { descriptors }]) => descriptors))).toEqual(
      new Set([MBF]),
    )
  })

  it('erases the templates of every model', async () => {
    const t = await createMixedSite()
    const [pending] = await t.submit(t.ids[0], 1)
    await enrollment.rejectEnrollment(t.site, operator, pending.id)
    expect(await t.countTemplates()).toBe(3)
    await t.submit(t.ids[0], 1)
    t.site.advance(enrollment.PENDING_ENROLLMENT_DAYS * 86_400_000)
    await runMaintenance(t.site)
    expect(await t.events('enrolment.expired')).toHaveLength(1)
    await withdrawConsent(t.site, operator, t.ids[0])
    await deletePerson(t.site, administrator, t.ids[1])
    expect(await t.countTemplates()).toBe(0)
    expect((await t.services.galleries.getCurrent()).gallery.personIds).toEqual([])
  })

  it('falls back to the bundled template when the new one is damaged', async () => {
    const t = await createMixedSite()
    await t.site.db
      .updateTable('templates')
      .set({ sealed: new Uint8Array(64) })
      .where('descriptor', '=', MBF)
      .execute()
    t.services.galleries = new GalleryCache(t.site, () => [MBF, DLIB])
    expect((await t.attempt(2, 'C2')).state).toBe('granted')
  })

  it('completes an attempt that alternates between servers with different models, in small tokens', async () => {
    const t = await createMixedSite()
    const servers = [t.services, { ...t.services, galleries: new GalleryCache(t.site, () => [DLIB]) }]
    for (const turningWho of [2, 9]) {
      for (const firstServer of [0, 1]) {
        let step = await t.start('C2')
        for (let i = firstServer; step.state === 'challenge'; i++) {
          expect(step.token.length).toBeLessThan(8000)
          t.site.advance(200)
          const frame = createFakeImage({
            who: step.prompt === 'centre' ? 2 : turningWho,
            yaw: YAW[step.prompt],
          })
          step = await submitFrame(t.site, servers[i % 2], t.kiosk, { token: step.token, frame })
        }
      }
    }
    expect(await t.reasons()).toEqual(['card-and-face', 'card-and-face', 'face-changed', 'face-changed'])
  })
})
