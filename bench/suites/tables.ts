/** Reading a table, from process start to exit, with the file in the page cache. */
import { writeFileSync } from 'node:fs'
import { type Contenders, getScratchPath, measureSync, runProgram, type Suite } from '../harness.ts'
import { options } from '../options.ts'
import { requirePeer } from '../peers.ts'

const packageUrl = new URL('../../dist/index.js', import.meta.url).href

function createContenders(
  rowCount: number,
  columnCount: number,
  formatValue: (value: number) => string,
): Contenders {
  const path = getScratchPath('tall.csv')
  const formatLine = (formatCell: (column: number) => string): string =>
    Array.from({ length: columnCount }, (_, j) => formatCell(j)).join(',')
  const rows = Array.from({ length: rowCount }, (_, i) =>
    formatLine((j) => formatValue(100 * Math.sin(columnCount * i + j))),
  )
  writeFileSync(path, [formatLine((j) => `x${j}`), ...rows].join('\n'))
  const nodeScript = 'import(process.argv[1]).then(({ readTable }) => readTable(process.argv[2]))'
  const numpyScript = 'import sys, numpy; numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1)'
  return {
    readTable: () => measureSync(() => runProgram(process.execPath, '-e', nodeScript, packageUrl, path)),
    'NumPy loadtxt': () => {
      requirePeer('NumPy')
      return measureSync(() => runProgram(options.python, '-c', numpyScript, path))
    },
  }
}

export const tablesSuite: Suite = {
  'read a 100000×100 CSV, 5 decimals': async () =>
    createContenders(100_000, 100, (value) => value.toFixed(5)),
  'read a 200000×17 CSV, all digits': async () => createContenders(200_000, 17, String),
}
