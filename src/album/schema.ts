/** The tables of an album index. A released format never changes: add a migration. */
import { type Generated, type Kysely, type Selectable, sql, type Transaction } from 'kysely'
import { Migrator } from '../database/index.ts'
import type { SearchMode } from '../face/index.ts'
import type { FaceStatus } from './types.ts'

type Flag = 0 | 1

export interface AlbumTables {
  migrations: { version: number }
  /** One row. */
  settings: {
    embedding_model: string | null
    detector: string | null
    search: SearchMode | null
    /** Incremented when one of the above changes. A file with an older revision is decoded again. */
    revision: number
    /** Incremented by each decision, so that a concurrent scan can detect it. */
    decision_count: number
  }
  files: {
    id: Generated<number>
    /** The bytes of the absolute path. Null for a deleted file, which is kept for its decisions in case it returns. */
    path: Uint8Array | null
    is_video: Flag
    /** The size and modification time. */
    stat_key: string
    size: number
    device: string
    content_hash: string
    /** A hash of the embeddings, which an edit of the metadata leaves unchanged. */
    face_hash: string | null
    revision: number
    /** After rotation. */
    width: number
    height: number
    /** Milliseconds since the epoch: the Exif time, or else the modification time. */
    taken_at: number
    /** The `stat_key` of the sidecar when it was last read or written, '' for no sidecar, or null if unread. */
    sidecar_key: string | null
  }
  /** Every group, named or not. */
  people: {
    id: Generated<number>
    name: string | null
    name_key: string | null
    /** Whether a user has made a decision about it. Clustering never merges two such groups, or dissolves one. */
    is_confirmed: Generated<Flag>
    is_hidden: Generated<Flag>
  }
  faces: {
    id: Generated<number>
    file_id: number
    x: number
    y: number
    width: number
    height: number
    /** Seconds into a video. */
    time: number | null
    is_poor: Flag
    person_id: number | null
    status: Generated<FaceStatus>
    /** Whether clustering has seen it since it last changed. */
    is_compared: Generated<Flag>
    /** Its name in the XMP when that was last read or written. '' replaces a forgotten name. */
    xmp_name: string | null
    /** Whether another program changed that name after a user's decision here. Both are then kept. */
    has_xmp_conflict: Generated<Flag>
  }
  /** Quantized, from `settings.embedding_model`. A face that was not detected has none. */
  embeddings: { face_id: number; vector: Uint8Array }
  thumbnails: { face_id: number; jpeg: Uint8Array }
  /** A user's decisions that a face is not a person. */
  exclusions: { face_id: number; person_id: number }
  undo_log: { id: Generated<number>; description: string; snapshot: string }
}

export type AlbumDatabase = Kysely<AlbumTables>
export type AlbumTransaction = Transaction<AlbumTables>
export type FileRow = Selectable<AlbumTables['files']>
export type FaceRow = Selectable<AlbumTables['faces']>
export type PersonRow = Selectable<AlbumTables['people']>
export type SettingsRow = AlbumTables['settings']

/** "FSAL" in the file header, which distinguishes an index from other SQLite databases. */
export const APPLICATION_ID = 0x4653414c

const FORMAT_1 = `
  pragma application_id = ${APPLICATION_ID};
  create table settings (
    embedding_model text, detector text, search text, revision integer not null, decision_count integer not null
  ) strict;
  insert into settings (revision, decision_count) values (0, 0);
  create table files (
    id integer primary key autoincrement, path blob unique, is_video integer not null, stat_key text not null,
    size integer not null, device text not null, content_hash text not null, face_hash text, revision integer not null,
    width integer not null, height integer not null, taken_at integer not null, sidecar_key text
  ) strict;
  create index files_by_content_hash on files (content_hash);
  create index files_by_face_hash on files (face_hash);
  create table people (
    id integer primary key autoincrement, name text, name_key text,
    is_confirmed integer not null default 0, is_hidden integer not null default 0
  ) strict;
  create index people_by_name on people (name_key);
  create table faces (
    id integer primary key autoincrement, file_id integer not null references files on delete cascade,
    x integer not null, y integer not null, width integer not null, height integer not null, time real,
    is_poor integer not null, person_id integer references people on delete set null,
    status text not null default 'automatic', is_compared integer not null default 0,
    xmp_name text, has_xmp_conflict integer not null default 0
  ) strict;
  create index faces_by_file on faces (file_id);
  create index faces_by_person on faces (person_id, file_id);
  create table embeddings (
    face_id integer primary key references faces on delete cascade, vector blob not null
  ) strict;
  create table thumbnails (
    face_id integer primary key references faces on delete cascade, jpeg blob not null
  ) strict;
  create table exclusions (
    face_id integer not null references faces on delete cascade,
    person_id integer not null references people on delete cascade, primary key (face_id, person_id)
  ) strict, without rowid;
  create index exclusions_by_person on exclusions (person_id);
  create table undo_log (id integer primary key, description text not null, snapshot text not null) strict`

export const migrator: Migrator<AlbumTables> = new Migrator<AlbumTables>('faces', [
  async (trx) => {
    for (const statement of FORMAT_1.split(';')) await sql.raw(statement).execute(trx)
  },
])
