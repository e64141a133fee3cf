import escape from 'escape-html';

const KEYWORDS = `import from export require package function func def module class final public private static const let var
  return if else unless for foreach while in of as do end try catch except rescue raise throw throws new true false null`;
const TOKEN = new RegExp(
  String.raw`(^[ \t]*(?:\/\/|# ).*)|("(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\x60.*?\x60)(:)?|(?<![\w$.-])(${KEYWORDS.split(/\s+/).join('|')})(?![\w-])`,
  'gm',
);

/** Colours comments, strings and keywords, which is as much as the guide's languages have in common. */
export function highlight(source: string, language: string): string {
  if (language === 'text' || language === '') return escape(source);
  let html = '';
  let end = 0;
  for (const { 0: whole, 1: comment, 2: string, 3: colon, index } of source.matchAll(TOKEN)) {
    const kind = comment ? 'comment' : string && !colon ? 'string' : 'keyword';
    html += `${escape(source.slice(end, index))}<span class="${kind}">${escape(whole)}</span>`;
    end = index + whole.length;
  }
  return html + escape(source.slice(end));
}
