import { normalizeLabel } from '../../core/index.ts'
import type { Fields } from '../../subspace/index.ts'
import { readLabels } from './field-readers.ts'

/**
 * Reads a model's labels, normalized, so that two stored spellings of one name become one person. That person
 * counts as `added` only if no spelling was in the training set.
 */
export function readNormalizedLabels(fields: Fields): { labels: string[]; added: Set<string> } {
  const storedLabels = readLabels(fields, 'labels')
  const storedAdded = new Set(readLabels(fields, 'added'))
  const labels = storedLabels.map((label) => normalizeLabel(label) || JSON.stringify(label))
  const trained = new Set(labels.filter((_, index) => !storedAdded.has(storedLabels[index])))
  return { labels, added: new Set(labels).difference(trained) }
}
