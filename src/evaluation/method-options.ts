import {
  isMethodName,
  type MethodName,
  METHODS,
  resolveTrainOptions,
  type TrainOptions,
} from '../recognition/index.ts'

const LIST_OPTIONS = ['components', 'variance', 'drop'] as const
type ListOption = (typeof LIST_OPTIONS)[number]

/** Options for a comparison, in which `components`, `variance` and `drop` may be lists. */
export type ComparisonOptions<Options> = Omit<Options, ListOption> & {
  readonly [Name in ListOption]?: number | readonly number[]
}

const listValues = (value?: number | readonly number[]): number[] => [...new Set([value ?? []].flat())]

/** The method, with each option that distinguishes this result from the others of `comparison`. */
export function formatResultName(options: TrainOptions, comparison: ComparisonOptions<object> = {}): string {
  const isVaried = (name: ListOption): boolean => name === 'drop' || listValues(comparison[name]).length > 1
  const variedNames = LIST_OPTIONS.filter((name) => options[name] && isVaried(name))
  return [options.method, ...variedNames.map((name) => `${name} ${options[name]}`)].join(', ')
}

function acceptsOption(method: MethodName, option: string): boolean {
  const { options, size } = METHODS[method]
  return option === 'size' ? !size : options.some((name) => name === option)
}

/** Whether the option `name` goes to `method` in a comparison of `methods`. */
function isApplicable(name: string, method: string, methods: readonly string[]): boolean {
  // The variance cut is the textbook's rule for Eigenfaces. For another method it discards discriminative
  // directions, which would bias the comparison.
  if (name === 'variance' && methods.includes('eigenfaces')) return method === 'eigenfaces'
  if (!isMethodName(method) || acceptsOption(method, name)) return true
  return !methods.some((other) => isMethodName(other) && acceptsOption(other, name))
}

/**
 * Validated options for each method and each combination of listed values. An option goes to the methods that
 * accept it; one that none accepts throws.
 */
export function expandOptionsByMethod<Options extends TrainOptions>(
  methods: readonly string[],
  options: ComparisonOptions<Options>,
): Options[] {
  return [...new Set(methods)].flatMap((method) => {
    const applicable = Object.fromEntries(
      Object.entries(options).filter(([name]) => isApplicable(name, method, methods)),
    )
    let optionSets = [{ ...applicable, method } as Options]
    for (const name of LIST_OPTIONS) {
      const values = applicable[name]
      if (!Array.isArray(values) || values.length === 0) continue
      optionSets = optionSets.flatMap((set) => listValues(values).map((value) => ({ ...set, [name]: value })))
    }
    optionSets.forEach(resolveTrainOptions)
    return optionSets
  })
}
