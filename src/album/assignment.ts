/** Greedily pairs items of `left` and `right` one to one, highest score first. Only positive scores pair. */
export function assignGreedily<Left, Right>(
  left: readonly Left[],
  right: readonly Right[],
  computeScore: (a: Left, b: Right) => number,
): Map<Left, Right> {
  const pairs = left.flatMap((a) =>
    right.map((b) => ({ a, b, score: computeScore(a, b) })).filter(({ score }) => score > 0),
  )
  const assignment = new Map<Left, Right>()
  const assigned = new Set<Right>()
  for (const { a, b } of pairs.toSorted((p, q) => q.score - p.score)) {
    if (assignment.has(a) || assigned.has(b)) continue
    assignment.set(a, b)
    assigned.add(b)
  }
  return assignment
}
