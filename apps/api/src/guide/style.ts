/** The colours are the portal's. The operator's keeps its hue, and is made as dark or as light as text needs. */
export const STYLE = `
:root { --page: #fff; --sunken: #f5f6f9; --line: #e3e6ec; --text: #1b2030; --muted: #5b6478; --accent: #3f51d7; --string: #12693f; --keyword: #6b36b8 }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1117; --sunken: #1a1e27; --line: #292e3b; --text: #e6e8ee; --muted: #9ba3b5; --accent: #9aa8ff; --string: #6fd9a0; --keyword: #c9a7ff }
}
@supports (color: oklch(from red l c h)) {
  .branded { --accent: oklch(from var(--brand) min(l, 0.48) min(c, 0.2) h) }
  @media (prefers-color-scheme: dark) { .branded { --accent: oklch(from var(--brand) max(l, 0.78) min(c, 0.15) h) } }
}
* { box-sizing: border-box }
html { -webkit-text-size-adjust: 100%; scroll-padding-top: 24px }
body { margin: 0; background: var(--page); color: var(--text); overflow-wrap: break-word;
  font: 16px/1.65 -apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif }
a { color: var(--accent); text-underline-offset: 3px }
img { max-width: 100% }
header { border-top: 3px solid var(--accent); border-bottom: 1px solid var(--line); font-size: 14px }
header > div, .columns { max-width: 1180px; margin: auto; padding: 0 20px }
header > div { display: flex; flex-wrap: wrap; align-items: center; gap: 0 14px; min-height: 54px }
header img { height: 26px; max-width: 140px; object-fit: contain }
header strong { flex: 1; min-width: 0; font-size: 16px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
header a, nav a { color: var(--muted); text-decoration: none }
header a:hover, nav a:hover { color: var(--accent) }
nav { display: none }
nav ol, details ol { margin: 0; padding: 0; list-style: none }
nav a, details a { display: block; padding: 5px 0 }
details { margin: 24px 0; padding: 10px 16px; border: 1px solid var(--line); border-radius: 8px }
summary { font-weight: 600; cursor: pointer }
main { min-width: 0; padding: 28px 0 80px }
h1 { margin: 0; font-size: 32px; line-height: 1.2; letter-spacing: -0.02em }
h2 { margin: 48px 0 12px; font-size: 23px; line-height: 1.3; letter-spacing: -0.01em }
section > h2:first-child { padding-top: 32px; border-top: 1px solid var(--line) }
h3 { margin: 36px 0 8px; font-size: 17px }
h3 code { padding: 0; background: none; font-size: 1em; font-weight: 700 }
.opening > p:first-child { color: var(--muted); font-size: 18px }
ol, ul { padding-left: 24px }
main li { margin: 6px 0 }
blockquote { margin: 16px 0; padding: 0 16px; border-left: 3px solid var(--accent) }
code { font: 0.86em ui-monospace, 'SF Mono', Menlo, Consolas, 'Liberation Mono', monospace; padding: 2px 4px; border-radius: 4px; background: var(--sunken) }
pre { margin: 16px 0; padding: 14px 16px; border: 1px solid var(--line); border-radius: 8px; background: var(--sunken); overflow-x: auto; line-height: 1.4; tab-size: 4 }
pre code { padding: 0; font-size: 12.5px }
main p, main li { max-width: 46em }
.comment { color: var(--muted) } .string { color: var(--string) } .keyword { color: var(--keyword) }
table { width: 100%; margin: 20px 0; border-collapse: collapse; font-size: 14.5px; line-height: 1.5 }
th, td { padding: 8px 16px 8px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
th { color: var(--muted); font-size: 13px; font-weight: 600 }
td:first-child code { padding: 0; background: none; font-weight: 600 }
.tabs { display: flex; flex-wrap: wrap; margin: 20px 0 }
.tabs > label { position: relative; padding: 8px 14px; color: var(--muted); font-size: 14px; font-weight: 600; cursor: pointer }
.tabs input { position: absolute; inset: 0; width: 100%; height: 100%; margin: 0; opacity: 0; cursor: pointer }
.tabs > label:has(:checked) { color: var(--accent); box-shadow: inset 0 -2px var(--accent) }
.tabs > label:has(:focus-visible) { outline: 2px solid var(--accent) }
.tabs > label:not(:has(:checked)) + .panel { display: none }
.panel { order: 1; width: 100%; border-top: 1px solid var(--line) }
.panel p { margin: 12px 0; color: var(--muted); font-size: 14px }
.panel pre { margin: 0 }
table { display: block; overflow-x: auto }
@media (max-width: 600px) {
  .tabs > label { flex: auto; padding: 10px 2px; text-align: center }
  th, td { padding-right: 12px }
  /* A name stands above what it means. */
  table:not(:has(th:nth-child(3))) :is(tbody, tr, td) { display: block; width: auto; padding: 0; border: 0 }
  table:not(:has(th:nth-child(3))) tbody tr { padding: 8px 0; border-top: 1px solid var(--line) }
  table:not(:has(th:nth-child(3))) th + th { position: absolute; clip-path: inset(50%) }
  table:not(:has(th:nth-child(3))) :is(thead tr, th) { display: block; border: 0 }
}
@media (min-width: 960px) {
  .columns { display: grid; grid-template-columns: 220px minmax(0, 1fr); gap: 48px; align-items: start }
  nav { display: block; position: sticky; top: 0; max-height: 100vh; overflow-y: auto; padding: 44px 0; font-size: 14px }
  details { display: none }
  main { padding-top: 44px }
  table { display: table }
  td:nth-child(2):last-child { width: 58% }
  td { overflow-wrap: anywhere }
  td:first-child { min-width: 7em }
}
@media print { nav, details, header a { display: none } .columns { display: block } pre { white-space: pre-wrap } }
`;
