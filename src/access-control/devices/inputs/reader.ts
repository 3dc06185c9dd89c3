/** Turns a reader's message into an access decision. Retained, stale and repeated messages never reach it. */
import { type CardPresentation, decideCard } from '../../attempts/card-reader.ts'
import { recordEvent } from '../../audit/record.ts'
import type { Site, Transaction } from '../../context.ts'
import type { Services } from '../../faces/services.ts'
import { decryptJson, encryptJson } from '../../storage/integrations.ts'
import { readDeviceState, writeDeviceState } from '../door-state.ts'
import { publishDoorEvent, unlockDoor } from '../unlock-door.ts'
import type { ConfiguredDevice } from './devices.ts'
import { MAX_MESSAGE_AGE_MS, type ReaderMessage } from './messages.ts'
import { decodeWiegand } from './wiegand.ts'

const PIN_TIMEOUT_MS = 15_000
const actor = { kind: 'system' } as const

export type ReaderResult = 'granted' | 'refused' | 'pin'
type ReaderServices = Pick<Services, 'locks' | 'onError'>

const getAssociatedData = (deviceId: string): string => `pending card:${deviceId}`

/** Removes and returns the card that awaits its PIN. */
async function takePendingCard(
  site: Site,
  trx: Transaction,
  deviceId: string,
): Promise<{ card: string; isExpired: boolean } | undefined> {
  const { pendingCard, changedAt } = await readDeviceState(trx, deviceId)
  if (!pendingCard) return undefined
  await writeDeviceState(trx, deviceId, { pendingCard: null })
  return {
    card: decryptJson(site, Uint8Array.fromBase64(pendingCard), getAssociatedData(deviceId)),
    isExpired: Math.abs(site.clock() - changedAt!) > PIN_TIMEOUT_MS,
  }
}

/**
 * Claims `message` for this process, and returns the cards to decide, in order. The id of an ignored message is
 * stored too, so that one that is dated in the future cannot be replayed when its time comes.
 */
async function claimMessage(
  site: Site,
  trx: Transaction,
  reader: ConfiguredDevice,
  message: ReaderMessage,
  isRetained: boolean,
): Promise<CardPresentation[] | undefined> {
  const { id: deviceId, doorId, name } = reader
  const { id: messageId, at, bits, value, pin } = message
  if (!(await trx.selectFrom('devices').select('id').where('id', '=', deviceId).executeTakeFirst()))
    return undefined
  const now = site.clock()
  const claim = await trx
    .insertInto('deviceMessages')
    .values({ deviceId, messageId, receivedAt: now })
    .onConflict((on) => on.doNothing())
    .returning('messageId')
    .executeTakeFirst()
  if (!claim) return undefined
  const ignoreMessage = async (reason: string, detail?: object): Promise<CardPresentation[]> => {
    await recordEvent(site, trx, {
      kind: 'reader.ignored',
      actor,
      doorId,
      reason,
      detail: { deviceId, name, ...detail },
    })
    return []
  }
  if (isRetained) return ignoreMessage('retained')
  if (Math.abs(now - at) > MAX_MESSAGE_AGE_MS)
    return ignoreMessage('stale', { ageSeconds: Math.round((now - at) / 1000) })
  const card = bits === undefined ? message.card : decodeWiegand(bits, value!, reader.cardFormat)
  if (bits !== undefined && card === undefined) return ignoreMessage('bad-wiegand', { bits })
  const pending = await takePendingCard(site, trx, deviceId)
  await writeDeviceState(trx, deviceId, { changedAt: now })
  if (card !== undefined) {
    const abandoned =
      pending && pending.card !== card ? [{ doorId, card: pending.card, failure: 'abandoned' } as const] : []
    return [...abandoned, { doorId, card, pin }]
  }
  if (!pending) return ignoreMessage('pin-without-card')
  return [{ doorId, card: pending.card, ...(pending.isExpired ? { failure: 'timed-out' } : { pin }) }]
}

/** Returns undefined if another server, or an earlier delivery, has handled `message`. */
export async function handleReaderMessage(
  site: Site,
  services: ReaderServices,
  reader: ConfiguredDevice,
  message: ReaderMessage,
  isRetained: boolean,
): Promise<ReaderResult | undefined> {
  const presentations = await site.write((trx) => claimMessage(site, trx, reader, message, isRetained))
  if (!presentations) return undefined
  for (const presentation of presentations) {
    const result = await decideCard(site, actor, presentation)
    if (result.outcome === 'pin-needed') {
      const pendingCard = encryptJson(site, presentation.card, getAssociatedData(reader.id)).toBase64()
      await site.write((trx) => writeDeviceState(trx, reader.id, { pendingCard }))
      return 'pin'
    }
    if (result.outcome === 'wait') continue
    publishDoorEvent(site, services, result.decision.door, result.outcome)
    if (result.outcome !== 'granted') continue
    // If this process stalled after the claim, the command has expired and is not sent.
    const time = Math.min(result.decision.time, message.at + MAX_MESSAGE_AGE_MS)
    return (await unlockDoor(site, services, { ...result.decision, time })).outcome === 'failed'
      ? 'refused'
      : 'granted'
  }
  return 'refused'
}

/** Logs a card whose PIN never came as a refusal. */
export async function expirePendingCard(site: Site, { id, doorId }: ConfiguredDevice): Promise<void> {
  const isExpired = async (db: Site['db']): Promise<boolean> => {
    const { pendingCard, changedAt } = await readDeviceState(db, id)
    return Boolean(pendingCard) && Math.abs(site.clock() - changedAt!) > PIN_TIMEOUT_MS
  }
  if (!(await isExpired(site.db))) return
  const pending = await site.write(async (trx) =>
    (await isExpired(trx)) ? takePendingCard(site, trx, id) : undefined,
  )
  if (pending) await decideCard(site, actor, { doorId, card: pending.card, failure: 'timed-out' })
}
