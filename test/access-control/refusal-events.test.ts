import { describe, expect, it } from 'vitest'
import { needsFace } from '../../src/access-control/attempts/start.ts'
import { runMaintenance } from '../../src/access-control/lifecycle/maintenance.ts'
import { deletePerson, removeCard, removePin, setCard } from '../../src/access-control/people/index.ts'
import { createTestDoor, PIN } from '../support/door.ts'
import { operator } from '../support/site.ts'

/** Synthetic faces have no parallax, so every challenge here fails as `flat`. */
async function createFixture() {
  const fixture = await createTestDoor()
  const id = await fixture.addPerson(1)
  const listDecisions = async () =>
    (await fixture.events('entry.decided')).map(({ reason, personId, detail }) => ({
      reason,
      personId,
      ...JSON.parse(detail),
    }))
  /**
   * An invalid card's hash selects the PIN flow or the face flow. Returns an invalid card that leads to
   * `state`.
   */
  async function findCardForState(state, withdrawn) {
    for (let number = 100; ; number++) {
      const card = `X${number}`
      if (withdrawn)
        await setCard(fixture.site, operator, id, { card }).then(() => removeCard(fixture.site, operator, id))
      if ((await needsFace(fixture.site, fixture.kiosk, card)) === (state === 'challenge')) return card
    }
  }
  return { ...fixture, id, decided: listDecisions, cardThatAsks: findCardForState }
}

describe.each([
  ['unknown-card', false],
  ['withdrawn-card', true],
])('the log says %s', (reason, withdrawn) => {
  it('when the liveness challenge also fails, and responds as for a valid card', async () => {
    const fixture = await createFixture()
    const validCardResponse = await fixture.attempt(1, 'C1')
    expect(await fixture.attempt(1, await fixture.cardThatAsks('challenge', withdrawn))).toEqual(
      validCardResponse,
    )
    expect(await fixture.decided()).toEqual([
      { reason: 'flat', personId: fixture.id },
      { reason, personId: withdrawn ? fixture.id : null, also: 'flat' },
    ])
  })

  it('after a PIN, and responds as for a wrong PIN', async () => {
    const fixture = await createFixture()
    await fixture.addPerson(2, { consent: false })
    const wrongPinResponse = await fixture.confirm(await fixture.start('C2'), { pin: '000000' })
    expect(
      await fixture.confirm(await fixture.start(await fixture.cardThatAsks('pin', withdrawn)), { pin: PIN }),
    ).toEqual(wrongPinResponse)
    expect(await fixture.reasons()).toEqual(['wrong-pin', reason])
  })

  it('when the attempt is abandoned', async () => {
    const fixture = await createFixture()
    await fixture.start(await fixture.cardThatAsks('pin', withdrawn))
    fixture.site.advance(600_000)
    await runMaintenance(fixture.site)
    expect(await fixture.decided()).toMatchObject([
      { reason, personId: withdrawn ? fixture.id : null, also: 'abandoned' },
    ])
  })
})

it("names nobody for an erased person's withdrawn card", async () => {
  const fixture = await createFixture()
  const card = await fixture.cardThatAsks('pin', true)
  await deletePerson(fixture.site, operator, fixture.id)
  await fixture.confirm(await fixture.start(card), { pin: PIN })
  expect(await fixture.decided()).toEqual([{ reason: 'withdrawn-card', personId: null }])
})

it('logs that a person has no PIN, without revealing it to the kiosk', async () => {
  const fixture = await createFixture()
  const id = await fixture.addPerson(2, { consent: false })
  const wrongPinResponse = await fixture.confirm(await fixture.start('C2'), { pin: '000000' })
  await removePin(fixture.site, operator, id)
  expect(await fixture.confirm(await fixture.start('C2'), { pin: PIN })).toEqual(wrongPinResponse)
  expect(await fixture.reasons()).toEqual(['wrong-pin', 'no-pin'])
})
