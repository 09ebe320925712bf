import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readItem } from '../../src/format/read-item.ts';

const directory = fileURLToPath(new URL('../../registry/lessons', import.meta.url));

export function readStarterLessons() {
  return readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.md') && !path.endsWith('README.md'))
    .sort()
    .map((main) => {
      const id = main.replaceAll('\\', '/').slice(0, -'.md'.length);
      return { id, ...readItem({ type: 'lesson', id, main }, readFileSync(join(directory, main))) };
    });
}
