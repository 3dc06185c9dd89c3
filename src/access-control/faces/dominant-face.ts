/** Tells a person who is enrolling from the people behind them. */
import { computeArea, type Face } from '../../face/index.ts'

/** A face is dominant if it is this many times as wide as any other, as when they are half as far again. */
const MIN_SIZE_RATIO = 1.5

/** The first of `faces`, which are sorted largest first, or undefined if the second is of similar size. */
export const findDominantFace = <T extends Pick<Face, 'box'>>([first, second]: readonly T[]):
  T | undefined =>
  second && computeArea(first.box) < MIN_SIZE_RATIO ** 2 * computeArea(second.box) ? undefined : first
