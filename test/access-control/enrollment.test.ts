import { describe, expect, it, vi } from 'vitest'
import * as enrollment from '../../src/access-control/enrollment/index.ts'
import { runMaintenance } from '../../src/access-control/lifecycle/maintenance.ts'
import { recordConsent } from '../../src/access-control/people/consent.ts'
import { withdrawConsent } from '../../src/access-control/people/erasure.ts'
import { createPerson } from '../../src/access-control/people/people.ts'
import { getPerson, listPeople } from '../../src/access-control/people/queries.ts'
import * as selfService from '../../src/access-control/self-service/index.ts'
import { authenticatePerson } from '../../src/access-control/self-service/personal-links.ts'
import { createFakeImage, createFakePhotos, createTestDoor, PIN, YAW } from '../support/door.ts'
import { administrator, operator } from '../support/site.ts'

// Synthetic faces have no pixels, so parallax is mocked. faces.test.ts runs attempts with real images.
vi.mock('../../src/face/liveness/parallax.ts', () => ({
  measureParallax: () => ({}),
  isHeadTurn: () => true,
}))

const TOO_BRIGHT = { code: 'too-bright', advice: 'Lower the exposure.' }

async function createFixture() {
  const fixture = await createTestDoor()
  const { site, services } = fixture
  const invitee = async (id: string) =>
    (await enrollment.authenticateInvitee(
      site,
      (await enrollment.createInvitation(site, operator, id)).secret,
    ))!
  return {
    ...fixture,
    invitee,
    enroll: (id: string, photos: string[]) =>
      enrollment.enrollPerson(site, services, operator, id, { photos }),
    submit: async (id: string, identity: number) =>
      enrollment.enrollByInvitation(site, services, await invitee(id), {
        consent: true,
        photos: createFakePhotos(identity),
      }),
    listTemplates: () => site.db.selectFrom('templates').selectAll().execute(),
  }
}

describe('enrollment by staff', () => {
  it('needs consent, also if it is withdrawn while the photos are read', async () => {
    const fixture = await createFixture()
    await expect(
      fixture.enroll(await fixture.addPerson(1, { consent: false }), createFakePhotos(1)),
    ).rejects.toThrow(/consent/)
    const id = await fixture.addPerson(2, { face: false })
    const { embedPhoto } = fixture.services.frames
    fixture.services.frames.embedPhoto = (...input) =>
      withdrawConsent(fixture.site, operator, id).then(() => embedPhoto(...input))
    await expect(fixture.enroll(id, createFakePhotos(2))).rejects.toThrow(/consent/)
    expect(await fixture.listTemplates()).toEqual([])
  })

  it.each([
    [createFakeImage(), /Photo 4: No face/],
    [createFakeImage({ who: 1 }, { who: 2 }), /Photo 4: More than one/],
    [
      createFakeImage({ who: 1, problems: [{ code: 'unclear', advice: 'Uncover it.' }] }),
      /Photo 4: Uncover it/,
    ],
    [createFakeImage({ who: 1 }, { who: 2, size: 140 }), /Photo 4: More than one/],
    [createFakeImage({ who: 1, brightness: 0.97, problems: [TOO_BRIGHT] }), /Photo 4: Lower the exposure/],
    [createFakeImage({ who: 2 }), /Photo 4: .* same person/],
    [createFakeImage({ who: 2 }, { who: 1, size: 60 }), /Photo 4: .* same person/],
    [Buffer.from('broken'), /Photo 4: This is no picture/],
  ])('reports which photo is rejected, and why (%#)', async (bad, message) => {
    const fixture = await createFixture()
    const id = await fixture.addPerson(1, { face: false })
    await expect(fixture.enroll(id, [...createFakePhotos(1), bad.toString('base64')])).rejects.toThrow(
      message,
    )
    expect(await fixture.listTemplates()).toEqual([])
  })

  it('takes the dominant face, in bright light too, and a door ignores the queue behind it', async () => {
    const fixture = await createFixture()
    const bystander = { who: 2, size: 120, problems: [{ code: 'turned', advice: 'Look straight.' }] }
    const photos = [1, 2, 3].map((take) =>
      createFakeImage({ who: 1, take, brightness: 0.9, problems: [TOO_BRIGHT] }, bystander),
    )
    expect(await enrollment.getCaptureAdvice(fixture.services, photos[0])).toMatchObject({
      usable: true,
      faces: 2,
      box: { width: 200 },
    })
    await fixture.addPerson(2)
    await fixture.enroll(
      await fixture.addPerson(1, { face: false }),
      photos.map((photo) => photo.toBase64()),
    )
    for (const card of ['C1', 'C2'])
      await fixture.perform(await fixture.start(card), ({ prompt }) =>
        createFakeImage({ who: 1, yaw: YAW[prompt] }, bystander),
      )
    expect(await fixture.reasons()).toEqual(['card-and-face', 'wrong-face'])
  })

  it("replaces a person's earlier enrollment", async () => {
    const fixture = await createFixture()
    await fixture.enroll(await fixture.addPerson(1), [
      ...createFakePhotos(1),
      createFakeImage({ who: 1, take: 4 }).toString('base64'),
    ])
    expect(await fixture.listTemplates()).toMatchObject([{ count: 4 }])
  })

  it('requires three distinct photos', async () => {
    const fixture = await createFixture()
    const id = await fixture.addPerson(1, { face: false })
    const [first, second] = createFakePhotos(1)
    for (const photos of [[first], [first, second, first]])
      await expect(fixture.enroll(id, photos)).rejects.toThrow(/at least 3 different photos/)
    expect(await fixture.listTemplates()).toEqual([])
  })

  it('refuses one of two concurrent enrollments of a face, unless an administrator allows it', async () => {
    const fixture = await createFixture()
    const ids = [await fixture.addPerson(1, { face: false }), await fixture.addPerson(2, { face: false })]
    const results = await Promise.allSettled(ids.map((id) => fixture.enroll(id, createFakePhotos(1))))
    expect(await fixture.listTemplates()).toHaveLength(1)
    expect(await fixture.events('enrolment.stopped')).toHaveLength(1)
    const twin = ids[results.findIndex(({ status }) => status === 'rejected')]
    const input = { photos: createFakePhotos(1), allowDuplicate: true }
    await expect(
      enrollment.enrollPerson(fixture.site, fixture.services, operator, twin, input),
    ).rejects.toMatchObject({
      code: 'forbidden',
    })
    await enrollment.enrollPerson(fixture.site, fixture.services, administrator, twin, input)
    expect((await fixture.events('enrolment.completed')).at(-1)).toMatchObject({
      personId: twin,
      reason: 'duplicate-allowed',
    })
  })
})

