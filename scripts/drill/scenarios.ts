/** What the simulated users do, and whether a door should admit them for it. */
import type { Random } from '../../src/core/random.ts'
import type { ClipName } from '../../test/support/clips.ts'
import type { UserKind } from './observations.ts'
import { type DrillDoor, type DrillPerson, type DrillSite, PIN } from './site.ts'

const WRONG_PIN = '730561'
const SCENARIO_RATES = {
  /** An attempt by face lasts as long as about a hundred others. */
  face: 0.06,
  borrowedCard: 0.25,
  tap: 0.4,
  unknownCard: 0.05,
  guessedPin: 0.05,
  suspendedMidway: 0.03,
  abandoned: 0.03,
  replayed: 0.04,
}

/** One attempt. */
export interface Scenario {
  /** The kinds of door at which it may run. Default: any. */
  readonly doorKinds?: readonly DrillDoor['kind'][]
  /** Runs only at a door of this controller, or of the servers if it is null. Default: any. */
  readonly controllerId?: string | null
  /** The holder of the presented card, or the person who taps. Without one, the card is unknown. */
  readonly person?: DrillPerson
  /** Whether it begins with a tap on the screen instead of a card. */
  readonly tap?: boolean
  /** Without a PIN or a face, the attempt is abandoned when the door asks for it. */
  readonly pin?: string
  readonly face?: ClipName
  /** Suspends the person after the first request. */
  readonly suspend?: boolean
  /** Sends the last request twice. */
  readonly replay?: boolean
}

/** The genuine factors of the scenario's person that the kiosk has sent. */
export type SentFactors = ReadonlySet<'card' | 'pin' | 'face'>

export const pickRandom = <T>(random: Random, items: readonly T[]): T =>
  items[Math.floor(random() * items.length)]

/** Draws a scenario according to SCENARIO_RATES. At most a quarter of `people` get suspended. */
export function createRandomScenario({ people }: DrillSite, random: Random, mayUseFace: boolean): Scenario {
  const occurs = (probability: number): boolean => random() < probability
  const replay = occurs(SCENARIO_RATES.replayed)
  const enrolled = people.filter(({ face, isFaceExempt }) => face && !isFaceExempt)
  if (mayUseFace && enrolled.length > 0 && occurs(SCENARIO_RATES.face)) {
    const doorKinds = ['confirmed', 'face-only'] as const
    const isBorrowed = occurs(SCENARIO_RATES.borrowedCard)
    // The `man` clip has no head turn, so he only lends his card.
    const person = pickRandom(
      random,
      enrolled.filter(({ face }) => (face === 'man') === isBorrowed),
    )
    if (isBorrowed) return { doorKinds, person, pin: PIN, face: 'woman' }
    const suspend = person.face === 'webcam' && occurs(0.2)
    return {
      doorKinds,
      person,
      pin: PIN,
      face: person.face,
      tap: occurs(SCENARIO_RATES.tap),
      suspend,
      replay,
    }
  }
  if (occurs(SCENARIO_RATES.unknownCard)) return { pin: PIN }
  // The recovery check needs the `woman`, so no guess throttles her and she is never suspended.
  const person = pickRandom(
    random,
    people.filter(({ face }) => face !== 'woman'),
  )
  if (occurs(SCENARIO_RATES.guessedPin)) return { person, pin: WRONG_PIN }
  if (occurs(SCENARIO_RATES.abandoned)) return { person }
  const suspendedCount = people.filter(({ status }) => status === 'suspended').length
  const suspend = occurs(SCENARIO_RATES.suspendedMidway) && suspendedCount < people.length / 3
  return { person, pin: PIN, suspend, replay }
}

/** The drill's own statement of the policy, independent of the server's decision. */
export function classifyUser(door: DrillDoor, person: DrillPerson | undefined, sent: SentFactors): UserKind {
  const hasCardAndPin = sent.has('card') && sent.has('pin')
  const needsNoFace = hasCardAndPin && (!person?.face || person.isFaceExempt)
  const isAuthenticated = {
    'card-only': sent.has('card'),
    'card-and-pin': hasCardAndPin,
    'camera-fallback': hasCardAndPin,
    confirmed: needsNoFace || (sent.has('face') && sent.size > 1),
    'face-only': needsNoFace || sent.has('face'),
    lockdown: true,
  }[door.kind]
  if (!person || !isAuthenticated) return 'impostor'
  return door.kind === 'lockdown' ? 'locked-out' : person.status
}
