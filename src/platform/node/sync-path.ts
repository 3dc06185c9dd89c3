import { open } from 'node:fs/promises'

/** Flushes a file's contents, or a directory's entries, to durable storage. Windows cannot sync a directory. */
export async function syncPath(path: string, kind: 'file' | 'directory'): Promise<void> {
  if (kind === 'directory' && process.platform === 'win32') return
  await using handle = await open(path, kind === 'file' ? 'r+' : 'r')
  await handle.sync()
}