describe('an invitation', () => {
  it('records consent, works once, and opens no door until it is approved', async () => {
    const fixture = await createFixture()
    const id = await fixture.addPerson(1, { consent: false })
    const invitee = await fixture.invitee(id)
    expect(await enrollment.viewInvitation(fixture.site, invitee)).toMatchObject({ name: 'Person 1' })
    const submit = () =>
      enrollment.enrollByInvitation(fixture.site, fixture.services, invitee, {
        consent: true,
        photos: createFakePhotos(1),
      })
    expect(await submit()).toEqual({ status: 'pending', photos: 3 })
    await expect(submit()).rejects.toMatchObject({ code: 'unauthenticated' })
    expect(await fixture.events('consent.given')).toHaveLength(1)
    expect((await fixture.confirm(await fixture.attempt(1), { pin: PIN })).state).toBe('refused')
    const { items } = await enrollment.listPendingEnrollments(fixture.site)
    await enrollment.approveEnrollment(fixture.site, fixture.services, operator, items[0].id)
    expect((await fixture.attempt(1, 'C1')).state).toBe('granted')
  })

  it('expires', async () => {
    const fixture = await createFixture()
    const { secret } = await enrollment.createInvitation(fixture.site, operator, await fixture.addPerson(1), {
      hours: 1,
    })
    fixture.site.advance(3_600_000)
    expect(await enrollment.authenticateInvitee(fixture.site, secret)).toBeUndefined()
  })

  it('is erased unless approved in time, and keeps an earlier enrollment', async () => {
    const fixture = await createFixture()
    const id = await fixture.addPerson(1)
    await fixture.submit(id, 1)
    fixture.site.advance(enrollment.PENDING_ENROLLMENT_DAYS * 86_400_000 - 1)
    await runMaintenance(fixture.site)
    const [pending] = (await enrollment.listPendingEnrollments(fixture.site)).items
    fixture.site.advance(1)
    await expect(
      enrollment.approveEnrollment(fixture.site, fixture.services, operator, pending.id),
    ).rejects.toThrow(/no longer/)
    await runMaintenance(fixture.site)
    expect(await fixture.listTemplates()).toMatchObject([{ status: 'active' }])
    expect(await fixture.events('enrolment.expired')).toMatchObject([{ personId: id }])
  })

  it('is revoked when declined, and clears consent if no face is enrolled', async () => {
    const fixture = await createFixture()
    const ids = [await fixture.addPerson(1, { face: false }), await fixture.addPerson(2)]
    for (const id of ids) {
      const invitee = await fixture.invitee(id)
      await enrollment.declineInvitation(fixture.site, invitee)
      await expect(enrollment.viewInvitation(fixture.site, invitee)).rejects.toMatchObject({
        code: 'unauthenticated',
      })
    }
    expect((await fixture.events('invitation.declined')).map(({ personId }) => personId)).toEqual(ids)
    expect((await getPerson(fixture.site, ids[0])).consent).toBeNull()
    expect(await getPerson(fixture.site, ids[1])).toMatchObject({
      enrolment: 'active',
      consent: { version: '1' },
    })
  })

  it('erases a pending submission when declined, and keeps an active enrollment', async () => {
    const fixture = await createFixture()
    const ids = [await fixture.addPerson(1, { face: false }), await fixture.addPerson(2)]
    for (const [index, id] of ids.entries()) await fixture.submit(id, index + 1)
    const { items } = await enrollment.listPendingEnrollments(fixture.site)
    expect(ids.map((id) => items.find(({ personId }) => personId === id).replacesFace)).toEqual([false, true])
    for (const id of ids) await enrollment.declineInvitation(fixture.site, await fixture.invitee(id))
    for (const { id } of items)
      await expect(
        enrollment.approveEnrollment(fixture.site, fixture.services, operator, id),
      ).rejects.toThrow(/no longer/)
    expect(await fixture.listTemplates()).toMatchObject([{ personId: ids[1], status: 'active' }])
    expect(await getPerson(fixture.site, ids[0])).toMatchObject({
      consent: null,
      refusal: { kind: 'declined' },
    })
  })

  it('tells a retry how it ended', async () => {
    const fixture = await createFixture()
    const { site, services } = fixture
    const submit = (identity) => (invitee) =>
      enrollment.enrollByInvitation(site, services, invitee, {
        consent: true,
        photos: createFakePhotos(identity),
      })
    const decline = (invitee) => enrollment.declineInvitation(site, invitee)
    const [enrolled, other] = [await fixture.addPerson(1), await fixture.addPerson(2, { face: false })]
    for (const [id, answer, outcome] of [
      [other, submit(2), 'submitted'],
      [other, submit(1), 'stopped'],
      [other, decline, 'declined'],
      [enrolled, decline, 'declined-renewal'],
    ]) {
      const { secret, expiresAt } = await enrollment.createInvitation(site, operator, id)
      expect((await getPerson(site, id)).invitation).toEqual({ expiresAt })
      await Promise.allSettled([answer(await enrollment.authenticateInvitee(site, secret))])
      await expect(enrollment.authenticateInvitee(site, secret)).rejects.toMatchObject({
        code: 'unauthenticated',
        outcome,
      })
      expect((await getPerson(site, id)).invitation).toBeNull()
    }
  })

  it('refuses a duplicate face without revealing whose it is', async () => {
    const fixture = await createFixture()
    const owner = await fixture.addPerson(1)
    const { code, message } = await fixture
      .submit(await fixture.addPerson(2, { face: false }), 1)
      .catch((error) => error)
    expect(code).toBe('conflict')
    expect(message).not.toMatch(/Person|already/)
    expect((await fixture.events('enrolment.stopped'))[0].detail).toContain(owner)
  })

  it('is checked for duplicates again at approval, and can be rejected', async () => {
    const fixture = await createFixture()
    for (const identity of [1, 2]) await fixture.submit(await fixture.addPerson(identity, { face: false }), 1)
    const first = await enrollment.listPendingEnrollments(fixture.site, { limit: 1 })
    const second = await enrollment.listPendingEnrollments(fixture.site, { limit: 1, after: first.next })
    expect(second.next).toBeUndefined()
    await enrollment.approveEnrollment(fixture.site, fixture.services, operator, first.items[0].id)
    await expect(
      enrollment.approveEnrollment(fixture.site, fixture.services, operator, second.items[0].id),
    ).rejects.toThrow(/enrolled already/)
    await enrollment.rejectEnrollment(fixture.site, operator, second.items[0].id)
    expect(await fixture.listTemplates()).toMatchObject([{ status: 'active' }])
  })
})

