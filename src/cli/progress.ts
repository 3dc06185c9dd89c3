/**
 * Runs `task` with a progress bar if standard error is a terminal, and clears the bar afterwards. If `total`
 * is undefined, `task` passes it with its first progress update.
 */
export async function withProgress<T>(
  title: string,
  total: number | undefined,
  task: (onProgress: (done: number, total?: number) => void) => T | Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY) return task(() => {})
  const { SingleBar } = await import('cli-progress')
  const bar = new SingleBar({
    // A single synchronous step has no progress to show.
    format: total === undefined || total > 1 ? `${title} [{bar}] {value}/{total}` : `${title}…`,
    barsize: 30,
    clearOnComplete: true,
    // Otherwise the bar disables the terminal's line wrapping, and Ctrl-C would leave it disabled.
    linewrap: true,
  })
  bar.start(total ?? 0, 0)
  try {
    return await task((done, updatedTotal) => {
      if (updatedTotal !== undefined) bar.setTotal(updatedTotal)
      bar.update(done)
    })
  } finally {
    bar.stop()
  }
}
