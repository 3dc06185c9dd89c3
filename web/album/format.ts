import type { AlbumPerson } from '../../src/album/index.ts'

export const formatCount = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

export const formatName = ({ id, name }: AlbumPerson): string => name ?? `Group ${id}`

export const getBaseName = (path: string): string => path.split(/[/\\]/).at(-1)!