it('bulk-invites unenrolled people with valid access, in a CSV with formulas escaped', async () => {
  const fixture = await createFixture()
  await fixture.addPerson(1)
  await fixture.submit(await fixture.addPerson(2, { face: false }), 2)
  await fixture.addPerson(3, { face: false, member: false })
  const addPerson = (person) =>
    createPerson(fixture.site, administrator, { groupIds: [fixture.group.id], ...person })
  await addPerson({ name: 'Suspended', suspended: true })
  await addPerson({ name: 'Left', validUntil: '2026-01-04' })
  const { id } = await addPerson({ name: '=1+1;@x', reference: '+7' })
  const earlier = await enrollment.createInvitation(fixture.site, operator, id)
  const { invited, csv } = await enrollment.createBulkInvitations(fixture.site, operator, '/enrol/', {
    groupId: fixture.group.id,
  })
  const [, secret] = /\r\n"'\+7","'=1\+1;'@x",\/enrol\/#([\w-]+),2026-01-08/.exec(csv)!
  expect(invited).toBe(1)
  expect(await enrollment.authenticateInvitee(fixture.site, secret)).toMatchObject({ id })
  expect(await enrollment.authenticateInvitee(fixture.site, earlier.secret)).toBeUndefined()
})

it('bulk-invites people with unusable templates until they submit new photos', async () => {
  const fixture = await createFixture()
  const unusableIds = new Set([await fixture.addPerson(1), await fixture.addPerson(2)])
  await fixture.addPerson(3)
  await fixture.submit([...unusableIds][1], 2)
  for (const query of [{ only: 'unusable' } as const, {}]) {
    expect(
      await enrollment.createBulkInvitations(fixture.site, operator, '/enrol/', query, {
        unusableIds,
        preferredDescriptor: 'dlib-resnet@1',
      }),
    ).toMatchObject({
      invited: 1,
      csv: expect.stringContaining('Person 1'),
    })
  }
})

