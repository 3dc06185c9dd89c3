/** Validates options and applies their defaults. */
import { checkCount, checkRange, InputError } from '../core/index.ts'
import { isValidSize, LIGHTING_NORMALIZERS, type Size } from '../image/index.ts'
import { DISTANCES, MATCH_RULES, type Matching, type MatchRule } from './matching/gallery.ts'
import type { FitOptions } from './methods/method.ts'
import { type MethodName, METHODS } from './methods/registry.ts'

export interface MatchOptions {
  readonly match?: MatchRule
  /** Number of nearest images that vote. Setting it selects `k-nearest`. */
  readonly neighbours?: number
}

export interface TrainOptions extends FitOptions, MatchOptions {
  readonly method?: MethodName
  /** The size that faces are resized to. The default is their most frequent size. */
  readonly size?: Size
  /**
   * Target fraction of impostors that get a label: 0.01 by default. With 1, every face gets its nearest
   * label.
   */
  readonly falseAccept?: number
  /** Whether images given to the model later are each one face (the default), or photographs to search. */
  readonly cropped?: boolean
}

export interface IdentifyOptions extends MatchOptions {
  /** Number of candidates to list, 5 by default. */
  readonly candidates?: number
  /**
   * Number of independent attempts per impostor that together must meet the false accept rate. 1 by default.
   */
  readonly attempts?: number
}

export interface TrainSettings extends FitOptions, MatchOptions {
  readonly method: MethodName
  readonly size?: Size
  readonly falseAccept: number
  readonly cropped: boolean
}

export const MAX_FACE_PIXELS = 1024 * 1024
const DEFAULT_NEIGHBOURS = 3
const DEFAULT_CANDIDATES = 5
export const DEFAULT_FALSE_ACCEPT = 0.01
const FIT_OPTIONS = ['components', 'variance', 'drop', 'shrinkage', 'lighting', 'distance'] as const

function checkChoice(name: string, value: string | undefined, choices: readonly string[]): void {
  if (value !== undefined && !choices.includes(value)) {
    throw new InputError(`There is no ${name} "${value}". Choose from: ${choices.join(', ')}.`)
  }
}

const isFraction = (value: number): boolean => value > 0 && value <= 1

export function checkFalseAccept(falseAccept: number): void {
  checkRange(
    'The false-accept rate',
    falseAccept,
    isFraction,
    'a fraction above 0 and at most 1, such as 0.01 for 1%',
  )
}

export function resolveMatching(
  { match, neighbours }: MatchOptions,
  defaultRule: MatchRule,
  defaultNeighbors: number = DEFAULT_NEIGHBOURS,
): Matching {
  checkCount('neighbours', neighbours)
  const rule = match ?? (neighbours === undefined ? defaultRule : 'k-nearest')
  checkChoice('match rule', rule, MATCH_RULES)
  if (neighbours !== undefined && rule !== 'k-nearest') {
    throw new InputError(`"neighbours" belongs to the match rule k-nearest, not ${rule}. Leave one out.`)
  }
  return { match: rule, neighbours: neighbours ?? defaultNeighbors }
}

export function resolveTrainOptions(options: TrainOptions): TrainSettings {
  const { method = 'gradient', components, variance, drop, shrinkage, lighting, distance, size } = options
  const { falseAccept = DEFAULT_FALSE_ACCEPT, cropped = true } = options
  checkChoice('method', method, Object.keys(METHODS))
  const { options: supportedOptions, size: requiredSize } = METHODS[method]
  for (const name of FIT_OPTIONS) {
    if (options[name] === undefined || supportedOptions.includes(name)) continue
    const supportingMethods = Object.entries(METHODS).flatMap(([other, { options }]) =>
      options.includes(name) ? [other] : [],
    )
    throw new InputError(
      `The method ${method} has no option "${name}". Leave it out, or choose ${supportingMethods.join(' or ')}.`,
    )
  }
  if (requiredSize && size && (size.width !== requiredSize.width || size.height !== requiredSize.height)) {
    throw new InputError(
      `The method ${method} works at ${requiredSize.width}×${requiredSize.height}. Leave "size" out.`,
    )
  }
  checkCount('components', components)
  checkRange('variance', variance, isFraction, 'a fraction above 0 and at most 1, such as 0.9')
  checkFalseAccept(falseAccept)
  checkRange('shrinkage', shrinkage, (value) => value >= 0 && value <= 1, 'from 0 to 1')
  checkRange('drop', drop, (value) => Number.isInteger(value) && value >= 0, 'a whole number from 0 up')
  checkChoice('lighting correction', lighting, Object.keys(LIGHTING_NORMALIZERS))
  checkChoice('distance', distance, DISTANCES)
  if (components !== undefined && variance !== undefined) {
    throw new InputError('Give "components" or "variance", not both.')
  }
  if (size !== undefined && !(isValidSize(size) && size.width * size.height <= MAX_FACE_PIXELS)) {
    throw new InputError(
      `"size" must be a whole width and height of 1 to ${MAX_FACE_PIXELS} pixels in all, not ${JSON.stringify(size)}.`,
    )
  }
  const { match, neighbours } = options
  // Validation only, since the default rule depends on the images.
  resolveMatching(options, 'nearest')
  return {
    method,
    components,
    variance,
    drop,
    shrinkage,
    lighting,
    distance,
    size: requiredSize ?? size,
    match,
    neighbours,
    falseAccept,
    cropped,
  }
}

/** Throws if the method cannot be fitted to `labels`. It needs no image, so it can run before any is read. */
export function checkLabels({ method }: TrainSettings, labels: readonly string[]): void {
  const errorMessage = METHODS[method].validateLabels?.(labels)
  if (errorMessage) throw new InputError(errorMessage)
}

export function resolveIdentifyOptions(
  options: IdentifyOptions,
  defaults: Matching,
): { matching: Matching; candidates: number } {
  if ('threshold' in options || 'falseAccept' in options) {
    throw new InputError(
      'A model carries its own thresholds. To change them, train with another "falseAccept".',
    )
  }
  checkCount('candidates', options.candidates)
  checkRange('attempts', options.attempts, (value) => value >= 1, '1 or more')
  return {
    matching: resolveMatching(options, defaults.match, defaults.neighbours),
    candidates: options.candidates ?? DEFAULT_CANDIDATES,
  }
}
