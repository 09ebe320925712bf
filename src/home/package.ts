import { createRequire } from 'node:module';
import { dirname } from 'node:path';

export function getPackageDirectory(): string {
  return dirname(createRequire(import.meta.url).resolve('lessons/package.json'));
}