it('does not bulk-invite people who declined or withdrew, until they agree', async () => {
  const fixture = await createFixture()
  const { site } = fixture
  const [declined, withdrew] = [await fixture.addPerson(1, { face: false }), await fixture.addPerson(2)]
  await enrollment.declineInvitation(site, await fixture.invitee(declined))
  await withdrawConsent(site, operator, withdrew)
  const countInvited = async () =>
    (await enrollment.createBulkInvitations(site, operator, '/enrol/', {})).invited
  expect(await countInvited()).toBe(0)
  expect((await listPeople(site, { only: 'refused' })).items.map(({ refusal }) => refusal)).toEqual([
    { kind: 'declined', at: site.clock() },
    { kind: 'withdrawn', at: site.clock() },
  ])
  await recordConsent(site, operator, withdrew, { version: '1' })
  expect(await countInvited()).toBe(1)
  await fixture.submit(declined, 1)
  expect((await listPeople(site, { only: 'refused' })).total).toBe(0)
})

it('approves many, and refuses only a duplicate among them and one that is no longer pending', async () => {
  const fixture = await createFixture()
  const { site, services } = fixture
  for (const [who, identity] of [
    [1, 1],
    [2, 1],
    [3, 3],
  ]) {
    await fixture.submit(await fixture.addPerson(who, { face: false }), identity)
    site.advance(1)
  }
  const ids = (await enrollment.listPendingEnrollments(site)).items.map(({ id }) => id)
  expect(
    await enrollment.approveEnrollments(site, services, operator, { ids: ['gone', ...ids, ids[0]] }),
  ).toEqual({
    approved: 2,
    refused: [
      { id: 'gone', message: expect.stringMatching('no longer') },
      { id: ids[1], message: expect.stringMatching('enrolled already') },
    ],
  })
  expect((await fixture.attempt(3, 'C3')).state).toBe('granted')
})

it('stops a person from inviting themselves after a duplicate face, until staff enroll them', async () => {
  const fixture = await createFixture()
  const { site } = fixture
  await fixture.addPerson(1)
  const id = await fixture.addPerson(2, { face: false })
  const person = await authenticatePerson(
    site,
    (await selfService.createPersonalLink(site, administrator, id)).secret,
  )
  await expect(fixture.submit(id, 1)).rejects.toThrow(/in person/)
  await expect(selfService.createOwnInvitation(site, person)).rejects.toThrow(/in person/)
  await fixture.enroll(id, createFakePhotos(2))
  const { secret } = await selfService.createOwnInvitation(site, person)
  expect(await enrollment.authenticateInvitee(site, secret)).toMatchObject({ id })
})

it('marks a submission that follows a withdrawal, because it is a replacement in effect', async () => {
  const fixture = await createFixture()
  const ids = [await fixture.addPerson(1), await fixture.addPerson(2, { face: false })]
  await withdrawConsent(fixture.site, operator, ids[0])
  for (const [index, id] of ids.entries()) await fixture.submit(id, index + 3)
  const { items } = await enrollment.listPendingEnrollments(fixture.site)
  expect(ids.map((id) => items.find(({ personId }) => personId === id).withdrewEarlier)).toEqual([
    true,
    false,
  ])
})
