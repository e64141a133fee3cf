import { isUtf8 } from 'node:buffer';
import { membersOf } from '@hookline/contract';
import { readYaml, type Fault, type ReadYaml } from './yaml-json.ts';

export const SECTIONS = ['formats', 'event_types'] as const;
export type Section = (typeof SECTIONS)[number];

export interface DefinitionsFile extends Pick<ReadYaml, 'lineOf'> {
  /** By name, each as JSON text. */
  definitions: Record<Section, Map<string, string>>;
}

const LAYOUT = 'expected a map with the keys event_types and formats';
const isSection = (key: string): key is Section => SECTIONS.some((section) => section === key);

export function readDefinitions(bytes: Buffer): DefinitionsFile | Fault[] {
  // UTF-16 has a NUL beside each ASCII character.
  const isReadable = (part: Buffer): boolean => isUtf8(part) && !part.includes(0);
  if (!isReadable(bytes)) {
    const lines = bytes.toString('latin1').split('\n');
    const index = lines.findIndex((line) => !isReadable(Buffer.from(line, 'latin1')));
    return [{ line: index + 1, problem: 'not UTF-8; save the file as UTF-8' }];
  }
  // The decoder drops a byte order mark. YAML counts a lone CR as a line break, which the library does not.
  const read = readYaml(new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n'));
  if (Array.isArray(read)) return read;
  const members = read.json.startsWith('{') ? membersOf(read.json) : [];
  if (members.length === 0) return [{ line: 1, problem: LAYOUT }];

  const faults: Fault[] = [];
  const definitions = { formats: new Map<string, string>(), event_types: new Map<string, string>() };
  for (const { key, text } of members) {
    const line = read.lineOf([key]);
    if (!isSection(key)) faults.push({ line, problem: `${key.slice(0, 100)}: unknown key; ${LAYOUT}` });
    else if (text !== 'null' && !text.startsWith('{'))
      faults.push({ line, problem: `${key}: expected a map from each name to its definition` });
    else
      for (const entry of membersOf(text)) definitions[key].set(entry.key, entry.text === 'null' ? '{}' : entry.text);
  }
  return faults.length > 0 ? faults : { definitions, lineOf: (keys, field) => read.lineOf(keys, field) };
}
