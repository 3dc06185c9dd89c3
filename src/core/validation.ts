import { InputError } from './errors.ts'

/** Throws unless the option `name` is undefined or a positive integer. */
export function checkCount(name: string, value: number | undefined): void {
  if (value !== undefined && !(Number.isInteger(value) && value >= 1)) {
    throw new InputError(`${name} must be a whole number from 1 up, not ${value}.`)
  }
}

/** Throws unless `options` is an object with keys only from `validNames`, which catches misspellings. */
export function checkOptionNames(options: object, validNames: readonly string[]): void {
  const describeOptions = (): string => `The options are ${validNames.join(', ')}.`
  if (typeof options !== 'object' || options === null) {
    throw new InputError(`Options go in an object, not ${options}. ${describeOptions()}`)
  }
  for (const name in options) {
    if (!validNames.includes(name)) throw new InputError(`There is no option "${name}". ${describeOptions()}`)
  }
}

/** Throws unless the option `name` is undefined or a number that passes `isValid`. `range` describes those. */
export function checkRange(
  name: string,
  value: number | undefined,
  isValid: (value: number) => boolean,
  range: string,
): void {
  if (value !== undefined && !(typeof value === 'number' && isValid(value))) {
    throw new InputError(`${name} must be ${range}, not ${value}.`)
  }
}
