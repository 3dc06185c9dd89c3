export { type Inflate, isMatFile, type MatFile, parseMat } from './binary/mat.ts'
export { isNpy, parseNpy } from './binary/npy.ts'
export { encodeNpz, type NamedArray } from './binary/npz-writer.ts'
export { parseNpz } from './binary/npz.ts'
export { type Dataset, matchPath, type Sample, type SampleBox, type SkippedFile } from './dataset.ts'
export {
  type DirectoryEntry,
  findWrapperDirectory,
  HIDDEN_NAME,
  HIDDEN_REASON,
  type ImageListing,
  labelImages,
  selectImages,
} from './directory.ts'
export { parseList } from './list.ts'
export { extractMatFaces, type MatFace } from './mat-faces.ts'
export { findPairSamples, parsePairs } from './pairs.ts'
export { syntheticFaces } from './synthetic/faces.ts'
export { encodeCategories } from './tables/categories.ts'
export {
  type Category,
  formatNameList,
  type StoredTable,
  type Table,
  type TableOptions,
  type TableSchema,
  type TextColumn,
  toDenseTable,
} from './tables/columns.ts'
export { createTableFromMat, createTableFromMatrix } from './tables/matrix-table.ts'
export {
  checkColumnsHaveValues,
  dropIncompleteRows,
  findMissingValues,
  type MissingValues,
} from './tables/missing-values.ts'
export { formatScoresCsv } from './tables/scores.ts'
export {
  getScoreNames,
  packTableModel,
  projectTable,
  type TableModel,
  unpackTableModel,
} from './tables/table-model.ts'
export { parseTableRows, parseTextTable } from './tables/text-table.ts'
export { formatCsvRows } from './text/csv-writer.ts'
export { openDelimited, type Row } from './text/delimited.ts'
export { countFilledCells, findHeader, isRepeatedHeader, normalizeHeading } from './text/header.ts'
export { isMatrixMarket, parseMatrixMarket } from './text/matrix-market.ts'
export { createRowSource } from './text/typed-rows.ts'
export { isZipFile, readWorkbookRows, readWorksheets } from './text/workbook.ts'
