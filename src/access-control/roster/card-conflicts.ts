/** Checks the final assignment of cards, so that people may swap cards within one roster. */
import { quote } from '../../core/index.ts'
import { iterateBatches } from '../../database/index.ts'
import type { PersonRow } from '../people/queries.ts'
import type { PlanStep, RosterPlan } from './plan-step.ts'

export const hasLeft = ({ suspended, validUntil }: PersonRow, localDate: string): boolean =>
  suspended === 1 || (validUntil ?? localDate) < localDate

function omitCardChange(step: PlanStep): PlanStep {
  const { cardHash = null, cardEnding = null } = step.before ?? {}
  return {
    ...step,
    after: { ...step.after, cardHash, cardEnding },
    changes: step.changes.filter(({ field }) => field !== 'card'),
    previousCardholderId: undefined,
  }
}

/**
 * Returns the lines that give one card to two people. If the card's holder has left or is not in the file, the move
 * is held in `plan` instead, and made only if the line is allowed.
 */
export async function resolveCardConflicts(
  { steps, held }: Pick<RosterPlan, 'steps' | 'held'>,
  holdersByCard: ReadonlyMap<string, PersonRow>,
  localDate: string,
  isAllowed: (line: number) => boolean,
): Promise<RosterPlan['refused']> {
  const stepsById = new Map<string, PlanStep>()
  for await (const batch of iterateBatches(steps))
    for (const step of batch) stepsById.set(step.after.id, step)
  const heldByLine = new Map(held.map((row) => [row.line, row]))
  const receiversByCard = new Map<string, PlanStep>()
  const refused: RosterPlan['refused'] = []

  function checkStep(index: number): void {
    const { line, before, after } = steps[index]
    const { cardHash } = after
    if (cardHash === null || cardHash === before?.cardHash) return
    const refuse = (holder: string): void =>
      void refused.push({ line, message: `This card belongs to ${holder}. Give each person their own.` })
    const receiver = receiversByCard.get(cardHash)
    if (receiver) return refuse(`${quote(receiver.after.name)} on line ${receiver.line}`)
    receiversByCard.set(cardHash, steps[index])

    const holder = holdersByCard.get(cardHash)
    const listedHolder = holder && stepsById.get(holder.id)?.after
    if (!holder || (listedHolder && listedHolder.cardHash !== cardHash)) return
    const isLeaver = hasLeft(listedHolder ?? holder, localDate)
    if (listedHolder && !isLeaver) return refuse(quote(holder.name))
    const allowed = isAllowed(line)
    if (!heldByLine.has(line)) {
      heldByLine.set(line, { line, reference: after.reference ?? '', name: after.name, allowed, reasons: [] })
      held.push(heldByLine.get(line)!)
    }
    const status = isLeaver ? 'whose access has ended' : 'who is not in the file'
    heldByLine
      .get(line)!
      .reasons.push(`The card …${after.cardEnding} belongs to ${holder.name}, ${status}. The file moves it.`)
    if (!allowed) steps[index] = omitCardChange(steps[index])
  }

  for await (const indices of iterateBatches([...steps.keys()])) indices.forEach(checkStep)
  return refused
}
