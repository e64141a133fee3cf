// The guide as one page with no script. Its tabs are radio buttons.
import type { Policy } from '@hookline/contract';
import type { Sliced } from '@hookline/runtime';
import escape from 'escape-html';
import MarkdownIt from 'markdown-it';
import { mapInSlices } from '../reference/documents.ts';
import type { Guide } from './guide.ts';
import { highlight } from './highlight.ts';
import { slugOf, type Block } from './markdown.ts';
import { STYLE } from './style.ts';

const markdown = new MarkdownIt({ highlight });
// What scrolls sideways must be reachable by keyboard.
const renderFence = markdown.renderer.rules.fence;
markdown.renderer.rules.fence = (...args) => renderFence?.(...args).replace('<pre', '<pre tabindex="0"') ?? '';
markdown.renderer.rules.table_open = () => '<table tabindex="0">';
// A long path or name may break after these marks, and so need not break within a word.
markdown.renderer.rules.code_inline = (tokens, at) =>
  `<code>${escape(tokens[at]?.content).replace(/[/.,](?=[\w{])/g, '$&<wbr>')}</code>`;
markdown.renderer.rules.heading_open = (tokens, at, _options, env) => {
  const taken = env?.ids as Set<string>;
  const id = slugOf(tokens[at + 1]?.content ?? '');
  const attribute = id === '' || taken.has(id) ? '' : ` id="${id}"`;
  taken.add(id);
  return `<${tokens[at]?.tag}${attribute}>`;
};

/** `query` keeps the reader's workspace in the links to the guide's other forms. */
export function* guideAsPage(
  guide: Guide,
  portal: Policy['portal'],
  { root, query }: { root: string; query: string },
): Sliced<string> {
  const ids = new Set(guide.sections.map(({ title }) => slugOf(title)));
  const render = (source: string): string =>
    markdown.render(source, { ids }).replaceAll('/guide/openapi.json"', `/guide/openapi.json${query}"`);
  let groups = 0;

  function renderBlock(block: Block): string {
    if (typeof block === 'string') return render(block);
    const name = `tabs-${++groups}`;
    const tabs = block.tabs.map(
      ({ label, body }, at) =>
        `<label><input type="radio" name="${name}"${at === 0 ? ' checked' : ''}>${escape(label)}</label><div class="panel">${render(body)}</div>`,
    );
    return `<div class="tabs">${tabs.join('')}</div>`;
  }

  const contents = guide.sections
    .map(({ title }) => `<li><a href="#${slugOf(title)}">${escape(title)}</a></li>`)
    .join('');
  const sections: string[] = [];
  for (const { title, blocks } of guide.sections) {
    const rendered = yield* mapInSlices(blocks, renderBlock);
    sections.push(`<section><h2 id="${slugOf(title)}">${escape(title)}</h2>\n${rendered.join('')}</section>\n`);
  }
  const { logo_url: logo, accent_color: accent, support_url: support } = portal;
  const links = Object.entries({
    Markdown: `${root}/guide.md${query}`,
    OpenAPI: `${root}/guide/openapi.json${query}`,
    ...(support && { Support: support }),
  }).map(([label, url]) => `<a href="${escape(url)}">${label}</a>`);
  return `<!doctype html>
<html lang="en"${accent ? ` class="branded" style="--brand: ${escape(accent)}"` : ''}>
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
<title>${escape(guide.title)}</title><link rel="icon" href="data:,"><style>${STYLE}</style>
<header><div>${logo ? `<img src="${escape(logo)}" alt="">` : ''}<strong>${escape(portal.title ?? 'Webhooks')}</strong>${links.join('')}</div></header>
<div class="columns">
<nav aria-label="Contents"><ol>${contents}</ol></nav>
<main><h1>${escape(guide.title)}</h1>
<div class="opening">${render(guide.opening)}</div>
<details><summary>On this page</summary><ol>${contents}</ol></details>
${sections.join('')}</main></div></html>`;
}
