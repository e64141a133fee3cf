import { randomUUID } from 'node:crypto';
import { createWriteStream, fstatSync, rmSync } from 'node:fs';
import { chmod, open, realpath, rename, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGzip } from 'node:zlib';

type Text = AsyncIterable<string>;

export async function writeToStandardOutput(text: Text, signal: AbortSignal): Promise<void> {
  // For a file, `process.stdout` takes no notice of a write that a full disk has cut short.
  const stats = fstatSync(1);
  if (!(stats.isFIFO() || stats.isSocket() || process.stdout.isTTY))
    return pipeline(text, createWriteStream('', { fd: 1, autoClose: false }), { signal });
  // A pipeline would pass the export's own failure on to `process.stdout`, which has other listeners.
  const write = promisify<string>(process.stdout.write.bind(process.stdout));
  for await (const part of text) await write(part);
}

/** The file appears whole and on disk, or whatever had its name stays as it is. */
export async function writeToFile(text: Text, path: string, signal: AbortSignal): Promise<void> {
  const write = (to: Writable): Promise<void> =>
    /\.gz$/i.test(path)
      ? pipeline(text, createGzip({ chunkSize: 256 * 1024 }), to, { signal })
      : pipeline(text, to, { signal });
  const existing = await stat(path).catch(() => undefined);
  // A pipe or a device must not be replaced.
  if (existing && !existing.isFile()) return write((await open(path, 'w')).createWriteStream());

  const target = existing ? await realpath(path) : path;
  const draft = join(dirname(target), `.${basename(target).slice(0, 50)}.${randomUUID()}.part`);
  const file = await open(draft, 'wx', existing?.mode);
  // At the exit, so that a second Ctrl-C leaves nothing either.
  process.once('exit', () => rmSync(draft, { force: true }));
  await write(file.createWriteStream({ flush: true }));
  if (existing) await chmod(draft, existing.mode);
  signal.throwIfAborted();
  await rename(draft, target);
}
