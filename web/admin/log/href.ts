/** The address of the log for one person, or for everyone. From the log's own page, it keeps the other filters. */
export function getLogHref(personId?: string): string {
  const filters = /^#\/log\b[^?]*(\?.*)/.exec(location.hash)?.[1] ?? ''
  return `#/log${personId ? `/${personId}` : ''}${filters}`
}
