import { render } from 'preact'
import { loadSample } from './explorer/data/load.ts'
import { Shell } from './explorer/shell.tsx'
import './explorer/explorer.css'
import './explorer/views.css'

void loadSample()
const container = document.getElementById('app')!
render(<Shell entryUrl={container.dataset.entryUrl} />, container)
