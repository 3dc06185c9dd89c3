export {
  album,
  type IndexedAlbum,
  type IndexedAlbumOptions,
  isAlbumIndexFile,
  openAlbumIndex,
} from './album.ts'
export type {
  AlbumDecision,
  AlbumIndex,
  AlbumPerson,
  AlbumSuggestion,
  AlbumSummary,
  DecisionResult,
  IndexedFace,
  IndexedFile,
  ScanReport,
  XmpReport,
} from './types.ts'
