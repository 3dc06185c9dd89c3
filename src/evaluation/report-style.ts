export const REPORT_STYLE = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2128; --soft: #59636e; --line: #e0e4e9 }
@media (prefers-color-scheme: dark) {
  :root { --page: #111418; --card: #1b2027; --ink: #e8ecf1; --soft: #a0aab6; --line: #333b45 }
  polyline, .legend i, .curves g { filter: brightness(1.3) }
}
* { box-sizing: border-box }
body { max-width: 64rem; margin: auto; padding: 2rem 1rem; background: var(--page); color: var(--ink); font: 1rem/1.5 system-ui, sans-serif }
h1, h2, h3 { line-height: 1.2; margin: 0 0 .4rem }
h1, p, dd, figcaption { overflow-wrap: anywhere }
h2 { margin: 2.5rem 0 .8rem }
h3 { font-size: 1.05rem }
p { margin: 0 0 .8rem; color: var(--soft) }
figure, dd { margin: 0 }
dl { display: grid; grid-template-columns: auto 1fr; gap: .1rem 1rem }
dt { color: var(--soft) }
.card { min-width: 0; margin-bottom: 1rem; padding: 1rem; background: var(--card); border: 1px solid var(--line); border-radius: .6rem }
.card p { font-size: .9rem }
.warning { padding: .6rem 1rem; border-left: 4px solid #e69f00; background: var(--card); color: var(--ink) }
.scroll { overflow-x: auto }
.scroll + p { margin: .8rem 0 0 }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .35rem .6rem; text-align: right; border-bottom: 1px solid var(--line) }
th:first-child { position: sticky; left: 0; background: var(--card); text-align: left; font-weight: 400; color: var(--soft) }
th[scope=rowgroup] { position: static; padding-top: 1rem; white-space: normal; font-weight: 600; color: var(--ink) }
thead + tbody tr:nth-child(2) td { font-weight: 700 }
svg { display: block; fill: var(--ink) }
svg .paper { fill: none }
svg .grid { stroke: var(--line) }
.curves { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); gap: 0 1rem }
.curves svg { width: 100%; height: auto }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 1rem; font-size: .9rem }
.legend i { display: inline-block; width: 1rem; height: .25rem; margin: 0 .4rem .2rem 0; border-radius: 1px }
.mistakes { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(13rem, 100%), 1fr)); gap: 1rem 1.6rem }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: .25rem; align-content: start; font-size: .8rem; line-height: 1.3 }
.pair img { display: block; width: 100%; max-height: 10rem; object-fit: contain; margin-bottom: .3rem; background: var(--page); border-radius: .3rem }
.basis { display: grid; grid-template-columns: repeat(auto-fill, minmax(6.5rem, 1fr)); gap: .5rem; font-size: .8rem; text-align: center }
.basis img { display: block; width: 100%; border-radius: .3rem }
.pair small, .basis small { display: block; color: var(--soft); font-size: inherit }
.pair > small { grid-column: span 2 }
@media (max-width: 30rem) { table { font-size: .75rem; white-space: normal } th, td { padding: .3rem .2rem } .card { padding: .7rem } }
`
