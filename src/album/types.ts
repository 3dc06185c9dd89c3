/** The public interface of an album index. */
import type { SkippedFile } from '../datasets/index.ts'
import type { EmptyModelOptions, Model } from '../recognition/index.ts'
import type { Album, AlbumFace, WorkflowOptions } from '../workflows/index.ts'

/**
 * Who decided where a face belongs. `automatic` is the clustering, and `imported` is a name in the photo's XMP. The
 * others are a user's decisions, which no scan changes.
 */
export type FaceStatus = 'automatic' | 'imported' | 'confirmed' | 'dismissed' | 'forgotten'

export type AlbumDecision =
  /** Names a group. If someone has that name, the group is merged into them. */
  | { readonly action: 'name'; readonly personId: number; readonly name: string }
  /** The first named one keeps their name. */
  | { readonly action: 'merge'; readonly personIds: readonly number[] }
  /** No face of the group `otherId` is the person `personId`. */
  | { readonly action: 'separate'; readonly personId: number; readonly otherId: number }
  | { readonly action: 'hide' | 'show'; readonly personIds: readonly number[] }
  /** Confirms faces as the person with this name, who is created if necessary. */
  | { readonly action: 'assign'; readonly faceIds: readonly number[]; readonly name: string }
  /** The faces are not this person. */
  | { readonly action: 'reject'; readonly faceIds: readonly number[]; readonly personId: number }
  /** `split` moves faces to a new group. `dismiss` marks them as not faces, and `restore` reverses that. */
  | { readonly action: 'split' | 'dismiss' | 'restore'; readonly faceIds: readonly number[] }

export interface DecisionResult {
  /** Such as "Named Ann". */
  readonly description: string
  /** The person that the decision created or changed. */
  readonly personId?: number
}

export interface FileError {
  readonly file: string
  readonly error: string
}

export interface ScanReport {
  /** The number of files that were decoded. */
  readonly processed: number
  readonly moved: number
  readonly removed: number
  /** Paths that are missing or empty, as on an unplugged drive. Their faces are kept. */
  readonly offline: string[]
  readonly unreadable: FileError[]
  readonly skipped: SkippedFile[]
}

export interface XmpReport {
  /** The sidecars that were written. */
  readonly written: string[]
  /** Photos in which another program renamed a face after a decision here. Neither name was changed. */
  readonly conflicts: string[]
  readonly failed: FileError[]
}

export interface NamedAlbum extends Omit<Album, 'names' | 'unreadable' | 'skipped'> {
  /** One for each of `groups`. */
  readonly names: (string | null)[]
}

export interface AlbumPerson {
  readonly id: number
  readonly name: string | null
  readonly isHidden: boolean
  readonly faceCount: number
  /** The face that represents the person. */
  readonly faceId: number | null
}

export interface IndexedFace extends AlbumFace {
  readonly id: number
  readonly fileId: number
  readonly status: FaceStatus
}

export interface IndexedFile {
  readonly id: number
  readonly file: string
  readonly isVideo: boolean
  /** A face of one of the requested people, and its `time` in a video. */
  readonly faceId: number
  readonly time?: number
}

/** A group, or a single face, that may be a named person. */
export interface AlbumSuggestion {
  readonly person: AlbumPerson
  /** Null for a single face. */
  readonly groupId: number | null
  readonly faceCount: number
  /** A sample of the faces. */
  readonly faces: IndexedFace[]
  readonly distance: number
}

export interface AlbumSummary {
  readonly fileCount: number
  readonly faceCount: number
  readonly embeddingModel: string | null
  /** The description of the decision that `undo` would revert. */
  readonly lastDecision: string | null
}

export interface PageOptions {
  readonly offset?: number
  /** By default there is no limit. */
  readonly limit?: number
}

export interface PeopleQuery extends PageOptions {
  /** By default, everyone who is not hidden. */
  readonly filter?: 'named' | 'unnamed' | 'hidden'
  /** A part of the name. */
  readonly search?: string
  readonly ids?: readonly number[]
}

/** A person's id, the faces in no group, or those that were marked as not faces. */
export type FaceSource = number | 'ungrouped' | 'dismissed'

export interface AlbumIndex extends AsyncDisposable {
  /** Brings the index up to date with these directories or files, and groups the new faces. */
  scan(paths: string | readonly string[], options?: WorkflowOptions): Promise<ScanReport>
  /** Every group that is not hidden, largest first. */
  getAlbum(options?: { readonly thumbnails?: boolean }): Promise<NamedAlbum>
  getSummary(): Promise<AlbumSummary>
  /** Most faces first. */
  listPeople(query?: PeopleQuery): Promise<AlbumPerson[]>
  /** Unconfirmed faces first. */
  listFaces(source: FaceSource, page?: PageOptions): Promise<IndexedFace[]>
  /** The photos and videos that show all of these people, newest first. */
  listFiles(personIds: readonly number[], page?: PageOptions): Promise<IndexedFile[]>
  /** The likeliest match first. */
  listSuggestions(page?: PageOptions): Promise<AlbumSuggestion[]>
  /** The absolute path of a file. */
  getFile(fileId: number): Promise<Pick<IndexedFile, 'file' | 'isVideo'>>
  /** A JPEG. */
  getThumbnail(faceId: number): Promise<Uint8Array>
  /** Resolves once the decision is on disk. */
  decide(decision: AlbumDecision): Promise<DecisionResult>
  /** Reverts the last decision. Resolves to its description, or to null if there is none. */
  undo(): Promise<string | null>
  /** Erases a person, by id or name, and the undo history. Resolves to the number of faces. */
  forget(person: number | string): Promise<number>
  /** Writes the names as face regions in XMP sidecars. */
  writeXmp(): Promise<XmpReport>
  /** A `neural` model of the named people who are not hidden. It decodes no photo. */
  train(options?: EmptyModelOptions): Promise<Model>
  close(): Promise<void>
}
