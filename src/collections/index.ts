export { CollectionIndex, type SubjectMatch } from './collection-index.ts'
export { CollectionError } from './errors.ts'
export {
  addExample,
  createNoExampleError,
  deleteExamples,
  type Example,
  getExample,
  listExamples,
} from './examples.ts'
export { compareEmbeddings, type Similarity } from './similarity.ts'
export { type CollectionStore, type CollectionTables, requireCollection } from './store.ts'
export { addSubject, deleteAllSubjects, deleteSubject, listSubjects, renameSubject } from './subjects.ts'
