/**
 * The indices of the first two labels that differ only as "ann" does from "Ann" and "ann.", or "1" from
 * "1.0".
 */
export function findSimilarLabels(labels: readonly string[]): [number, number] | undefined {
  const labelByKey = new Map<string, string>()
  for (const label of new Set(labels)) {
    const key = label.normalize('NFKC').toLowerCase().replace(/\.0*$/, '')
    const previous = labelByKey.get(key)
    if (previous !== undefined) return [labels.indexOf(previous), labels.indexOf(label)]
    labelByKey.set(key, label)
  }
  return undefined
}
