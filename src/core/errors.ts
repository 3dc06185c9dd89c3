/** An error in the caller's input. The message states the invalid value, its location and the remedy. */
export class InputError extends Error {
  override readonly name: string = 'InputError'
}
