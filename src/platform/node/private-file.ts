import { writeFile } from 'node:fs/promises'

/** Creates an empty file with mode 0600. An existing file is not opened, because closing it would release SQLite's locks. */
export async function createPrivateFile(path: string): Promise<void> {
  await writeFile(path, '', { flag: 'wx', mode: 0o600 }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error
  })
}
